import type { CostLine, Money, Rating, TotalIs, UnitPrice } from "./protocol";
import { locale, t } from "./strings";

/** The amount goes in as text, so it never passes through a float and is never rounded. */
export function formatMoney({ amount, currency }: Money): string {
  const decimals = Math.min(amount.split(".")[1]?.length ?? 0, 20);
  const style = currency ? ({ style: "currency", currency } as const) : {};
  const digits = { minimumFractionDigits: decimals, maximumFractionDigits: decimals };
  return new Intl.NumberFormat(locale, { ...style, ...digits }).format(amount as `${number}`);
}

export function formatDuration(ms: number): string {
  if (ms === 0) return "<1 ms";
  return ms < 1000 ? `${ms} ms` : `${(ms / 1000).toLocaleString(locale, { maximumFractionDigits: 1 })} s`;
}

export function formatCost(usd: number): string {
  const digits = usd < 0.1 ? { maximumSignificantDigits: 2 } : {};
  return new Intl.NumberFormat(locale, { style: "currency", currency: "USD", ...digits }).format(usd);
}

export function formatDay(day: string): string {
  return new Date(day).toLocaleDateString(locale, { dateStyle: "medium", timeZone: "UTC" });
}

export function formatTotal({ total, totalIs }: { total?: Money; totalIs: TotalIs }): string {
  return total ? `${t[`total_${totalIs}`]} ${formatMoney(total)}` : t.priceUnknown;
}

export function formatUnitPrice({ price, per }: UnitPrice): string {
  return `${formatMoney(price)} / ${t[`per_${per}`]}`;
}

export function formatLine({ amount, is }: CostLine): string {
  return amount ? `${formatMoney(amount)} · ${t[`is_${is}`]}` : t.is_unknown;
}

export function formatRating({ stars, count }: Rating): string {
  return `★ ${stars.toLocaleString(locale)}${count ? ` (${count.toLocaleString(locale)})` : ""}`;
}

export function formatShare(share: number): string {
  return new Intl.NumberFormat(locale, { style: "percent" }).format(share);
}

export function formatBytes(bytes: number): string {
  const [unit, amount] = bytes < 1e9 ? ["megabyte", bytes / 1e6] : ["gigabyte", bytes / 1e9];
  return new Intl.NumberFormat(locale, { style: "unit", unit, maximumFractionDigits: amount < 10 ? 1 : 0 }).format(
    amount,
  );
}

/** A model's name may be the path of its file. */
export function formatModel(name: string): string {
  return name.replace(/^.*[\\/](.*)\.gguf$/, "$1");
}

export function formatWait(seconds: number): string {
  const [unit, amount] = seconds < 90 ? ["second", seconds] : ["minute", seconds / 60];
  return new Intl.NumberFormat(locale, { style: "unit", unit, unitDisplay: "long" }).format(Math.ceil(amount));
}
