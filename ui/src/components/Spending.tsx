import { Gauge } from "lucide-react";
import type { ReactElement } from "react";
import { formatCost } from "../format";
import { t } from "../strings";
import type { Turn } from "../turns";

/** A turn's tier and cost. A free one has neither to show. */
export function Spending({ turn: { tier, costUsd, log } }: { turn: Turn }): ReactElement | null {
  if (costUsd === 0 && tier === "main") return null;
  const isEstimate = log.some((it) => "costUsd" in it && (it.estimated || it.costSource === "default"));
  return (
    <p className="spending" data-tier={tier}>
      <span className="tier">
        <Gauge />
        {t[tier]}
      </span>
      {costUsd > 0 && <span>{formatCost(costUsd) + (isEstimate ? ` (${t.estimated})` : "")}</span>}
      {tier !== "main" && <span>{t[`${tier}Detail`]}</span>}
    </p>
  );
}
