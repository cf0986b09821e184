import { ArrowUp, Square } from "lucide-react";
import { type KeyboardEvent, type ReactElement, useState } from "react";
import { t } from "../strings";

/** WebKit ends a composition before the Enter that confirms it, and marks that key with this code only. */
const IME_KEY_CODE = 229;

interface Props {
  running: boolean;
  /** Resolves to whether the question was accepted. */
  onAsk(query: string): Promise<boolean>;
  onStop(): void;
}

export function Composer({ running, onAsk, onStop }: Props): ReactElement {
  const [draft, setDraft] = useState("");
  const canAsk = !running && draft.trim() !== "";

  const ask = async (): Promise<void> => {
    if (!canAsk) return;
    setDraft("");
    if (!(await onAsk(draft.trim()))) setDraft((typed) => typed || draft);
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    const isComposing = event.nativeEvent.isComposing || event.keyCode === IME_KEY_CODE;
    if (event.key !== "Enter" || event.shiftKey || isComposing) return;
    event.preventDefault();
    void ask();
  };

  return (
    <div className="composer column">
      <textarea
        // biome-ignore lint/a11y/noAutofocus: typing a question is the one thing that the window is for
        autoFocus
        aria-label={t.question}
        placeholder={t.placeholder}
        rows={Math.min(draft.split("\n").length, 6)}
        value={draft}
        onChange={(event) => setDraft(event.target.value)}
        onKeyDown={onKeyDown}
      />
      <button
        type="button"
        className="icon primary"
        aria-label={running ? t.stop : t.send}
        disabled={!running && !canAsk}
        onClick={running ? onStop : ask}
      >
        {running ? <Square fill="currentColor" /> : <ArrowUp />}
      </button>
    </div>
  );
}
