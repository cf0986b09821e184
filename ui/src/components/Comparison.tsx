import { Columns3 } from "lucide-react";
import { type ReactElement, useState } from "react";
import { formatLine, formatMoney, formatRating, formatTotal, formatUnitPrice } from "../format";
import type { LineKind, Pick } from "../protocol";
import { fill, t } from "../strings";
import { send } from "../transport";
import { useAction } from "../useAction";
import { keyOf } from "./Card";
import { Dialog } from "./Dialog";
import { Problem } from "./Status";

type Row = [name: string, cell: (pick: Pick) => string | undefined];

const lineRow = (kind: LineKind): Row => [
  t[`line_${kind}`],
  ({ lines }) => lines.filter((it) => it.kind === kind).map(formatLine)[0],
];
const ROWS: Row[] = [
  [t.seller, ({ seller }) => seller],
  [
    t.price,
    ({ price, priceIsFrom }) => (price ? `${priceIsFrom ? `${t.from} ` : ""}${formatMoney(price)}` : t.priceUnknown),
  ],
  [t.unitPrice, ({ unitPrice }) => unitPrice && formatUnitPrice(unitPrice)],
  ...(["shipping", "duty", "fee", "tax"] as const).map(lineRow),
  [t.total_quoted, formatTotal],
  [t.stock, ({ stock, condition }) => [t[stock], condition].filter(Boolean).join(" · ")],
  [t.rating, ({ rating }) => rating && formatRating(rating)],
];

export function Comparison({ threadId, seq, picks }: { threadId: string; seq: number; picks: Pick[] }): ReactElement {
  const [isOpen, setIsOpen] = useState(false);
  const [path, setPath] = useState<string>();
  const { isBusy, problem, run } = useAction();
  const columns = picks.map((pick) => ({ pick, key: keyOf(pick) }));
  return (
    <>
      <button type="button" className="compare" onClick={() => setIsOpen(true)}>
        <Columns3 />
        {t.compare}
      </button>
      {isOpen && (
        <Dialog title={t.compare} className="comparison" onClose={() => setIsOpen(false)}>
          {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so a keyboard must reach it */}
          <section className="table" tabIndex={0} aria-label={t.compare}>
            <table>
              <thead>
                <tr>
                  <td />
                  {columns.map(({ pick, key }) => (
                    <th key={key} scope="col">
                      {pick.title}{" "}
                      <small className="variant">
                        {[pick.variant, pick.sample && t.sample].filter(Boolean).join(" · ")}
                      </small>
                    </th>
                  ))}
                </tr>
              </thead>
              <tbody>
                {ROWS.filter(([, cell]) => picks.some(cell)).map(([name, cell]) => (
                  <tr key={name}>
                    <th scope="row">{name}</th>
                    {columns.map(({ pick, key }) => (
                      <td key={key}>{cell(pick) ?? "–"}</td>
                    ))}
                  </tr>
                ))}
              </tbody>
            </table>
          </section>
          <Problem text={problem} />
          <footer>
            <p className="success" role="status">
              {path && fill(t.savedAs, { path })}
            </p>
            <button
              type="button"
              className="csv"
              disabled={isBusy}
              onClick={() => run(send({ type: "export", threadId, what: { kind: "comparison", seq } }).then(setPath))}
            >
              {t.exportCsv}
            </button>
          </footer>
        </Dialog>
      )}
    </>
  );
}
