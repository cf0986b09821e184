import {
  Bell,
  Check,
  CircleHelp,
  Clock,
  Flag,
  Gauge,
  LoaderCircle,
  type LucideIcon,
  MessageSquare,
  RotateCw,
  Shield,
  ShieldQuestion,
  Shrink,
  Sparkles,
  TriangleAlert,
  User,
} from "lucide-react";
import { memo, type ReactElement } from "react";
import { formatCost, formatDuration } from "../format";
import { fill, locale, t } from "../strings";
import { Json, RowDetail } from "./RowDetail";
import { guardOf, isProblem, type Row } from "./rows";

const BRIEF_CHARS = 200;

type Heading = [icon: LucideIcon, title: string, brief?: string, end?: string];

function headingOf({ event, result }: Row, isLive: boolean): Heading {
  switch (event.type) {
    case "queue_status":
      return [Clock, fill(t.queued, { position: event.position, pool: event.pool })];
    case "started":
      return [
        User,
        "",
        event.query,
        new Date(event.at).toLocaleString(locale, { dateStyle: "short", timeStyle: "medium" }),
      ];
    case "text":
      return [MessageSquare, t.said, event.delta];
    case "step": {
      const tokens =
        event.usage &&
        `${event.usage.inputTokens.toLocaleString(locale)} → ${event.usage.outputTokens.toLocaleString(locale)}`;
      const facts = [tokens, event.costUsd > 0 && formatCost(event.costUsd), event.estimated && t.estimated];
      return [Sparkles, t.model, facts.filter(Boolean).join(" · "), formatDuration(event.ms)];
    }
    case "tier_changed":
      return [Gauge, t[event.tier], `${event.tier} · ${fill(t.left, { amount: formatCost(event.remainingUsd) })}`];
    case "retry":
      return [RotateCw, `${t.retried} ${event.attempt}`, event.code, formatDuration(event.waitMs)];
    case "reminder":
      return [Bell, t.reminded, event.text];
    case "compacted":
      return [Shrink, t.compacted, `${event.tokensBefore} → ${event.tokensAfter}`];
    case "guard":
      return [Shield, t.guard, t[`guard_${event.layer}`]];
    case "approval":
      return [ShieldQuestion, t.askedApproval, event.name];
    case "question":
      return [CircleHelp, t.askedUser, event.text];
    case "tool_call": {
      const icon = result ? (result.isError ? TriangleAlert : Check) : isLive ? LoaderCircle : CircleHelp;
      const end = result && [result.code, formatDuration(result.ms)].filter(Boolean).join(" · ");
      return [icon, event.name, JSON.stringify(event.args), end];
    }
    case "done":
      if (event.error) return [TriangleAlert, event.error.code, event.error.message];
      return [Flag, event.result?.reason ? t.fellBack : t.answered, event.result?.reason];
  }
}

interface Props extends Row {
  /** Whether its task still runs. */
  isLive: boolean;
  isOpen: boolean;
  onToggle(seq: number): void;
}

export const RowView = memo(({ isLive, isOpen, onToggle, ...row }: Props): ReactElement => {
  const { event, result, afterMs } = row;
  const [Icon, title, brief, end] = headingOf(row, isLive);
  const guard = guardOf(row);
  const { seq, at, threadId, user, type, ...fields } = event;
  return (
    <div
      className="entry"
      data-type={type}
      data-open={isOpen}
      data-problem={isProblem(row)}
      data-in-subtask={event.parentCallId && true}
    >
      <button type="button" aria-expanded={isOpen} onClick={() => onToggle(seq)}>
        <Icon className={Icon === LoaderCircle ? "spin" : ""} />
        {title && <b>{title}</b>}
        <span>{brief?.slice(0, BRIEF_CHARS)}</span>
        <small>{end}</small>
      </button>
      {isOpen && (
        <div className="detail">
          <small>{`#${seq} · +${formatDuration(afterMs)}${"callId" in event ? ` · ${event.callId}` : ""}`}</small>
          {guard && <p className="caution">{t[`guard_${guard}`]}</p>}
          {event.type === "tool_call" && <h3>{t.arguments}</h3>}
          <Json value={event.type === "tool_call" ? event.args : fields} />
          {result && <RowDetail title={t.result} event={result} />}
          {type === "step" && <RowDetail title={t.sent} event={event} />}
          {type === "retry" && <RowDetail title={t.result} event={event} />}
        </div>
      )}
    </div>
  );
});
