import { type ReactElement, type ReactNode, useEffect, useState } from "react";
import { Meter } from "../components/Spending";
import { Busy, Problem } from "../components/Status";
import { formatCost, formatWait } from "../format";
import type { BreakerStatus, Guard, TaskStatus, Tier, Vitals } from "../protocol";
import { fill, locale, t } from "../strings";
import { messageOf, send } from "../transport";

const POLL_MS = 1000;
const LISTED_TASKS = 100;

function useVitals(): { vitals?: Vitals; problem?: string } {
  const [state, setState] = useState({});
  useEffect(() => {
    let isShown = true;
    const poll = async (): Promise<void> => {
      while (isShown) {
        setState(
          await send({ type: "status" }).then(
            (vitals) => ({ vitals }),
            (thrown) => ({ problem: messageOf(thrown) }),
          ),
        );
        await new Promise((resolve) => setTimeout(resolve, POLL_MS));
      }
    };
    void poll();
    return () => {
      isShown = false;
    };
  }, []);
  return state;
}

type Fact = [key: string | number, name: string, value: ReactNode];

function Facts({ title, facts }: { title: string; facts: Fact[] }): ReactElement {
  return (
    <section data-title={title}>
      <h3>{title}</h3>
      {facts.length === 0 && <p className="hint">{t.none}</p>}
      <dl>
        {facts.map(([key, name, value]) => (
          <div key={key}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </div>
        ))}
      </dl>
    </section>
  );
}

function taskFact({
  threadId,
  user,
  title,
  pool = "normal",
  position,
  step,
  tier,
  costUsd,
  currentCall,
}: TaskStatus): Fact {
  const running = [fill(t.taskStep, { step }), currentCall, tier, formatCost(costUsd)].filter(Boolean).join(" · ");
  // If it cannot be sent, the next poll says why.
  const cancel = (): unknown => send({ type: "cancel", threadId, user }).catch(() => {});
  return [
    JSON.stringify([user, threadId]),
    user ? `${user} · ${title}` : title,
    <>
      {position ? fill(t.queued, { position, pool }) : running}
      <button type="button" name="cancel" aria-label={`${t.stop} ${title}`} onClick={cancel}>
        {t.stop}
      </button>
    </>,
  ];
}

function stateOf({ failures, openForMs }: BreakerStatus): string {
  if (openForMs === undefined) return fill(t.faults, { count: failures });
  return openForMs === 0 ? t.breakerProbes : fill(t.breakerOpen, { wait: formatWait(openForMs / 1000) });
}

export function Live(): ReactElement {
  const { vitals, problem } = useVitals();
  if (!vitals) return problem ? <Problem text={problem} /> : <Busy />;
  const { pools, tasks, breakers, processes, counters, spentTodayUsd } = vitals;
  const troubled = breakers.filter(({ failures }) => failures > 0);
  const counts: [string, number][] = [
    ...(["refusals", "duplicates", "alreadyRunning"] as const).map((name): [string, number] => [
      t[name],
      counters[name],
    ]),
    ...Object.entries(counters.tierChanges).map(([tier, count]): [string, number] => [
      `${t[tier as Tier]} (${tier})`,
      count,
    ]),
    ...Object.entries(counters.guardHits).map(([guard, count]): [string, number] => [
      t[`guard_${guard as Guard}`],
      count,
    ]),
  ];
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so a keyboard must reach it
    <section className="live" tabIndex={0} aria-label={t.live}>
      <Facts
        title={t.pools}
        facts={Object.entries(pools).map(([name, pool]) => [
          name,
          name,
          <>
            {fill(t.poolLoad, pool)}
            <Meter label={name} value={pool.active} most={pool.capacity} />
          </>,
        ])}
      />
      <Facts title={t.tasks} facts={tasks.slice(0, LISTED_TASKS).map(taskFact)} />
      <Facts
        title={t.breakers}
        facts={[
          ...troubled.map(
            (it, index): Fact => [
              index,
              it.name,
              <span key="state" className="caution">
                {stateOf(it)}
              </span>,
            ],
          ),
          ["closed", t.breakersClosed, breakers.length - troubled.length],
        ]}
      />
      <Facts
        title={t.processes}
        facts={processes.map(({ pid, command, startedAt }) => [
          pid,
          command,
          `PID ${pid} · ${new Date(startedAt).toLocaleTimeString(locale)}`,
        ])}
      />
      <Facts
        title={t.counters}
        facts={[
          ["today", t.today, formatCost(spentTodayUsd)],
          ...counts.map(([name, count]): Fact => [name, name, count.toLocaleString(locale)]),
        ]}
      />
    </section>
  );
}
