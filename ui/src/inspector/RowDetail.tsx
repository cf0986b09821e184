import { type ReactElement, useEffect, useState } from "react";
import { Busy, Problem } from "../components/Status";
import type { Detail, Event } from "../protocol";
import { fill, t } from "../strings";
import { send } from "../transport";
import { useAction } from "../useAction";

const LATEST_ITEMS = 12;

export function Json({ value }: { value: unknown }): ReactElement {
  return <pre>{typeof value === "string" ? value : JSON.stringify(value, null, 2)}</pre>;
}

/** What an event leaves out, which is read only once its row is opened. */
export function RowDetail({ title, event: { threadId, user, seq } }: { title: string; event: Event }): ReactElement {
  const [detail, setDetail] = useState<Detail>();
  const { isBusy, problem, run } = useAction();
  useEffect(() => void run(send({ type: "detail", threadId, user, seq }).then(setDetail)), [run, threadId, user, seq]);
  return (
    <>
      <h3>{title}</h3>
      {isBusy && <Busy />}
      <Problem text={problem} />
      {detail?.kind === "text" && <pre>{detail.text}</pre>}
      {detail?.kind === "unknown" && <p className="hint">{t.notKept}</p>}
      {detail?.kind === "request" && !detail.isAsSent && <p className="caution">{t.notAsSent}</p>}
      {detail?.kind === "request" &&
        // Every format has its messages last.
        Object.entries(detail.body).map(([name, value], index, all) => (
          <details key={name} open={index === all.length - 1 || name === "model"}>
            <summary>{Array.isArray(value) ? `${name} (${value.length})` : name}</summary>
            {Array.isArray(value) ? <Items items={value} /> : <Json value={value} />}
          </details>
        ))}
    </>
  );
}

function Items({ items }: { items: unknown[] }): ReactElement {
  const [from, setFrom] = useState(Math.max(0, items.length - LATEST_ITEMS));
  return (
    <>
      {from > 0 && (
        <button type="button" onClick={() => setFrom(0)}>
          {fill(t.showEarlier, { count: from })}
        </button>
      )}
      {[...items.entries()].slice(from).map(([position, item]) => (
        <Json key={position} value={item} />
      ))}
    </>
  );
}
