import type { ErrorCode } from "./protocol";
import { t } from "./strings";

/** What to do next, and whether that is done in the settings. */
const ADVICE: [codes: ErrorCode[], text: string, isInSettings: boolean][] = [
  [["AUTH"], t.adviceKey, true],
  [["KEYRING_LOCKED", "KEYRING_UNAVAILABLE"], t.adviceKeyring, true],
  [["QUOTA"], t.adviceCredit, true],
  [["RATE_LIMIT", "SERVER", "TIMEOUT", "CIRCUIT_OPEN", "EMPTY_REPLY"], t.adviceWait, false],
  [["TRANSPORT", "ADDRESS_REFUSED"], t.adviceNetwork, true],
  [["BAD_REQUEST", "BAD_REPLY", "REPLY_CUT", "PROCESS_FAILED"], t.adviceModel, true],
  [["CONTEXT_OVERFLOW"], t.adviceLength, false],
  [["STORAGE"], t.adviceDisk, false],
];

export function adviceFor(thrown: unknown): { text: string; isInSettings: boolean } | undefined {
  const found = ADVICE.find(([codes]) => codes.includes(Object(thrown).code));
  return found && { text: found[1], isInSettings: found[2] };
}
