import { type ReactElement, useState } from "react";
import { fieldsOf } from "../form";
import type { KeyRef, KeyStatus } from "../protocol";
import { fill, t } from "../strings";
import { messageOf, send } from "../transport";
import { type Action, useListing } from "../useAction";
import { RemoveButton } from "./RemoveButton";
import { Busy, Problem } from "./Status";

function placeOf(key: KeyRef): string {
  if (typeof key === "string") return t.inMemory;
  if ("env" in key) return fill(t.inVariable, { name: key.env });
  return "keyring" in key ? fill(t.inKeyring, { name: key.keyring }) : t.fromOAuth;
}

export function Keys(): ReactElement {
  const [keys, { problem, run }] = useListing("keys");
  return (
    <div className="page">
      <p className="hint">{keys?.length === 0 ? t.noKeys : t.keysDetail}</p>
      {!keys && !problem && <Busy />}
      {keys?.map((key) => (
        <Key key={JSON.stringify([key.usedBy, key.place])} {...key} run={run} />
      ))}
      <Problem text={problem} />
    </div>
  );
}

function Key({ usedBy = t.unused, place, isSet, problem, run }: KeyStatus & Pick<Action, "run">): ReactElement {
  const [isAsking, setIsAsking] = useState(false);
  const name: string | undefined = Object(place).keyring;
  return (
    <section className="shop key">
      <div className="line">
        <h3>
          {usedBy}
          <small>{placeOf(place)}</small>
        </h3>
        {!problem && (
          <span className={`badge ${isSet ? "in_stock" : "warning"}`}>{isSet ? `${t.isSet} ••••` : t.notSet}</span>
        )}
        {name && usedBy !== t.unused && (
          <button type="button" name="replace" aria-expanded={isAsking} onClick={() => setIsAsking(!isAsking)}>
            {isSet ? t.replace : t.add}
          </button>
        )}
        {name && isSet && <RemoveButton what={name} onRemove={() => run(send({ type: "unset_key", name }))} />}
      </div>
      {name && isAsking && (
        <form
          className="line"
          onSubmit={(event) =>
            run(send({ type: "set_key", name, key: fieldsOf(event)("key") ?? "" }).then(() => setIsAsking(false)))
          }
        >
          <input
            name="key"
            type="password"
            required
            autoComplete="off"
            aria-label={t.keyPaste}
            placeholder={t.keyPaste}
          />
          <button type="submit" className="primary">
            {t.save}
          </button>
        </form>
      )}
      <Problem text={problem && messageOf(problem)} />
    </section>
  );
}
