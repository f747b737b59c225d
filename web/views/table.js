// The migration plan of a collection: its summary and its table.

import { el } from "../dom.js";
import { renderCopyButton, renderOmittedCount, renderTitledList, renderToneBadge } from "./common.js";

/** @import { PlanSummaryView, TableRow } from "../types" */
/** @typedef {keyof typeof SORT_FIELDS} SortKey */
/** @typedef {{sortKey: SortKey, isDescending: boolean, pageIndex: number}} TableState */

/** The TableRow field for each sort key. The keys are the values of the data-sort attribute. */
export const SORT_FIELDS = /** @type {const} */ ({
  attention: "attentionRank",
  name: "name",
  browser: "browser",
  actual: "actual",
  rank: "toneRank",
  fateRank: "statusRank",
});
/** @type {[SortKey, string][]} */
const COLUMNS = [
  ["name", "File"],
  ["browser", "Browsers use"],
  ["actual", "Really"],
  ["rank", "Today"],
  ["fateRank", "In the zip"],
];

/** @param {PlanSummaryView} summary */
export function renderPlanSummary({ headline, failed, blocked, tasks, omittedCount }) {
  const lines = [
    headline,
    ...tasks.map((task) => `To do: ${task}`),
    ...failed.map((line) => `Left out: ${line}`),
    ...blocked.map((line) => `Not converted: ${line}`),
  ];
  const copyButton = renderCopyButton(lines.join("\n"), "the summary");
  return [
    el("div", { class: "toolbar" }, el("p", { class: "message" }, headline), copyButton),
    renderTitledList("Left out of the zip", failed),
    renderTitledList("Still for you to do", tasks),
    renderTitledList("Not converted", blocked),
    renderOmittedCount(omittedCount),
  ];
}

/**
 * @param {TableRow} row
 * @param {boolean} isOverridden
 */
function renderRow(row, isOverridden) {
  const { index, name, browser, actual, tone, summary, status, statusLabel, statusTone, reason, canConfirm } = row;
  const hasReport = tone !== "skipped";
  const nameElement = el("bdi", {}, name);
  const openAttributes = { type: "button", class: "link", "data-document": index, "data-key": `document ${index}` };
  const confirmAttributes = { type: "button", class: "link", "data-confirm": index };
  const confirmButton = canConfirm && el("button", confirmAttributes, `Convert from ${actual} anyway`);
  return el(
    "tr",
    { "data-outcome": status },
    el("th", { scope: "row" }, hasReport ? el("button", openAttributes, nameElement) : nameElement),
    el(
      "td",
      { class: "name", "data-title": "Browsers use" },
      browser,
      row.browserNote && el("small", {}, ` ${row.browserNote}`),
    ),
    el("td", { class: "name", "data-title": "Really" }, actual, isOverridden && el("small", {}, " your choice")),
    el("td", { "data-title": "Today" }, hasReport && [renderToneBadge(tone), " "], summary),
    el(
      "td",
      { "data-title": "In the zip" },
      el("span", { class: `badge ${statusTone}` }, statusLabel),
      reason && el("small", {}, reason, " ", confirmButton),
    ),
  );
}

/**
 * @param {TableRow[]} rows
 * @param {TableState} state
 * @param {number[]} overriddenIndexes The rows whose encoding the user selected.
 */
export function renderTable(rows, { sortKey, isDescending }, overriddenIndexes) {
  const headers = COLUMNS.map(([key, title]) => {
    const ariaSort = key === sortKey && (isDescending ? "descending" : "ascending");
    const button = el("button", { type: "button", "data-sort": key, "data-key": key }, title);
    return el("th", { scope: "col", "aria-sort": ariaSort }, button);
  });
  const bodyRows = rows.map((row) => renderRow(row, overriddenIndexes.includes(row.index)));
  return el("table", { class: "documents" }, el("thead", {}, el("tr", {}, headers)), el("tbody", {}, bodyRows));
}
