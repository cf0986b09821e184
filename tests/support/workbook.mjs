import { strToU8, zipSync } from "fflate";

/** An xlsx file of one sheet, whose numbers are euros. */
export function workbook(rows) {
  const cell = (value, at) =>
    typeof value === "number"
      ? `<c r="${at}" s="1"><v>${value}</v></c>`
      : `<c r="${at}" t="inlineStr"><is><t>${value}</t></is></c>`;
  const body = rows.map(
    (row, index) =>
      `<row r="${index + 1}">${row.map((value, column) => cell(value, `${"BCD"[column]}${index + 1}`)).join("")}</row>`,
  );
  const kind = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
  const link = (type, target) =>
    `<Relationships><Relationship Id="r1" Type="${kind}/${type}" Target="${target}"/></Relationships>`;
  const parts = {
    "_rels/.rels": link("officeDocument", "xl/workbook.xml"),
    "xl/workbook.xml": `<workbook xmlns:r="${kind}"><sheets><sheet name="A" sheetId="1" r:id="r1"/></sheets></workbook>`,
    "xl/_rels/workbook.xml.rels": link("worksheet", "worksheets/sheet1.xml"),
    "xl/styles.xml": `<styleSheet><numFmts><numFmt numFmtId="164" formatCode="0.000 [$€-407]"/></numFmts><cellXfs><xf numFmtId="0"/><xf numFmtId="164"/></cellXfs></styleSheet>`,
    "xl/worksheets/sheet1.xml": `<worksheet><sheetData>${body.join("")}</sheetData></worksheet>`,
  };
  return zipSync(Object.fromEntries(Object.entries(parts).map(([name, xml]) => [name, strToU8(xml)])));
}
