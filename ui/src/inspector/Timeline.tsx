import { useVirtualizer } from "@tanstack/react-virtual";
import { type ReactElement, useCallback, useDeferredValue, useEffect, useMemo, useRef, useState } from "react";
import { Busy } from "../components/Status";
import { formatCost } from "../format";
import { fill, locale, t } from "../strings";
import type { Thread } from "../useThread";
import { RowView } from "./RowView";
import { hasWords, KINDS, rowsOf } from "./rows";

const ROW_PX = 36;

export function Timeline({ thread: { events, turns, running, isLoading } }: { thread: Thread }): ReactElement {
  const [kind, setKind] = useState<keyof typeof KINDS>("all");
  const [typed, setTyped] = useState("");
  // Kept here, since a row that scrolls out of view is thrown away.
  const [opened, setOpened] = useState<ReadonlySet<number>>(new Set());
  const text = useDeferredValue(typed);
  const all = useMemo(() => rowsOf(events), [events]);
  const rows = useMemo(() => {
    const words = text.toLowerCase().split(/\s+/).filter(Boolean);
    return all.filter((row) => KINDS[kind](row) && hasWords(row, words));
  }, [all, kind, text]);

  const scroller = useRef<HTMLElement>(null);
  const list = useVirtualizer({
    count: rows.length,
    getScrollElement: () => scroller.current,
    getItemKey: useCallback((index: number) => rows[index]?.event.seq ?? 0, [rows]),
    estimateSize: () => ROW_PX,
    overscan: 6,
  });
  // It follows new rows until the reader scrolls away from the end, or opens one.
  const follows = useRef(true);
  useEffect(() => {
    if (follows.current && rows.length > 0) list.scrollToIndex(rows.length - 1, { align: "end" });
  }, [list, rows.length]);
  const toggle = useCallback((seq: number): void => {
    follows.current = false;
    setOpened((before) => new Set(before.has(seq) ? [...before].filter((it) => it !== seq) : [...before, seq]));
  }, []);

  if (isLoading) return <Busy />;
  if (all.length === 0) return <p className="hint">{t.noCalls}</p>;
  const cost = turns.reduce((sum, turn) => sum + turn.costUsd, 0);
  const liveFrom = running ? (turns.at(-1)?.seq ?? 0) : Number.POSITIVE_INFINITY;
  return (
    <>
      <div className="filters">
        <input
          type="search"
          aria-label={t.filter}
          placeholder={t.filter}
          value={typed}
          onChange={(event) => setTyped(event.target.value)}
        />
        <select aria-label={t.show} value={kind} onChange={(event) => setKind(event.target.value as typeof kind)}>
          {(Object.keys(KINDS) as (typeof kind)[]).map((name) => (
            <option key={name} value={name}>
              {t[`show_${name}`]}
            </option>
          ))}
        </select>
      </div>
      <section
        className="rows"
        ref={scroller}
        aria-label={t.timeline}
        onScroll={({ currentTarget: it }) => {
          follows.current = it.scrollHeight - it.scrollTop - it.clientHeight < 2 * ROW_PX;
        }}
      >
        {rows.length === 0 && <p className="hint">{t.noRows}</p>}
        <ol style={{ height: `${list.getTotalSize()}px` }}>
          {list.getVirtualItems().map(({ index, key, start }) => {
            const row = rows[index];
            return (
              row && (
                <li
                  key={key}
                  ref={list.measureElement}
                  data-index={index}
                  aria-posinset={index + 1}
                  aria-setsize={rows.length}
                  style={{ top: `${start}px` }}
                >
                  <RowView
                    {...row}
                    isLive={row.event.seq >= liveFrom}
                    isOpen={opened.has(row.event.seq)}
                    onToggle={toggle}
                  />
                </li>
              )
            );
          })}
        </ol>
      </section>
      <footer>
        <small>{fill(t.rowCount, { count: rows.length.toLocaleString(locale) })}</small>
        {cost > 0 && <small>{formatCost(cost)}</small>}
      </footer>
    </>
  );
}
