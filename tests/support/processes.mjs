import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";

/** A word to put in a child's command line, to find it by. */
export const newMark = () => `mark-${randomUUID()}`;

/** The live processes that carry a mark. A zombie counts as dead. */
export function marked(mark) {
  const lines = execFileSync("ps", ["-A", "-ww", "-o", "stat=,args="], { encoding: "utf8" }).split("\n");
  return lines.filter((line) => line.includes(mark) && !line.trim().startsWith("Z"));
}

/** A shell and a grandchild that ignore TERM and HUP, and hold their output open. */
export const stubborn = (mark) => ({
  command: "sh",
  args: ["-c", `trap '' TERM HUP; sh -c 'sleep 120; : $0' $0 & echo ready; wait`, mark],
});

/** The same numbers from the same seed, in [0, 1). */
export function seeded(seed) {
  let state = seed;
  return () => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return state / 2 ** 32;
  };
}
