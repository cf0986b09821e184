import { ExternalLink, ShieldAlert, Store, Tag, TriangleAlert } from "lucide-react";
import type { ReactElement } from "react";
import { formatDay, formatLine, formatMoney, formatRating, formatTotal, formatUnitPrice } from "../format";
import type { Pick } from "../protocol";
import { fill, locale, t } from "../strings";
import { transport } from "../transport";
import { Picture } from "./Picture";

function Total({ pick: { total, totalIs, lines, priceIsInStore, rateDate } }: { pick: Pick }): ReactElement | null {
  if (!total) return null;
  if (priceIsInStore && lines.length === 1 && !rateDate) return <small>{t.inStore}</small>;
  return <small className="total">{formatTotal({ total, totalIs })}</small>;
}

/** A shop may give several variants one id. */
export function keyOf({ source, seller, sourceId, title, variant }: Pick): string {
  return JSON.stringify([source, seller, sourceId, title, variant]);
}

/** A stored answer may lack `otherSellers`. */
function Details({ pick: { lines, otherSellers = [] } }: { pick: Pick }): ReactElement | null {
  if (lines.length < 2 && otherSellers.length === 0) return null;
  return (
    <details>
      <summary>{t.details}</summary>
      <dl>
        {lines.map((line) => (
          <div key={line.kind}>
            <dt>{t[`line_${line.kind}`]}</dt>
            <dd>{formatLine(line)}</dd>
          </div>
        ))}
      </dl>
      {otherSellers.length > 0 && <h3>{t.otherSellers}</h3>}
      <dl>
        {otherSellers.map(({ seller, url, stock, ...cost }) => (
          <div key={`${seller} ${url} ${cost.total?.amount}`}>
            <dt>
              {url ? (
                <button type="button" className="link" title={url} onClick={() => transport.openLink(url)}>
                  {seller}
                </button>
              ) : (
                seller
              )}
              {stock === "out_of_stock" && ` · ${t.out_of_stock}`}
            </dt>
            <dd>{formatTotal(cost)}</dd>
          </div>
        ))}
      </dl>
    </details>
  );
}

export function Card({ pick, isFirst }: { pick: Pick; isFirst: boolean }): ReactElement {
  const { title, seller, price, stock, url } = pick;
  const isTop = isFirst && price !== undefined && stock !== "out_of_stock";
  return (
    <li className="card" data-top={isTop}>
      {pick.imageUrl && <Picture url={pick.imageUrl} />}
      <div className="what">
        <h2>{title}</h2>
        <p className="facts">
          <span className="seller">
            <Store />
            {seller}
          </span>
          {pick.rating && (
            <span
              className="rating"
              role="img"
              aria-label={fill(t.stars, { stars: pick.rating.stars.toLocaleString(locale) })}
            >
              {formatRating(pick.rating)}
            </span>
          )}
          {isTop && <span className="badge top">{t.topPick}</span>}
          <span className={`badge ${stock}`}>{t[stock]}</span>
          {pick.variant && <span className="badge">{pick.variant}</span>}
          {pick.condition && <span className="badge warning">{pick.condition}</span>}
          {pick.sample && <span className="badge warning">{t.sample}</span>}
        </p>
        {pick.addressedAssistant && (
          <p className="caution">
            <ShieldAlert />
            {t.addressedAssistant}
          </p>
        )}
        {pick.warning && (
          <p className="caution">
            <TriangleAlert />
            {pick.warning}
          </p>
        )}
        {pick.promotion && (
          <p className="promotion">
            <Tag />
            {pick.promotion}
          </p>
        )}
        <p className="hint">
          {pick.reason} {!pick.sample && <small>{`${pick.source} · ${formatDay(pick.date)}`}</small>}
        </p>
      </div>
      <div className="cost">
        {price ? (
          <>
            <p className="price">
              {pick.priceIsFrom && <small>{t.from} </small>}
              {formatMoney(price)}
            </p>
            {!price.currency && <small>{t.currencyUnknown}</small>}
            {pick.unitPrice && <small>{formatUnitPrice(pick.unitPrice)}</small>}
            <Total pick={pick} />
          </>
        ) : (
          <p className="hint">{t.priceUnknown}</p>
        )}
        {url && (
          <button type="button" className="link" title={url} onClick={() => transport.openLink(url)}>
            {t.viewOffer}
            <ExternalLink />
          </button>
        )}
      </div>
      <Details pick={pick} />
    </li>
  );
}
