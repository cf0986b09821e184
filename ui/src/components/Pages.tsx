import type { ReactElement } from "react";
import { t } from "../strings";

interface PagesProps<Name> {
  names: readonly Name[];
  current: Name;
  onChoose(name: NoInfer<Name>): void;
}

export function Pages<Name extends keyof typeof t>({ names, current, onChoose }: PagesProps<Name>): ReactElement {
  return (
    <div className="pages">
      {names.map((name) => (
        <button
          type="button"
          className="quiet"
          key={name}
          name={name}
          aria-pressed={name === current}
          onClick={() => onChoose(name)}
        >
          {t[name]}
        </button>
      ))}
    </div>
  );
}
