import { type ReactElement, useCallback, useEffect, useRef, useState } from "react";
import { nameOf, pathOf } from "../files";
import { fieldsOf } from "../form";
import { currencies, type Named } from "../places";
import type { Import, Imported } from "../protocol";
import { fill, locale, t } from "../strings";
import { type Dropped, send } from "../transport";
import { useAction } from "../useAction";
import { Dialog } from "./Dialog";
import { Busy, Problem } from "./Status";

const DECIMALS: Named = [
  ["dot", "1,234.50"],
  ["comma", "1.234,50"],
];
const ENCODINGS: Named = [
  ["windows-1252", "Western (Windows-1252)"],
  ["gbk", "简体中文 (GBK)"],
  ["big5", "繁體中文 (Big5)"],
];

interface Props {
  file: Dropped;
  onImported(): void;
  onClose(): void;
}

/** It imports at once, and asks only for what the file leaves in doubt. */
export function ImportDialog({ file, onImported, onClose }: Props): ReactElement {
  const [report, setReport] = useState<Imported>();
  const { isBusy, problem, run } = useAction();
  const path = useRef<string>(undefined);
  const imported = useRef<string>(undefined);
  const start = useCallback(
    async (options: Omit<Import, "path">): Promise<void> => {
      setReport(undefined);
      path.current ??= await pathOf(file);
      const before = imported.current;
      const replace = options.replace || (before !== undefined && (options.name ?? before) === before);
      const next = await send({
        type: "import",
        file: { ...options, name: options.name ?? before, replace, path: path.current },
      });
      imported.current = next.catalog.name;
      // The same file, under the name that it is no longer to have.
      if (before && before.toLowerCase() !== next.catalog.name.toLowerCase())
        await send({ type: "remove_catalog", name: before });
      setReport(next);
      onImported();
    },
    [file, onImported],
  );
  useEffect(() => void run(start({})), [run, start]);

  const counted = (text: string, count: number): string =>
    fill(text, { name: report?.catalog.name ?? "", count: count.toLocaleString(locale) });
  const choice = (name: string, label: string, options: Named): ReactElement => (
    <label>
      {label}
      <select name={name}>
        <option value="">{t.asInFile}</option>
        {options.map(([value, text]) => (
          <option key={value} value={value}>
            {text}
          </option>
        ))}
      </select>
    </label>
  );
  const isInDoubt = problem !== undefined || (report !== undefined && report.skipped + report.withoutCurrency > 0);
  return (
    <Dialog title={fill(t.importOf, { name: nameOf(file) })} className="import" onClose={onClose}>
      <form
        onSubmit={(event) => {
          const [name, currency, decimal, encoding, replace] = [
            "name",
            "currency",
            "decimal",
            "encoding",
            "replace",
          ].map(fieldsOf(event));
          run(start({ name, currency, decimal, encoding, replace: replace !== undefined }));
        }}
      >
        {isBusy && <Busy text={t.importing} />}
        <div role="status">
          {report && <p>{counted(t.importedAs, report.catalog.offers)}</p>}
          {report?.catalog.credit && <small>{report.catalog.credit}</small>}
          {!!report?.withoutCurrency && <p className="caution">{counted(t.noCurrency, report.withoutCurrency)}</p>}
          {!!report?.skipped && <p className="caution">{counted(t.skippedRows, report.skipped)}</p>}
          {!!report?.skipped && <small className="answer">{report.faults.join("\n")}</small>}
        </div>
        <Problem text={problem} />
        <div className="fields" hidden={!isInDoubt}>
          {choice("currency", t.listCurrency, currencies())}
          {choice("decimal", t.decimalMark, DECIMALS)}
          {choice("encoding", t.encoding, ENCODINGS)}
          <label>
            {t.serverName}
            <input name="name" />
          </label>
          <label className="choice" hidden={problem === undefined}>
            <input type="checkbox" name="replace" />
            {t.replaceList}
          </label>
        </div>
        <footer>
          {isInDoubt && <button type="submit">{t.importAgain}</button>}
          <button type="button" className="primary" disabled={isBusy} onClick={onClose}>
            {t.close}
          </button>
        </footer>
      </form>
    </Dialog>
  );
}
