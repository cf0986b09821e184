import { type ReactElement, useState } from "react";
import { t } from "../strings";

/** It asks at the first press, and removes at the second. */
export function RemoveButton({ what, onRemove }: { what: string; onRemove(): void }): ReactElement {
  const [isAsking, setIsAsking] = useState(false);
  const text = isAsking ? t.reallyRemove : t.remove;
  const press = (): void => {
    setIsAsking(!isAsking);
    if (isAsking) onRemove();
  };
  return (
    <button
      type="button"
      className="remove"
      aria-label={`${text} ${what}`}
      onClick={press}
      onBlur={() => setIsAsking(false)}
    >
      {text}
    </button>
  );
}
