import { FileDown, Maximize2, X } from "lucide-react";
import { type ReactElement, useState } from "react";
import { Pages } from "../components/Dialog";
import type { Settings } from "../protocol";
import { t } from "../strings";
import type { Thread } from "../useThread";
import { Live } from "./Live";
import { Json } from "./RowDetail";
import { Timeline } from "./Timeline";

const PAGES = ["timeline", "live", "settings"] as const;

interface Props {
  thread: Thread;
  settings: Settings | undefined;
  onExport(): void;
  /** Absent where it is the whole page. */
  onClose?(): void;
}

export function Inspector({ thread, settings, onExport, onClose }: Props): ReactElement {
  const [page, setPage] = useState<(typeof PAGES)[number]>("timeline");
  const [isWide, setIsWide] = useState(false);
  return (
    <section
      className="inspector"
      data-wide={isWide}
      aria-label={t.inspector}
      onKeyDown={({ key }) => key === "Escape" && onClose?.()}
    >
      <header className="bar">
        <h2 className="unseen">{t.inspector}</h2>
        <Pages names={PAGES} current={page} onChoose={setPage} />
        {thread.turns.length > 0 && (
          <button type="button" className="icon" aria-label={t.exportReport} title={t.exportReport} onClick={onExport}>
            <FileDown />
          </button>
        )}
        {onClose && (
          <>
            <button
              type="button"
              className="icon widen"
              aria-label={t.widen}
              title={t.widen}
              aria-pressed={isWide}
              onClick={() => setIsWide(!isWide)}
            >
              <Maximize2 />
            </button>
            <button type="button" className="icon" aria-label={t.close} onClick={onClose}>
              <X />
            </button>
          </>
        )}
      </header>
      {page === "timeline" && <Timeline key={JSON.stringify([thread.user, thread.id])} thread={thread} />}
      {page === "live" && <Live />}
      {page === "settings" && (
        // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so a keyboard must reach it
        <section className="in-force" tabIndex={0} aria-label={t.settings}>
          <p className="hint">{t.redactedSettings}</p>
          <Json value={settings} />
        </section>
      )}
    </section>
  );
}
