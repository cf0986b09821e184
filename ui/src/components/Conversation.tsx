import { CircleAlert } from "lucide-react";
import { memo, type ReactElement, useEffect, useRef, useState } from "react";
import { adviceFor } from "../advice";
import { formatShare, formatWait } from "../format";
import { fill, t } from "../strings";
import { messageOf } from "../transport";
import type { Turn } from "../turns";
import type { Thread } from "../useThread";
import { Approval } from "./Approval";
import { Card, keyOf } from "./Card";
import { Comparison } from "./Comparison";
import { Question } from "./Question";
import { Spending } from "./Spending";
import { Busy } from "./Status";

/** A long thread is drawn from its end, so many at a time. */
const TURNS_AT_ONCE = 20;

interface Actions {
  onAsk(query: string): void;
  onMend(): void;
}

interface Props extends Actions {
  thread: Thread;
  budgetUsd: number | undefined;
}

export function Conversation({ thread, budgetUsd, ...actions }: Props): ReactElement {
  const [shown, setShown] = useState(TURNS_AT_ONCE);
  const last = thread.turns.at(-1);
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so a keyboard must reach it
    <section className="conversation" tabIndex={0} aria-label={t.conversation}>
      {thread.isLoading && (
        <div className="turn column slow">
          <Busy />
        </div>
      )}
      {thread.turns.length > shown && (
        <button type="button" className="earlier" onClick={() => setShown(shown + TURNS_AT_ONCE)}>
          {t.earlier}
        </button>
      )}
      {thread.turns.slice(-shown).map((turn) => (
        <TurnView
          key={turn.seq}
          threadId={thread.id ?? ""}
          turn={turn}
          isLast={turn === last}
          running={turn === last && thread.running}
          budgetUsd={turn === last ? budgetUsd : undefined}
          {...actions}
        />
      ))}
    </section>
  );
}

interface TurnProps extends Actions {
  threadId: string;
  turn: Turn;
  isLast: boolean;
  running: boolean;
  budgetUsd: number | undefined;
}

const TurnView = memo(({ threadId, turn, isLast, running, budgetUsd, onAsk, onMend }: TurnProps): ReactElement => {
  const advice = adviceFor(turn.error);
  // The setting may change later, and a turn that was not seen to run may have had another.
  const [ownBudgetUsd, setOwnBudgetUsd] = useState<number>();
  if (running && ownBudgetUsd === undefined && budgetUsd !== undefined) setOwnBudgetUsd(budgetUsd);
  const { query, result, error } = turn;
  const text = result?.text ?? turn.text;
  const element = useRef<HTMLElement>(null);
  // The question goes to the top, so that its answer is read from the start and the best card stays in view.
  useEffect(() => {
    if (isLast) element.current?.scrollIntoView();
  }, [isLast]);

  return (
    <section className="turn column" ref={element}>
      <p className="query">{query}</p>
      <div aria-live="polite" aria-busy={running}>
        {text && <p className="answer">{text}</p>}
      </div>
      {running && turn.approval && <Approval key={turn.approval.id} {...turn.approval} />}
      {running && turn.question && <Question key={turn.question.id} {...turn.question} />}
      {running && !text && !turn.approval && !turn.question && <Busy text={progressOf(turn)} />}
      <Spending turn={turn} budgetUsd={ownBudgetUsd} />
      {result && result.picks.length > 0 && (
        <ol className="cards">
          {result.picks.map((pick, index) => (
            <Card key={keyOf(pick)} pick={pick} isFirst={index === 0} />
          ))}
        </ol>
      )}
      {result && result.picks.length > 1 && <Comparison threadId={threadId} seq={turn.seq} picks={result.picks} />}
      {!running && !result && (
        <div className="failure" data-code={error?.code ?? "INTERRUPTED"} role="status">
          <CircleAlert />
          <p>
            {endingOf(turn)} {advice?.text}
            {error && error.code !== "CANCELLED" && error.code !== "INTERRUPTED" && <small>{messageOf(error)}</small>}
          </p>
          {isLast && advice?.isInSettings && (
            <button type="button" name="mend" onClick={onMend}>
              {t.openSettings}
            </button>
          )}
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

function progressOf({ doing, place, loaded = 1 }: Turn): string {
  if (place) return fill(t.waiting, { position: place.position, wait: formatWait(place.etaSeconds) });
  if (loaded < 1) return fill(t.loadingModel, { done: formatShare(loaded) });
  if (doing?.type === "retry") return t.retrying;
  return t[TOLD_OF.find((it) => it === doing?.name) ?? "thinking"];
}

function endingOf({ error }: Turn): string {
  if (!error || error.code === "INTERRUPTED") return t.interrupted;
  return error.code === "CANCELLED" ? t.stopped : t.failed;
}
