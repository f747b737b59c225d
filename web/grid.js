// Controller of the comparison grid: collapses unlikely rows, and filters rows by a search word.

import { el, formatCount, getElement, getField, onClick, setChildren, yieldIfOverBudget } from "./dom.js";
import { addScrollButton } from "./scrolling.js";
import { runAction } from "./status.js";
import { renderGrid } from "./views/grid.js";
import { workerClient } from "./worker-client.js";

/** @import { GridView, WordSearchResult } from "./types" */

const SEARCH_DEBOUNCE_MS = 150;

let searchTimer = 0;
let isExpanded = false;
/** @type {WordSearchResult | undefined} */
let searchResult;
/** Incremented by updateRowVisibility, so that an earlier call of it aborts. */
let visibilityVersion = 0;
/** Whether the collapsed rows are fully rendered too. */
let isGridComplete = false;
/** The data-reading values of the rows that were visible before, whose fonts are therefore loaded. */
const rowsWithLoadedFonts = new Set();

const getRows = () => [...getElement("grid").querySelectorAll("tr")].filter((row) => row.dataset.reading);

/**
 * Return the first encoding of `row`, which identifies it.
 * @param {HTMLElement} row
 */
const getRowKey = (row) => row.dataset.reading?.split(" ")[0] ?? "";

/** @param {HTMLElement} row */
const getRowName = (row) => row.querySelector("input")?.value;

/** @param {HTMLElement} row */
function shouldShowRow(row) {
  if (searchResult) return searchResult.encodings.includes(getRowKey(row));
  return isExpanded || row.dataset.folded === undefined;
}

/** Update the expand button and the search summary. */
function updateControls() {
  const collapsedCount = getRows().filter((row) => row.dataset.folded !== undefined).length;
  const expandButton = getElement("unfold");
  expandButton.hidden = Boolean(searchResult) || collapsedCount === 0;
  expandButton.textContent = `${isExpanded ? "Hide" : "Show"} ${formatCount(collapsedCount, "unlikely reading")}`;
  expandButton.setAttribute("aria-expanded", String(isExpanded));
  const firstMatch = getRows().find(shouldShowRow);
  const hiddenSelectedRow = getRows().find((row) => row.matches(".chosen") && !shouldShowRow(row));
  const suggestion = firstMatch && hiddenSelectedRow && renderSuggestion(hiddenSelectedRow, firstMatch);
  setChildren(getElement("word-result"), searchResult?.summary, suggestion);
}

/**
 * @param {HTMLElement} selectedRow A row that lacks the search word.
 * @param {HTMLElement} matchingRow A row that contains it.
 */
function renderSuggestion(selectedRow, matchingRow) {
  const attributes = { type: "button", class: "link", "data-choose": getRowKey(matchingRow) };
  return [
    ` The reading in use, ${getRowName(selectedRow)}, does not have it. `,
    el("button", attributes, `Use ${getRowName(matchingRow)}`),
  ];
}

/** Apply the filter. Rows are revealed incrementally, because each new writing system makes the browser load a font. */
async function updateRowVisibility() {
  // A word can be entered before the grid exists. renderIncrementally then applies the filter.
  if (getRows().length === 0) return;
  const version = ++visibilityVersion;
  if (grid.needsCollapsedRows() && !isGridComplete) {
    const view = await workerClient.call("build_complete_grid", {});
    if (version !== visibilityVersion) return;
    const visibleRows = new Set(getRows().flatMap((row) => (row.hidden ? [] : row.dataset.reading)));
    grid.render(view, (row) => visibleRows.has(row.dataset.reading));
  }
  updateControls();
  for (const row of getRows()) if (!shouldShowRow(row)) row.hidden = true;
  for (const row of getRows().filter((row) => row.hidden && shouldShowRow(row))) {
    row.hidden = false;
    rowsWithLoadedFonts.add(row.dataset.reading);
    await yieldIfOverBudget();
    if (version !== visibilityVersion || !row.isConnected) return;
  }
}

export const grid = {
  reset() {
    clearTimeout(searchTimer);
    isExpanded = false;
    searchResult = undefined;
    getField("word").value = "";
  },

  needsCollapsedRows: () => isExpanded || Boolean(searchResult),

  /** @param {GridView} view */
  async renderIncrementally(view) {
    grid.render(view, (row) => shouldShowRow(row) && rowsWithLoadedFonts.has(row.dataset.reading));
    await yieldIfOverBudget();
    await updateRowVisibility();
  },

  /** @param {GridView} view */
  render(view, isRowVisible = shouldShowRow) {
    isGridComplete = view.isComplete;
    getElement("grid-summary").textContent = view.summary;
    const scrollLeft = getElement("grid").querySelector(".scroller")?.scrollLeft ?? 0;
    const scroller = renderGrid(view);
    for (const row of scroller.querySelectorAll("tr")) row.hidden = Boolean(row.dataset.reading) && !isRowVisible(row);
    const warning = view.warning && el("p", { class: "caution" }, view.warning);
    const expandButton = el("button", { type: "button", id: "unfold", class: "unfold", "data-key": "unfold" });
    setChildren(getElement("grid"), warning, addScrollButton(scroller), expandButton);
    if (scrollLeft) scroller.scrollLeft = scrollLeft;
    updateControls();
  },
};

onClick("#unfold", () => {
  isExpanded = !isExpanded;
  runAction(updateRowVisibility);
});

async function searchWord() {
  const word = getField("word").value.trim();
  if (word) getElement("word-result").textContent = "Searching…";
  const result = word ? await workerClient.call("search_word", { word }) : undefined;
  if (word !== getField("word").value.trim()) return;
  searchResult = result;
  await updateRowVisibility();
}

// A search decodes the whole file several times and cannot be interrupted, so it is debounced.
getElement("word").addEventListener("input", () => {
  clearTimeout(searchTimer);
  searchTimer = setTimeout(() => runAction(searchWord), SEARCH_DEBOUNCE_MS);
});
