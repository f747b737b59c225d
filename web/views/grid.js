// The comparison grid: one row per distinct decoding, and one column per span in which the decodings differ.

import { el, formatNumber } from "../dom.js";
import { getSpanAttributes, renderStyledText } from "./common.js";

/** @import { GridColumn, GridRow, GridView } from "../types" */

const MAX_LISTED_ENCODINGS = 3;

/** @param {GridRow} row */
function renderRowLabel({ name, encodings, isSelected, usedBy, isBestGuess, isAscii }) {
  const otherEncodings = encodings.filter((encoding) => encoding !== name);
  const omittedCount = otherEncodings.length - MAX_LISTED_ENCODINGS;
  const otherNames =
    otherEncodings.slice(0, MAX_LISTED_ENCODINGS).join(", ") + (omittedCount > 0 ? ` and ${omittedCount} more` : "");
  const attributes = { type: "radio", name: "reading", value: name, checked: isSelected, "data-key": encodings[0] };
  return el(
    "label",
    { title: encodings.join(", ") },
    el("input", { ...attributes, "data-guess": isBestGuess }),
    el(
      "span",
      {},
      el("b", {}, name),
      " ",
      isBestGuess && !isAscii && el("span", { class: "badge ok" }, "Best guess"),
      usedBy.flatMap((consumer) => [" ", el("span", { class: "badge accent" }, consumer)]),
      otherNames && el("small", {}, `also ${otherNames}`),
    ),
  );
}

/**
 * Render a collapsed row as plain text, which is cheaper. The complete grid replaces it before it becomes visible.
 * @param {GridRow} row
 */
function renderPlaceholderRow({ encodings, errorCount, cells }) {
  const lines = [encodings.join(", "), `${errorCount} undecodable`, ...cells.map(({ runs }) => runs[0].text)];
  return el("tr", { "data-reading": encodings.join(" "), "data-folded": true }, el("td", {}, lines.join("\n")));
}

/**
 * @param {GridRow} row
 * @param {GridColumn[]} columns
 */
function renderRow(row, columns) {
  // Only the selected row is in the tab order. The arrow keys on its radio button select another row.
  const tabindex = row.isSelected ? 0 : -1;
  const cells = row.cells.map((text, index) => {
    const attributes = { ...getSpanAttributes(columns[index].span, row.name), tabindex };
    return el("td", { class: "cell" }, text.runs.length > 0 && el("button", attributes, renderStyledText(text)));
  });
  const meter = el("span", { class: "meter", style: `--value: ${row.probability}` });
  const errorCount = [formatNumber(row.errorCount), el("span", {}, " undecodable")];
  return el(
    "tr",
    {
      "data-reading": row.encodings.join(" "),
      "data-folded": row.isCollapsed,
      class: `${row.isSelected ? "chosen" : ""} ${row.usedBy.length > 0 ? "verdict" : ""}`,
    },
    el("th", { scope: "row" }, renderRowLabel(row)),
    el("td", { class: "likelihood" }, el("span", {}, row.probabilityLabel), meter, el("small", {}, row.language)),
    el("td", { class: `number ${row.errorCount ? "bad" : ""}` }, errorCount),
    cells,
  );
}

/** @param {GridView} grid */
export function renderGrid({ columns, rows, isComplete }) {
  const columnHeaders = columns.map(({ span, label, hex }) =>
    el("th", { scope: "col", class: "cell" }, el("button", getSpanAttributes(span), label, el("code", {}, hex))),
  );
  const headerRow = el(
    "tr",
    {},
    el("th", { scope: "col" }, "Read as"),
    el("th", { scope: "col" }, "Likelihood"),
    el("th", { scope: "col", class: "number" }, "Undecodable"),
    columnHeaders,
  );
  const bodyRows = rows.map((row) =>
    row.isCollapsed && !isComplete ? renderPlaceholderRow(row) : renderRow(row, columns),
  );
  const table = el("table", { class: "grid" }, el("thead", {}, headerRow), el("tbody", {}, bodyRows));
  return el("div", { class: "scroller" }, table);
}
