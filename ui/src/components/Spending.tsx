import { Gauge } from "lucide-react";
import type { ReactElement } from "react";
import { formatCost } from "../format";
import { fill, t } from "../strings";
import type { Turn } from "../turns";

export function Meter({ label, value, most }: { label: string; value: number; most: number }): ReactElement {
  return <progress className="meter" aria-label={label} max={Math.max(most, value) || 1} value={value} />;
}

export function spentOf(spent: number, budget: number): string {
  return fill(t.spentOf, { spent: formatCost(spent), budget: formatCost(budget) });
}

/** A turn's tier and cost. A free one has neither to show. */
export function Spending({ turn, budgetUsd }: { turn: Turn; budgetUsd: number | undefined }): ReactElement | null {
  const { tier, costUsd, isEstimate } = turn;
  if (costUsd === 0 && tier === "main") return null;
  const spent = budgetUsd === undefined ? formatCost(costUsd) : spentOf(costUsd, budgetUsd);
  return (
    <p className="spending" data-tier={tier}>
      <span className="tier">
        <Gauge />
        {t[tier]}
      </span>
      {costUsd > 0 && budgetUsd !== undefined && <Meter label={t.thisQuestion} value={costUsd} most={budgetUsd} />}
      {costUsd > 0 && <span>{spent + (isEstimate ? ` (${t.estimated})` : "")}</span>}
      <span role="status">{tier !== "main" && t[`${tier}Detail`]}</span>
    </p>
  );
}
