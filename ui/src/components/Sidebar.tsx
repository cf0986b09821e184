import { Plus, Settings2 } from "lucide-react";
import type { ReactElement } from "react";
import { formatModel } from "../format";
import icon from "../icon.svg";
import { t } from "../strings";
import type { Workspace } from "../useWorkspace";

interface Props {
  workspace: Workspace;
  threadId: string | undefined;
  onOpen(id: string | undefined): void;
  onSettings(): void;
}

export function Sidebar({ workspace: { threads, settings }, threadId, onOpen, onSettings }: Props): ReactElement {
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
      <h2>{t.threads}</h2>
      <ul>
        {threads.length === 0 && <li className="hint">{t.noThreads}</li>}
        {threads.map(({ id, title }) => (
          <li key={id}>
            <button type="button" title={title} aria-current={id === threadId} onClick={() => onOpen(id)}>
              {title}
            </button>
          </li>
        ))}
      </ul>
      <button type="button" className="model" disabled={!settings} onClick={onSettings}>
        <Settings2 />
        <span>
          {t.modelSettings}
          <small>{settings && (settings.model ? formatModel(settings.model.name) : t.searchOnly)}</small>
        </span>
      </button>
    </nav>
  );
}
