import { CircleAlert, LoaderCircle } from "lucide-react";
import { memo, type ReactElement, useEffect, useRef } from "react";
import { formatShare, formatWait } from "../format";
import { fill, t } from "../strings";
import { messageOf } from "../transport";
import type { Turn } from "../turns";
import type { Thread } from "../useThread";
import { Approval } from "./Approval";
import { Card } from "./Card";
import { Comparison } from "./Comparison";
import { Question } from "./Question";
import { Spending } from "./Spending";

export function Conversation({ thread, onAsk }: { thread: Thread; onAsk(query: string): void }): ReactElement {
  const last = thread.turns.at(-1);
  return (
    <div className="conversation">
      {thread.turns.map((turn) => (
        <TurnView
          key={turn.seq}
          threadId={thread.id ?? ""}
          turn={turn}
          isLast={turn === last}
          running={turn === last && thread.running}
          onAsk={onAsk}
        />
      ))}
    </div>
  );
}

interface TurnProps {
  threadId: string;
  turn: Turn;
  isLast: boolean;
  running: boolean;
  onAsk(query: string): void;
}

const TurnView = memo(({ threadId, turn, isLast, running, onAsk }: TurnProps): ReactElement => {
  const { query, result, error } = turn;
  const text = result?.text ?? turn.text;
  const element = useRef<HTMLElement>(null);
  // The question goes to the top, so that its answer is read from the start and the best card stays in view.
  useEffect(() => {
    if (isLast) element.current?.scrollIntoView();
  }, [isLast]);

  return (
    <section className="turn column" ref={element} aria-busy={running}>
      <p className="query">{query}</p>
      <div aria-live="polite">{text && <p className="answer">{text}</p>}</div>
      {running && turn.approval && <Approval key={turn.approval.id} {...turn.approval} />}
      {running && turn.question && <Question key={turn.question.id} {...turn.question} />}
      {running && !text && !turn.approval && !turn.question && (
        <p className="progress" role="status">
          <LoaderCircle className="spin" />
          {progressOf(turn)}
        </p>
      )}
      <Spending turn={turn} />
      {result && result.picks.length > 0 && (
        <ol className="cards">
          {result.picks.map((pick, index) => (
            <Card key={`${pick.source}/${pick.seller}/${pick.sourceId}`} pick={pick} isFirst={index === 0} />
          ))}
        </ol>
      )}
      {result && result.picks.length > 1 && <Comparison threadId={threadId} seq={turn.seq} picks={result.picks} />}
      {!running && !result && (
        <div className="failure" data-code={error?.code ?? "INTERRUPTED"} role="status">
          <CircleAlert />
          <p>{endingOf(turn)}</p>
          {isLast && (
            <button type="button" onClick={() => onAsk(query)}>
              {t.retry}
            </button>
          )}
        </div>
      )}
    </section>
  );
});

const TOLD_OF = ["item_search", "price_compare", "read_page", "web_search", "fork", "shipping_calc"] as const;

function progressOf({ log, place, loaded = 1 }: Turn): string {
  if (place) return fill(t.waiting, { position: place.position, wait: formatWait(place.etaSeconds) });
  if (loaded < 1) return fill(t.loadingModel, { done: formatShare(loaded) });
  const last = log.at(-1);
  if (last && "type" in last && last.type === "retry") return t.retrying;
  const name = last && "call" in last && !last.result ? last.call.name : undefined;
  return t[TOLD_OF.find((it) => it === name) ?? "thinking"];
}

function endingOf({ error }: Turn): string {
  if (!error || error.code === "INTERRUPTED") return t.interrupted;
  return error.code === "CANCELLED" ? t.stopped : `${t.failed} ${messageOf(error)}`;
}
