import { type ReactElement, useState } from "react";
import { fieldsOf } from "../form";
import { formatMoney } from "../format";
import type { Watch } from "../protocol";
import { fill, locale, t } from "../strings";
import { messageOf, send, transport } from "../transport";
import { useListing } from "../useAction";
import { Dialog } from "./Dialog";
import { RemoveButton } from "./RemoveButton";
import { Problem } from "./Status";

export function Watches({ onClose }: { onClose(): void }): ReactElement {
  const [watches, { isBusy, problem, run }] = useListing("watches");
  const [restocked, setRestocked] = useState<number[]>([]);
  const check = async (): Promise<void> => {
    const checks = await send({ type: "check_watches" });
    setRestocked(checks.filter(({ alerts }) => alerts.includes("restock")).map(({ watch }) => watch.id));
  };
  return (
    <Dialog title={t.watches} className="settings" onClose={onClose}>
      <div className="page">
        <form
          className="line"
          onSubmit={async (event) => {
            const [form, field] = [event.currentTarget, fieldsOf(event)];
            if (await run(send({ type: "add_watch", subject: field("subject") ?? "", target: field("target") })))
              form.reset();
          }}
        >
          <label>
            {t.watchWhat}
            <input name="subject" required />
          </label>
          <label className="short">
            {t.watchTarget}
            <input name="target" inputMode="decimal" />
          </label>
          <button type="submit" className="primary" disabled={isBusy}>
            {t.watch}
          </button>
        </form>
        <Problem text={problem} />
        {watches?.length === 0 && <p className="hint">{t.noWatches}</p>}
        {watches?.map((watch) => (
          <section className="shop watch" key={watch.id}>
            <div className="line">
              <h3>{watch.offer.title}</h3>
              <p className="price">{watch.offer.price ? formatMoney(watch.offer.price) : t.priceUnknown}</p>
            </div>
            <Chart watch={watch} />
            <div className="line">
              <small>{factsOf(watch)}</small>
              {watch.isAtTarget && <span className="badge top">{t.atTarget}</span>}
              {restocked.includes(watch.id) && <span className="badge top">{t.restocked}</span>}
              <RemoveButton
                what={watch.offer.title}
                onRemove={() => run(send({ type: "remove_watch", id: watch.id }))}
              />
            </div>
            <Problem text={watch.failure && messageOf(watch.failure)} />
          </section>
        ))}
        {!!watches?.length && transport.quit && <small>{t.watchedFromTray}</small>}
        {!!watches?.length && (
          <footer>
            {transport.quit && (
              <button type="button" name="quit" onClick={transport.quit}>
                {t.quit}
              </button>
            )}
            <button type="button" name="check" disabled={isBusy} onClick={() => run(check())}>
              {isBusy ? t.checking : t.checkNow}
            </button>
          </footer>
        )}
      </div>
    </Dialog>
  );
}

function factsOf({ offer, target, checkedAt }: Watch): string {
  const time = new Date(checkedAt).toLocaleString(locale, { dateStyle: "medium", timeStyle: "short" });
  const goal = target && fill(t.target, { price: formatMoney(target) });
  return [offer.seller, t[offer.stock], goal, fill(t.checkedAt, { time })].filter(Boolean).join(" · ");
}

/** In steps, since a price holds until it is seen to change. */
function Chart({ watch: { history, offer, checkedAt } }: { watch: Watch }): ReactElement | null {
  const points = history.flatMap(({ at, price }) =>
    price && price.currency === offer.price?.currency
      ? [{ time: Date.parse(at), price, amount: Number(price.amount) }]
      : [],
  );
  const byPrice = [...points].sort((a, b) => a.amount - b.amount);
  const [first, low, high] = [points[0], byPrice[0], byPrice.at(-1)];
  if (!first || !low || !high || low.amount === high.amount) return null;
  // The last tenth is kept for the latest price, which may be a moment old.
  const x = (time: number): number => (90 * (time - first.time)) / (Date.parse(checkedAt) - first.time || 1);
  const y = (amount: number): number => 28 - (26 * (amount - low.amount)) / (high.amount - low.amount);
  const steps = points.map(({ time, amount }) => `H${x(time)}V${y(amount)}`).join("");
  const caption = fill(t.priceHistory, { low: formatMoney(low.price), high: formatMoney(high.price) });
  return (
    <figure>
      <svg viewBox="0 0 100 30" preserveAspectRatio="none" aria-hidden="true">
        <path d={`M0 ${y(first.amount)}${steps}H100`} />
      </svg>
      <figcaption>
        <small>{caption}</small>
      </figcaption>
    </figure>
  );
}
