import { type ReactElement, useState } from "react";
import { fieldsOf } from "../form";
import { formatCost, formatDay } from "../format";
import type { Budget } from "../protocol";
import { t } from "../strings";
import { send } from "../transport";
import { useListing } from "../useAction";
import { Problem } from "./Status";

export function Budgets({ budget, onChanged }: { budget: Budget; onChanged(): void }): ReactElement {
  const [days, { isBusy, problem, run }] = useListing("spending");
  const [isSaved, setIsSaved] = useState(false);
  return (
    <div className="page">
      <form
        onChange={() => setIsSaved(false)}
        onSubmit={(event) => {
          const field = fieldsOf(event);
          const next = { taskUsd: Number(field("taskUsd")), dayUsd: Number(field("dayUsd")) };
          run(send({ type: "set_budget", budget: next }).then(onChanged)).then(setIsSaved);
        }}
      >
        {(["taskUsd", "dayUsd"] as const).map((name) => (
          <label key={name}>
            {name === "taskUsd" ? t.taskBudget : t.dayBudget}
            <input name={name} type="number" min="0" step="any" required defaultValue={budget[name]} />
          </label>
        ))}
        <footer>
          <p className="success" role="status">
            {isSaved && t.saved}
          </p>
          <button type="submit" className="primary" disabled={isBusy}>
            {t.save}
          </button>
        </footer>
      </form>
      <Problem text={problem} />
      <h3>{t.byDay}</h3>
      {days?.length === 0 && <p className="hint">{t.nothingSpent}</p>}
      {days?.map(({ day, usd }) => (
        <label className="day" key={day}>
          {formatDay(day)}
          <progress max={Math.max(budget.dayUsd, usd) || 1} value={usd} />
          {formatCost(usd)}
        </label>
      ))}
    </div>
  );
}
