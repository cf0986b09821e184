import { type ReactElement, useState } from "react";
import { fieldsOf } from "../form";
import type { CatalogInfo, Settings, SourceChange, SourceInfo, SourceKind, SourceSettings } from "../protocol";
import { t } from "../strings";
import { aboutOf, titleOf } from "../texts/sources";
import { send } from "../transport";
import { useAction, useListing } from "../useAction";
import { PriceLists } from "./PriceLists";
import { Problem } from "./Status";

type Field = Exclude<keyof SourceChange, "enabled">;
const NEEDS: Partial<Record<SourceKind, Field[]>> = {
  ebay: ["clientId", "apiKey"],
  serpapi: ["apiKey"],
  searxng: ["url"],
};
const LABELS: Record<Field, string> = { clientId: t.clientId, apiKey: t.key, url: t.address };

interface Props {
  settings: Settings;
  catalogs: CatalogInfo[];
  onChanged(): void;
}

export function Shops({ settings, catalogs, onChanged }: Props): ReactElement {
  const [sources, { isBusy, problem, run }] = useListing("sources");
  return (
    <div className="page">
      <p className="hint">{t.notSearched}</p>
      {sources?.map((source) => (
        <Shop
          key={source.name}
          source={source}
          saved={settings.market?.sources?.[source.name]}
          onChanged={() => run(Promise.resolve(onChanged()))}
        />
      ))}
      <form
        className="line"
        onSubmit={async (event) => {
          const form = event.currentTarget;
          if (await run(send({ type: "add_shop", url: fieldsOf(event)("shop") ?? "" }).then(onChanged))) form.reset();
        }}
      >
        <label>
          {t.addShop}
          <input name="shop" required placeholder="shop.example" />
        </label>
        <button type="submit" disabled={isBusy}>
          {t.add}
        </button>
      </form>
      <Problem text={problem} />
      <PriceLists catalogs={catalogs} onChanged={onChanged} />
    </div>
  );
}

interface ShopProps {
  source: SourceInfo;
  saved: SourceSettings | undefined;
  onChanged(): void;
}

function Shop({ source, saved, onChanged }: ShopProps): ReactElement {
  const { name, kind, enabled } = source;
  const [isAsking, setIsAsking] = useState(false);
  const [works, setWorks] = useState(false);
  const { isBusy, problem, advice, run } = useAction();
  const needs = NEEDS[kind] ?? [];
  const change = async (change: SourceChange): Promise<void> => {
    setWorks(false);
    if (await run(send({ type: "change_source", name, change }).then(onChanged))) setIsAsking(false);
  };
  const toggle = (isOn: boolean): void => {
    if (needs.length > 0 && !enabled) setIsAsking(isOn);
    else change({ enabled: isOn });
  };

  return (
    <section className="shop" data-name={name}>
      <div className="line">
        <label className="tick">
          <input type="checkbox" checked={enabled || isAsking} onChange={(event) => toggle(event.target.checked)} />
          <span>
            {titleOf(source)}
            <small>{aboutOf(source)}</small>
          </span>
        </label>
        {enabled && (
          <button
            type="button"
            disabled={isBusy}
            onClick={() => run(send({ type: "check_source", name })).then(setWorks)}
          >
            {isBusy ? t.checking : t.check}
          </button>
        )}
      </div>
      {isAsking && (
        <form
          className="line"
          onSubmit={(event) => {
            const field = fieldsOf(event);
            change({ enabled: true, ...Object.fromEntries(needs.map((need) => [need, field(need)])) });
          }}
        >
          {needs.map((need) => (
            <label key={need}>
              {LABELS[need]}
              <input
                name={need}
                type={need === "apiKey" ? "password" : "text"}
                required={!saved?.[need]}
                placeholder={saved?.[need] ? t.keyIsSet : ""}
              />
            </label>
          ))}
          <button type="submit" className="primary" disabled={isBusy}>
            {t.turnOn}
          </button>
        </form>
      )}
      {works && !isBusy && (
        <p className="success" role="status">
          {t.works}
        </p>
      )}
      <Problem text={problem} advice={advice === t.adviceModel ? undefined : advice} />
    </section>
  );
}
