// Controller of the multi-file screen: the UTF-8 migration plan, in a table that is filled incrementally.

import { el, formatNumber, getElement, getField, onClick, preserveScrollAnchor, setChildren } from "./dom.js";
import { saveFile } from "./exports.js";
import { currentRoute, navigate } from "./router.js";
import { formatError, hideActivity, runAction, setScreen, setState, showActivity, showError } from "./status.js";
import { renderPlanSummary, renderTable, SORT_FIELDS } from "./views/table.js";
import { InputError, workerClient } from "./worker-client.js";

/** @import { InputState, OpenedCollection, PlanOptions, Route, TableRow } from "./types" */
/** @import { SortKey, TableState } from "./views/table.js" */

const ROWS_PER_PAGE = 50;
const OPTION_NAMES = /** @type {const} */ (["code", "suspected"]);

/** @type {InputState} */
let inputState;
/** @type {TableRow[]} */
let rows = [];
/** @type {TableState} */
let tableState;
let collectionName = "";
/** The data of the rendered table page, as JSON. */
let renderedJson = "";
/** The options of the current plan, as JSON. */
let plannedOptionsJson = "";
let planPromise = Promise.resolve();
let isPlanning = false;
/** Incremented for each plan, so that a zip download can detect that its plan was replaced. */
let planVersion = 0;
/** @type {number | undefined} */
let lastOpenedRowIndex;

const isTableVisible = () =>
  document.body.dataset.screen === "collection" &&
  currentRoute.inputState === inputState &&
  currentRoute.rowIndex === undefined;

/** Render the current page of rows. An unchanged page keeps its DOM, so that clicks during planning are not lost. */
function updateTable() {
  const { sortKey, isDescending, pageIndex } = tableState;
  const field = SORT_FIELDS[sortKey];
  const direction = isDescending ? -1 : 1;
  const sortedRows = rows.toSorted((a, b) => direction * (Number(a[field] > b[field]) - Number(a[field] < b[field])));
  const start = pageIndex * ROWS_PER_PAGE;
  const pageRows = sortedRows.slice(start, start + ROWS_PER_PAGE);
  const overriddenIndexes = getPlanOptions().overrides.flatMap(({ index, encoding }) => (encoding ? [index] : []));
  const json = JSON.stringify([tableState, pageRows, overriddenIndexes]);
  if (json !== renderedJson) setChildren(getElement("table"), renderTable(pageRows, tableState, overriddenIndexes));
  renderedJson = json;
  const end = start + pageRows.length;
  const range = `${formatNumber(start + 1)} to ${formatNumber(end)}`;
  getElement("pager").hidden = rows.length <= ROWS_PER_PAGE;
  getElement("range").textContent = `${range} of ${formatNumber(rows.length)}`;
  getField("previous").disabled = pageIndex === 0;
  getField("next").disabled = end === rows.length;
}

/** @returns {PlanOptions} */
function getPlanOptions() {
  const options = { code: false, suspected: false, ...inputState.options };
  const overrides = [...inputState.settingsByRow].map(([index, { encoding = "", suspected = options.suspected }]) => ({
    index,
    encoding,
    suspected,
  }));
  return {
    ...options,
    overrides: overrides.filter(({ encoding, suspected }) => encoding || suspected !== options.suspected),
  };
}

/** Load the browsers' detectors. If the download fails, the table shows our own predictions. */
async function loadDetectors() {
  try {
    await workerClient.call("load_detectors", {}, { group: "plan" });
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
  }
}

/** Advance the plan one time slice per request until it is finished, updating the table after each slice. */
async function streamPlanRows() {
  for (;;) {
    const progress = await workerClient.call("advance_plan", {}, { group: "plan" });
    for (const row of progress.rows) rows[row.index] = row;
    preserveScrollAnchor("#table :focus", () => {
      // The finished plan has the tally, and the screen shows only one.
      getElement("collection-summary").textContent = progress.isFinished ? "" : progress.summary.headline;
      getElement("with-code").hidden = !(progress.summary.hasCode || getPlanOptions().code);
      // The summary is above the table, so rendering it earlier would keep moving the rows under the pointer.
      if (progress.isFinished) setChildren(getElement("plan"), renderPlanSummary(progress.summary));
      updateTable();
    });
    if (progress.isFinished) return;
    if (isTableVisible()) showActivity("Planning…", progress.fraction);
    if (progress.awaitsDetectors) await loadDetectors();
  }
}

/** Recompute the plan if its options have changed. The returned promise resolves when planning ends. */
function updatePlan() {
  const options = getPlanOptions();
  if (JSON.stringify(options) === plannedOptionsJson) return planPromise;
  plannedOptionsJson = JSON.stringify(options);
  planVersion++;
  isPlanning = true;
  setChildren(getElement("zip-note"));
  if (isTableVisible()) setState("working");
  const computePlan = async () => {
    await workerClient.call("start_plan", { options }, { group: "plan" });
    await streamPlanRows();
    isPlanning = false;
    if (isTableVisible()) setState("done");
  };
  planPromise = runAction(computePlan, (error) => {
    plannedOptionsJson = "";
    showError(error, updatePlan);
  });
  return planPromise;
}

/** @param {Route} route */
export function showTable(route) {
  document.title = `${collectionName} · encodingmatrix`;
  setScreen("collection");
  updatePlan();
  setState(isPlanning ? "working" : "done");
  scrollTo(0, route.scrollY ?? 0);
  const rowButton = getElement("table").querySelector(`[data-document="${lastOpenedRowIndex}"]`);
  if (rowButton instanceof HTMLElement) rowButton.focus();
  else getElement("collection-name").focus({ preventScroll: true });
}

/**
 * Reset the table for a newly opened collection and start planning. The returned promise resolves when planning ends.
 * @param {OpenedCollection} collection
 * @param {InputState} newInputState
 */
export function loadTable({ name }, newInputState) {
  inputState = newInputState;
  rows = [];
  tableState = { sortKey: "attention", isDescending: false, pageIndex: 0 };
  collectionName = name;
  plannedOptionsJson = "";
  lastOpenedRowIndex = undefined;
  getElement("collection-name").textContent = name;
  setChildren(getElement("collection-summary"));
  setChildren(getElement("plan"), el("p", { class: "muted" }, "Reading every file first, since one may load another…"));
  for (const option of OPTION_NAMES) getField(`option-${option}`).checked = getPlanOptions()[option];
  updateTable();
  return updatePlan();
}

getElement("options").addEventListener("change", () => {
  inputState.options = Object.fromEntries(OPTION_NAMES.map((option) => [option, getField(`option-${option}`).checked]));
  updatePlan();
});

onClick("[data-confirm]", (button) => {
  const index = Number(button.dataset.confirm);
  inputState.settingsByRow.set(index, { ...inputState.settingsByRow.get(index), encoding: rows[index].actual });
  // The next render removes this button, so focus moves to the row's first one.
  button.closest("tr")?.querySelector("button")?.focus({ preventScroll: true });
  updatePlan();
});

onClick("[data-sort]", ({ dataset }) => {
  const sortKey = /** @type {SortKey} */ (dataset.sort);
  tableState = { sortKey, isDescending: tableState.sortKey === sortKey && !tableState.isDescending, pageIndex: 0 };
  updateTable();
});

onClick("[data-turn]", ({ dataset }) => {
  tableState.pageIndex += Number(dataset.turn);
  updateTable();
  getElement("table").querySelector("button")?.focus({ preventScroll: true });
  getElement("table").scrollIntoView({ block: "start", behavior: "instant" });
});

onClick("[data-document]", ({ dataset }) => {
  lastOpenedRowIndex = Number(dataset.document);
  navigate({ inputState, rowIndex: lastOpenedRowIndex });
});

onClick("#back-to-table", () => navigate({ inputState }));

/** Wait for the plan, then write and save its zip. Abort if the plan is replaced in the meantime. */
async function downloadZip() {
  const version = planVersion;
  getElement("zip-note").textContent = isPlanning ? "The zip follows as soon as the plan is made." : "";
  await planPromise;
  const blobs = [];
  for (let restart = true; version === planVersion && !isPlanning; restart = false) {
    const progress = await workerClient.call("advance_zip", { restart }, { group: "plan" });
    if (progress.blob) blobs.push(progress.blob);
    showActivity("Writing the zip…", progress.fraction);
    if (!progress.isFinished) continue;
    hideActivity();
    getElement("zip-note").textContent = progress.note;
    return saveFile(progress.name, [new Blob(blobs).slice(-progress.size)]);
  }
}

onClick("#download-all", () =>
  runAction(downloadZip, (error) => {
    hideActivity();
    getElement("zip-note").textContent = formatError(error);
  }),
);
