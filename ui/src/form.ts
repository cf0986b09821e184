import type { SubmitEvent } from "react";

/** Stops the form from loading a page, and gives a reader of its fields. One that is blank is undefined. */
export function fieldsOf(event: SubmitEvent<HTMLFormElement>): (name: string) => string | undefined {
  event.preventDefault();
  const form = new FormData(event.currentTarget);
  return (name) => String(form.get(name) ?? "").trim() || undefined;
}
