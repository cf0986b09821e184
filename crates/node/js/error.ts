import type { ErrorCode, ErrorInfo } from "./protocol.js";

/** Every failure that Errand reports. Branch on `code`; the message is for people. */
export class ErrandError extends Error {
  override readonly name = "ErrandError";
  readonly code: ErrorCode;
  /** Whether the same request may succeed later, unchanged. */
  readonly retryable: boolean;
  /** How long the other side asked us to wait. */
  readonly retryAfterMs: number | undefined;

  constructor({ code, message, retryable, retryAfterMs, cause }: ErrorInfo) {
    super(message, cause === undefined ? undefined : { cause: new Error(cause) });
    this.code = code;
    this.retryable = retryable;
    this.retryAfterMs = retryAfterMs;
  }
}

export function refusal(code: ErrorCode, message: string): ErrandError {
  return new ErrandError({ code, message, retryable: false });
}
