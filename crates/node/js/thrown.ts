// Reads what a host's code threw, which may be anything at all.

const MAX_CAUSES = 8;
const NETWORK_FAULT = /^(ECONN|ETIMEDOUT|EPIPE|EAI_AGAIN|ENETUNREACH|EHOSTUNREACH|UND_ERR_(SOCKET|.*TIMEOUT))/;

interface Signs {
  cause?: unknown;
  retryable?: unknown;
  status?: unknown;
  statusCode?: unknown;
  code?: unknown;
  name?: unknown;
}

function chainOf(thrown: unknown): unknown[] {
  const chain = [thrown];
  for (const link of chain) {
    if (link instanceof AggregateError) chain.push(...link.errors.slice(0, MAX_CAUSES));
    if (link instanceof Error && link.cause !== undefined) chain.push(link.cause);
    if (chain.length > MAX_CAUSES) break;
  }
  return chain;
}

function isTransient(link: unknown): boolean {
  const { retryable, status, statusCode, code, name } = Object(link) as Signs;
  const http = Number(status ?? statusCode);
  const isBusy = http === 408 || http === 429 || (http >= 500 && http < 600);
  return retryable === true || isBusy || name === "TimeoutError" || NETWORK_FAULT.test(String(code));
}

/** Its text, with its causes, and whether it shows a passing fault. It never throws. */
export function describe(thrown: unknown): { text: string; isTransient: boolean } {
  try {
    const chain = chainOf(thrown);
    const texts = chain.map((link) =>
      link instanceof Error || typeof link !== "object" ? String(link) : JSON.stringify(link),
    );
    return { text: texts.join(", caused by "), isTransient: chain.some(isTransient) };
  } catch {
    return { text: "Something was thrown that cannot be shown.", isTransient: false };
  }
}
