import { Cpu, Eye, Plus, Settings2 } from "lucide-react";
import { type ReactElement, useEffect, useState } from "react";
import { formatModel } from "../format";
import icon from "../icon.svg";
import type { ThreadSummary } from "../protocol";
import { t } from "../strings";
import { send } from "../transport";
import type { Workspace } from "../useWorkspace";

const TYPING_MS = 150;

export type Panel = "model" | "settings" | "watches";

interface Props {
  workspace: Workspace;
  threadId: string | undefined;
  onOpen(id: string | undefined): void;
  onShow(panel: Panel): void;
}

export function Sidebar({ workspace: { threads, settings }, threadId, onOpen, onShow }: Props): ReactElement {
  const [words, setWords] = useState("");
  const [found, setFound] = useState<ThreadSummary[]>();
  useEffect(() => {
    if (!words.trim() || threads.length === 0) return setFound(undefined);
    let isCurrent = true;
    // A journal that cannot be read is reported with the full list.
    const search = (): unknown =>
      send({ type: "threads", words }).then(
        (it) => isCurrent && setFound(it),
        () => {},
      );
    const timer = setTimeout(search, TYPING_MS);
    return () => {
      isCurrent = false;
      clearTimeout(timer);
    };
  }, [words, threads]);

  return (
    <nav className="sidebar">
      <p className="brand">
        <img src={icon} alt="" />
        Errand
      </p>
      <button type="button" className="new" onClick={() => onOpen(undefined)}>
        <Plus />
        {t.newQuestion}
      </button>
      {threads.length > 0 && (
        <input
          type="search"
          aria-label={t.searchThreads}
          placeholder={t.searchThreads}
          value={words}
          onChange={(event) => setWords(event.target.value)}
        />
      )}
      <h2>{t.threads}</h2>
      <ul>
        {threads.length === 0 && <li className="hint">{t.noThreads}</li>}
        {found?.length === 0 && <li className="hint">{t.noMatches}</li>}
        {(found ?? threads).map(({ id, title }) => (
          <li key={id}>
            <button type="button" title={title} aria-current={id === threadId} onClick={() => onOpen(id)}>
              {title}
            </button>
          </li>
        ))}
      </ul>
      <button type="button" className="quiet" name="watches" onClick={() => onShow("watches")}>
        <Eye />
        {t.watches}
      </button>
      <button type="button" className="quiet" name="settings" disabled={!settings} onClick={() => onShow("settings")}>
        <Settings2 />
        {t.settings}
      </button>
      <button type="button" className="model" disabled={!settings} onClick={() => onShow("model")}>
        <Cpu />
        <span>
          {t.modelSettings}
          <small>{settings && (settings.model ? formatModel(settings.model.name) : t.searchOnly)}</small>
        </span>
      </button>
    </nav>
  );
}
