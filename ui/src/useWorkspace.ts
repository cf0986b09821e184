import { useCallback, useEffect, useState } from "react";
import { subscribe } from "./feed";
import type { CatalogInfo, Settings, SourceInfo, ThreadSummary } from "./protocol";
import { messageOf, send } from "./transport";

const PAUSE_MS = 300;

export interface Workspace {
  /** Each part is absent until it has been read. */
  threads?: ThreadSummary[];
  catalogs?: CatalogInfo[];
  /** Those that are on. */
  sources?: SourceInfo[];
  settings?: Settings;
  spentTodayUsd?: number;
  problem?: string;
}

/** Everything outside the open thread, and a function that reads it again. */
export function useWorkspace(isOwners = true): [Workspace, () => void] {
  const [workspace, setWorkspace] = useState<Workspace>({});

  const refresh = useCallback((): void => {
    const update = (change: Partial<Workspace>): void => setWorkspace((before) => ({ ...before, ...change }));
    // Each part lands by itself, so that a damaged catalogue does not hide the threads.
    Promise.all([
      send({ type: "threads" }).then((threads) => update({ threads })),
      send({ type: "settings" }).then((settings) => update({ settings })),
      isOwners && send({ type: "status" }).then(({ spentTodayUsd }) => update({ spentTodayUsd })),
      isOwners && send({ type: "catalogs" }).then((catalogs) => update({ catalogs })),
      isOwners && send({ type: "sources" }).then((all) => update({ sources: all.filter((source) => source.enabled) })),
    ]).then(
      () => update({ problem: undefined }),
      (thrown) => update({ problem: messageOf(thrown) }),
    );
  }, [isOwners]);

  useEffect(() => {
    // A busy host starts tasks faster than they could be listed.
    let pause: number | undefined;
    let isDue = false;
    const refreshSoon = (): void => {
      isDue = pause !== undefined;
      if (isDue) return;
      refresh();
      pause = window.setTimeout(() => {
        pause = undefined;
        if (isDue) refreshSoon();
      }, PAUSE_MS);
    };
    // A price list may have been imported in a terminal meanwhile.
    window.addEventListener("focus", refresh);
    const unsubscribe = subscribe({
      onOpen: refresh,
      onEvents: (events) =>
        events.some((event) => "query" in event || (event.type === "step" && event.costUsd > 0)) && refreshSoon(),
      onLost: (problem) => setWorkspace((before) => ({ ...before, problem })),
    });
    return () => {
      window.removeEventListener("focus", refresh);
      clearTimeout(pause);
      unsubscribe();
    };
  }, [refresh]);

  return [workspace, refresh];
}
