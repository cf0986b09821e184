import { useCallback, useEffect, useState } from "react";
import { adviceFor } from "./advice";
import type { Replies } from "./protocol";
import { messageOf, send } from "./transport";

export interface Action {
  isBusy: boolean;
  problem?: string;
  /** What to do about it. */
  advice?: string;
  /** Resolves to whether the work succeeded. */
  run(work: Promise<unknown>): Promise<boolean>;
}

/** The state of what a button has started. */
export function useAction(): Action {
  const [isBusy, setIsBusy] = useState(false);
  const [fault, setFault] = useState<Pick<Action, "problem" | "advice">>();
  const run = useCallback(async (work: Promise<unknown>): Promise<boolean> => {
    setIsBusy(true);
    setFault(undefined);
    try {
      await work;
      return true;
    } catch (thrown) {
      setFault({ problem: messageOf(thrown), advice: adviceFor(thrown)?.text });
      return false;
    } finally {
      setIsBusy(false);
    }
  }, []);
  return { isBusy, run, ...fault };
}

type Listing = "sources" | "preferences" | "spending" | "watches" | "keys" | "mcp_servers";

/** What a command lists, an action after which it is read again, and a way to read it now. */
export function useListing<Type extends Listing>(type: Type): [Replies[Type] | undefined, Action, () => void] {
  const [listing, setListing] = useState<Replies[Type]>();
  const action = useAction();
  const { run } = action;
  const read = useCallback(() => send<Listing>({ type }).then((it) => setListing(it as Replies[Type])), [type]);
  useEffect(() => void run(read()), [run, read]);
  return [listing, { ...action, run: (work) => run(work.finally(read)) }, read];
}
