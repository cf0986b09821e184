import {
  Bell,
  Check,
  CircleHelp,
  FileDown,
  Gauge,
  LoaderCircle,
  RotateCw,
  Shield,
  Shrink,
  Sparkles,
  TriangleAlert,
  X,
} from "lucide-react";
import { memo, type ReactElement, useEffect, useRef } from "react";
import { formatCost, formatDuration } from "../format";
import { fill, t } from "../strings";
import type { Call, Note, Turn } from "../turns";
import type { Thread } from "../useThread";

interface Props {
  thread: Thread;
  onExport(): void;
  onClose(): void;
}

export function ToolLog({ thread: { turns, running }, onExport, onClose }: Props): ReactElement {
  const end = useRef<HTMLDivElement>(null);
  const rows = turns.reduce((sum, turn) => sum + turn.log.length, 0);
  useEffect(() => {
    if (rows > 0) end.current?.scrollIntoView({ block: "nearest" });
  }, [rows]);

  return (
    <aside className="log" aria-label={t.toolLog}>
      <header className="bar">
        <h2>{t.toolLog}</h2>
        {turns.length > 0 && (
          <button type="button" className="icon" aria-label={t.exportReport} title={t.exportReport} onClick={onExport}>
            <FileDown />
          </button>
        )}
        <button type="button" className="icon" aria-label={t.close} onClick={onClose}>
          <X />
        </button>
      </header>
      <div className="rows">
        {rows === 0 && <p className="hint">{t.noCalls}</p>}
        {turns.map(
          (turn) =>
            turn.log.length > 0 && <TurnLog key={turn.seq} turn={turn} running={running && turn === turns.at(-1)} />,
        )}
        <div ref={end} />
      </div>
    </aside>
  );
}

const TurnLog = memo(
  ({ turn, running }: { turn: Turn; running: boolean }): ReactElement => (
    <section>
      <h3>{turn.query}</h3>
      {turn.log.map((entry) =>
        "call" in entry ? (
          <CallRow key={entry.call.seq} {...entry} running={running} />
        ) : (
          <NoteRow key={entry.seq} note={entry} />
        ),
      )}
    </section>
  ),
);

function NoteRow({ note }: { note: Note }): ReactElement {
  const row = (icon: ReactElement, text: string, title?: string, ms?: number): ReactElement => (
    <p className="row step" title={title} data-in-subtask={note.parentCallId && true}>
      {icon}
      {text}
      {ms !== undefined && <small>{formatDuration(ms)}</small>}
    </p>
  );
  switch (note.type) {
    case "step": {
      const tokens = note.usage ? ` · ${note.usage.inputTokens} → ${note.usage.outputTokens}` : "";
      const cost = note.costUsd > 0 ? ` · ${formatCost(note.costUsd)}` : "";
      return row(<Sparkles />, t.modelCall + tokens + cost, t.tokens, note.ms);
    }
    case "tier_changed":
      return row(<Gauge />, `${t[note.tier]} · ${fill(t.left, { amount: formatCost(note.remainingUsd) })}`);
    case "guard":
      return row(<Shield />, `${t.guard} · ${note.layer}`, note.callId);
    case "retry":
      return row(<RotateCw />, `${t.retried} ${note.attempt} · ${note.code}`, undefined, note.waitMs);
    case "reminder":
      return row(<Bell />, t.reminded, note.text);
    case "compacted":
      return row(<Shrink />, `${t.compacted} · ${note.tokensBefore} → ${note.tokensAfter}`);
  }
}

function CallRow({ call, result, running }: Call & { running: boolean }): ReactElement {
  const unanswered = running ? <LoaderCircle className="spin" /> : <CircleHelp />;
  return (
    <details className="call" data-error={result?.isError} data-in-subtask={call.parentCallId && true}>
      <summary>
        <span className="row">
          {!result ? unanswered : result.isError ? <TriangleAlert /> : <Check />}
          <code>{call.name}</code>
          <small>{result && (result.code ?? formatDuration(result.ms))}</small>
        </span>
        <code className="brief">{JSON.stringify(call.args)}</code>
      </summary>
      <h4>{t.arguments}</h4>
      <pre>{JSON.stringify(call.args, null, 2)}</pre>
      {result && (
        <>
          <h4>{t.result}</h4>
          <pre>{result.preview}</pre>
        </>
      )}
    </details>
  );
}
