import { useCallback, useEffect, useState } from "react";
import type { Replies } from "./protocol";
import { messageOf, send } from "./transport";

export interface Action {
  isBusy: boolean;
  problem?: string;
  /** Resolves to whether the work succeeded. */
  run(work: Promise<unknown>): Promise<boolean>;
}

/** The state of what a button has started. */
export function useAction(): Action {
  const [isBusy, setIsBusy] = useState(false);
  const [problem, setProblem] = useState<string>();
  const run = useCallback(async (work: Promise<unknown>): Promise<boolean> => {
    setIsBusy(true);
    setProblem(undefined);
    try {
      await work;
      return true;
    } catch (thrown) {
      setProblem(messageOf(thrown));
      return false;
    } finally {
      setIsBusy(false);
    }
  }, []);
  return { isBusy, problem, run };
}

type Listing = "sources" | "preferences" | "spending" | "watches";

/** What a command lists, and an action after which it is read again. */
export function useListing<Type extends Listing>(type: Type): [Replies[Type] | undefined, Action] {
  const [listing, setListing] = useState<Replies[Type]>();
  const action = useAction();
  const { run } = action;
  const read = useCallback(() => send<Listing>({ type }).then((it) => setListing(it as Replies[Type])), [type]);
  useEffect(() => void run(read()), [run, read]);
  return [listing, { ...action, run: (work) => run(work.finally(read)) }];
}
