import { type ReactElement, useEffect, useState } from "react";
import icon from "../icon.svg";
import type { ThreadSummary } from "../protocol";
import { t } from "../strings";
import { send } from "../transport";

const TYPING_MS = 150;

interface Props {
  threads: ThreadSummary[] | undefined;
  current: Partial<ThreadSummary> | undefined;
  onOpen(thread: ThreadSummary): void;
}

export function Brand(): ReactElement {
  return (
    <p className="brand">
      <img src={icon} alt="" />
      Errand
    </p>
  );
}

export function ThreadList({ threads, current, onOpen }: Props): ReactElement {
  const [words, setWords] = useState("");
  const [found, setFound] = useState<ThreadSummary[]>();
  useEffect(() => {
    if (!words.trim() || !threads?.length) return setFound(undefined);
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
    <>
      {!!threads?.length && (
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
        {threads?.length === 0 && <li className="hint">{t.noThreads}</li>}
        {found?.length === 0 && <li className="hint">{t.noMatches}</li>}
        {(found ?? threads)?.map((thread) => (
          <li key={JSON.stringify([thread.user, thread.id])}>
            <button
              type="button"
              title={thread.title}
              aria-current={thread.id === current?.id && thread.user === current.user}
              onClick={() => onOpen(thread)}
            >
              {thread.user && <small>{thread.user} · </small>}
              {thread.title}
            </button>
          </li>
        ))}
      </ul>
    </>
  );
}
