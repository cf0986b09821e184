import type { ReactElement } from "react";
import { locale, t } from "../strings";
import { send } from "../transport";
import { useListing } from "../useAction";
import { Problem } from "./Dialog";

const LETTERS = [..."ABCDEFGHIJKLMNOPQRSTUVWXYZ"];
/** Intl names these too, and no parcel can be sent to one. */
const NO_COUNTRY = /^(?:E[UZ]|QO|UN|X[AB]|ZZ)$/;

function named(type: "region" | "currency", codes: string[]): [code: string, name: string][] {
  const names = new Intl.DisplayNames(locale, { type, fallback: "none" });
  const pairs = codes.map((code): [string, string] => [code, names.of(code) ?? ""]).filter(([, name]) => name);
  return pairs.sort(([, a], [, b]) => a.localeCompare(b, locale));
}

/** A code that has been replaced, such as DD, is not its own canonical form. */
const isCountry = (code: string): boolean => !NO_COUNTRY.test(code) && new Intl.Locale(`und-${code}`).region === code;

export function AboutYou(): ReactElement {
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
          <option value="">{t.notSet}</option>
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

  const others = all?.filter(({ kind }) => kind === "size" || kind === "dislike");
  return (
    <div className="page">
      {choice("country", named("region", LETTERS.flatMap((a) => LETTERS.map((b) => a + b)).filter(isCountry)))}
      {choice("currency", named("currency", Intl.supportedValuesOf("currency")))}
      <h3>{t.remembered}</h3>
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
