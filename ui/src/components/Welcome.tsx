import type { ReactElement } from "react";
import { formatDay } from "../format";
import type { CatalogInfo, SourceInfo } from "../protocol";
import { examples, fill, locale, t } from "../strings";
import { titleOf } from "../texts/sources";

interface Props {
  catalogs: CatalogInfo[] | undefined;
  sources: SourceInfo[] | undefined;
  onAsk(query: string): void;
  onSetUp(): void;
}

export function Welcome({ catalogs, sources, onAsk, onSetUp }: Props): ReactElement {
  return (
    <div className="welcome">
      <div className="column">
        <h2>{t.welcome}</h2>
        <p className="hint">{t.welcomeDetail}</p>
        {catalogs?.length === 0 && sources?.length === 0 && (
          <>
            <div className="examples">
              {examples.map((example) => (
                <button type="button" key={example} onClick={() => onAsk(example)}>
                  {example}
                </button>
              ))}
            </div>
            <p className="notice">{t.sampleNotice}</p>
            <button type="button" className="set-up primary" onClick={onSetUp}>
              {t.setUp}
            </button>
          </>
        )}
        {sources && sources.length > 0 && (
          <p className="notice">
            {t.searching} <b>{sources.map(titleOf).join(", ")}</b>
          </p>
        )}
        {catalogs?.map(({ name, offers, date, credit }) => (
          <p className="notice" key={name}>
            {t.searching} <b>{name}</b> · {fill(t.offers, { count: offers.toLocaleString(locale) })} · {t.imported}{" "}
            {formatDay(date)}
            {credit && <small>{credit}</small>}
          </p>
        ))}
      </div>
    </div>
  );
}
