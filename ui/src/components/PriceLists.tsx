import { type ReactElement, useRef } from "react";
import { addFiles } from "../files";
import { formatDay } from "../format";
import type { CatalogInfo } from "../protocol";
import { fill, locale, t } from "../strings";
import { send } from "../transport";
import { useAction } from "../useAction";
import { RemoveButton } from "./RemoveButton";
import { Problem } from "./Status";

export function PriceLists({ catalogs, onChanged }: { catalogs: CatalogInfo[]; onChanged(): void }): ReactElement {
  const chooser = useRef<HTMLInputElement>(null);
  const { problem, run } = useAction();
  return (
    <>
      <div className="line">
        <h3>
          {t.priceLists}
          <small>{t.dropHint}</small>
        </h3>
        <button type="button" onClick={() => chooser.current?.click()}>
          {t.chooseFile}
        </button>
        <input
          ref={chooser}
          type="file"
          hidden
          multiple
          onChange={({ target }) => {
            addFiles([...(target.files ?? [])]);
            target.value = "";
          }}
        />
      </div>
      {catalogs.map(({ name, offers, date }) => (
        <section className="shop list" key={name}>
          <div className="line">
            <h3>
              {name}
              <small>{`${fill(t.offers, { count: offers.toLocaleString(locale) })} · ${t.imported} ${formatDay(date)}`}</small>
            </h3>
            <RemoveButton what={name} onRemove={() => run(send({ type: "remove_catalog", name }).then(onChanged))} />
          </div>
        </section>
      ))}
      <Problem text={problem} />
    </>
  );
}
