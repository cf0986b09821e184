import { FileDown, Maximize2, X } from "lucide-react";
import { type ReactElement, useState } from "react";
import { Pages } from "../components/Pages";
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
  panel?: { isWide: boolean; onWiden(isWide: boolean): void; onClose(): void };
}

export function Inspector({ thread, settings, onExport, panel }: Props): ReactElement {
  const [page, setPage] = useState<(typeof PAGES)[number]>("timeline");
  return (
    <section
      className="inspector"
      tabIndex={-1}
      data-wide={panel?.isWide}
      aria-label={t.inspector}
      onKeyDown={({ key }) => key === "Escape" && panel?.onClose()}
    >
      <header className="bar">
        <h2 className="unseen">{t.inspector}</h2>
        <Pages names={PAGES} current={page} onChoose={setPage} />
        {thread.turns.length > 0 && (
          <button type="button" className="icon" aria-label={t.exportReport} title={t.exportReport} onClick={onExport}>
            <FileDown />
          </button>
        )}
        {panel && (
          <>
            <button
              type="button"
              className="icon widen"
              aria-label={t.widen}
              title={t.widen}
              aria-pressed={panel.isWide}
              onClick={() => panel.onWiden(!panel.isWide)}
            >
              <Maximize2 />
            </button>
            <button type="button" className="icon" aria-label={t.close} onClick={panel.onClose}>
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
