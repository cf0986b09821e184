import type { ReactElement } from "react";
import { countries, currencies } from "../places";
import { t } from "../strings";
import { send } from "../transport";
import { useListing } from "../useAction";
import { Problem } from "./Status";

/** A first run has nothing else remembered to show. */
export function AboutYou({ isFirstRun = false }: { isFirstRun?: boolean }): ReactElement {
  const [all, { problem, run }] = useListing("preferences");
  const forget = (id: number): Promise<boolean> => run(send({ type: "forget_preference", id }));
  const choice = (kind: "country" | "currency", options: [string, string][]): ReactElement => {
    const current = all?.find((it) => it.kind === kind);
    const choose = (value: string): unknown =>
      value ? run(send({ type: "set_preference", preference: { kind, value } })) : current && forget(current.id);
    return (
      <label>
        {t[kind]}
        <select name={kind} value={current?.value ?? ""} onChange={(event) => choose(event.target.value)}>
          <option value="">{kind === "currency" ? t.ownCurrency : t.notSet}</option>
          {current && !options.some(([code]) => code === current.value) && <option>{current.value}</option>}
          {options.map(([code, name]) => (
            <option key={code} value={code}>
              {name}
            </option>
          ))}
        </select>
      </label>
    );
  };

  const others = isFirstRun ? undefined : all?.filter(({ kind }) => kind === "size" || kind === "dislike");
  return (
    <div className="page">
      {choice("country", countries())}
      {choice("currency", currencies())}
      {isFirstRun ? <p className="hint">{t.placeDetail}</p> : <h3>{t.remembered}</h3>}
      {others?.length === 0 && <p className="hint">{t.nothingRemembered}</p>}
      {others?.map(({ id, kind, value, about, inferred }) => (
        <div className="line" key={id}>
          <p>
            {value} <small>{[t[inferred ? "inferred" : kind], about].filter(Boolean).join(" · ")}</small>
          </p>
          <button type="button" aria-label={`${t.forget} ${value}`} onClick={() => forget(id)}>
            {t.forget}
          </button>
        </div>
      ))}
      <Problem text={problem} />
    </div>
  );
}
