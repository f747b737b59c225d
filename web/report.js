// Controller of the single-document screen: stores the settings, requests the report and renders its sections.

import { crossCheck } from "./cross-check.js";
import { el, getElement, onClick, preserveScrollAnchor, setChildren, yieldIfOverBudget } from "./dom.js";
import { saveFile } from "./exports.js";
import { grid } from "./grid.js";
import { inspector } from "./inspector.js";
import { lastSettings } from "./last-settings.js";
import { previews } from "./previews.js";
import { formatError, runAction, setScreen, setState, showActivity, showError } from "./status.js";
import { renderChanges } from "./views/changes.js";
import { renderTitledList } from "./views/common.js";
import { renderDecision } from "./views/decision.js";
import { renderAlternative, renderFindings, renderHeadline, renderPanels } from "./views/diagnosis.js";
import { renderStructure } from "./views/structure.js";
import { InputError, SupersededError, workerClient } from "./worker-client.js";

/** @import { OpenedDocument, ReportView, Route, SettingsForm } from "./types" */

const CONTEXT_FIELDS = /** @type {const} */ (["url", "contentType", "locale", "policy"]);
const SECTION_IDS = ["headline", "panels", "findings", "changes", "grid", "decision", "structure", "witness"];
const HEADER_HINT = "As the server sends it, or only its charset.";

/** @type {SettingsForm} */
let settings;
/** @type {SettingsForm} The settings that the document was opened with. */
let initialSettings;
/** @type {Route} */
let route;
/** Incremented for each render, so that an earlier one aborts. */
let renderVersion = 0;
/** @type {Map<string, string>} The view model that each section displays, as JSON. */
const renderedJsonBySection = new Map();

/** @param {string} name */
const getContextField = (name) =>
  /** @type {HTMLInputElement} */ (getElement("report").querySelector(`[name=${name}]`));

const getUserSettings = () => route.inputState?.settingsByRow.get(route.rowIndex ?? 0);

/**
 * Record `viewModel` as the content of `section`, and return whether it differs from the previous one. Most settings
 * affect few sections, and laying out the others again takes longer than computing the report.
 * @param {string} section
 * @param {unknown} viewModel
 */
function recordChange(section, viewModel) {
  const json = JSON.stringify(viewModel);
  const hasChanged = json !== renderedJsonBySection.get(section);
  renderedJsonBySection.set(section, json);
  return hasChanged;
}

function clearReport() {
  renderedJsonBySection.clear();
  for (const id of SECTION_IDS) setChildren(getElement(id));
  grid.reset();
  previews.clear();
}

/** Clear the report, and abort any render in progress. */
export function closeReport() {
  renderVersion++;
  clearReport();
}

/** @param {OpenedDocument} openedDocument */
function updateHeader({ name, description, notes, policies, isPaste, isPastedText, isExcerpt }) {
  document.title = `${name} · encodingmatrix`;
  getElement("document-name").textContent = name;
  getElement("document-facts").textContent = description;
  const formatButton = isPaste && el("button", { type: "button", "data-action": "edit-paste" }, "Read it another way");
  setChildren(
    getElement("notes"),
    notes.map((note, index) => el("div", { class: "notice" }, el("p", {}, note), index === 0 && formatButton)),
  );
  setChildren(
    getContextField("policy"),
    policies.map((policy) => el("option", { value: policy.name, title: policy.description }, policy.title)),
  );
  getElement("header-form").hidden = isPastedText;
  fillContextFields();
  getElement("download").textContent = isExcerpt ? "Download the excerpt as UTF-8" : "Download as UTF-8";
  getElement("show-changes").textContent = isPastedText ? "Undo the garbling" : "Before and after";
}

function fillContextFields() {
  for (const name of CONTEXT_FIELDS) getContextField(name).value = settings[name];
}

/** @param {ReportView} report */
function updateControls({ fieldErrors, expandedContentType, hasSuspectedRepair, tasks }) {
  getElement("header-hint").textContent = expandedContentType ? `Taken as “${expandedContentType}”.` : HEADER_HINT;
  const policyDescription = getContextField("policy").querySelector(":checked")?.getAttribute("title");
  getElement("policy-hint").textContent =
    `A policy is a set of rules for choosing the encoding. This one chooses ${policyDescription}.`;
  for (const name of CONTEXT_FIELDS) getContextField(name).ariaInvalid = String(name in fieldErrors);
  setChildren(getElement("context-problem"), Object.values(fieldErrors).join(" "));
  setChildren(getElement("repair-note"));
  setChildren(getElement("tasks"), renderTitledList("When you use the download", tasks));
  getElement("suspected").hidden = !hasSuspectedRepair;
  getElement("suspected").textContent = `${settings.suspected ? "Take back" : "Apply"} the suspected repair`;
}

/** @param {boolean} isNewDocument */
const requestReport = (isNewDocument) =>
  workerClient.call("build_report", { form: settings, complete_grid: !isNewDocument && grid.needsCollapsedRows() });

/**
 * Load the browsers' detectors, then request the report again. A failed download is stated in that report.
 * @param {number} version The render that the report is for.
 * @param {boolean} isNewDocument
 */
async function requestReportWithDetectors(version, isNewDocument) {
  try {
    await workerClient.call("load_detectors", {});
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
  }
  if (version !== renderVersion) throw new SupersededError();
  return requestReport(isNewDocument);
}

/**
 * Request a report and render it in steps. Return the report, or undefined if the render was superseded.
 * @param {object} options
 * @param {() => void} [options.initializeScreen] For a new document. It runs once the report is available, so that the
 *   screen changes in a single frame.
 * @param {string} [options.anchorSelector] The control in use, which keeps its position in the viewport.
 * @param {Promise<ReportView>} [options.pendingReport] An already requested report that continues the current render.
 * @returns {Promise<ReportView | undefined>}
 */
async function updateReport({ initializeScreen, anchorSelector, pendingReport }) {
  const isNewDocument = Boolean(initializeScreen);
  const version = pendingReport ? renderVersion : ++renderVersion;
  const { generation } = workerClient;
  const report = await (pendingReport ?? requestReport(isNewDocument));
  const { diagnosis } = report;
  // The worker computes the next report while this one is rendered.
  const nextReport = diagnosis.awaitsDetectors ? requestReportWithDetectors(version, isNewDocument) : undefined;
  // Prevents an unhandled rejection if this render is superseded before it awaits the promise.
  nextReport?.catch(() => {});
  // Each step may load new fonts, which makes its layout slow.
  const steps = [
    () => isNewDocument && clearReport(),
    () => {
      initializeScreen?.();
      updateControls(report);
      setChildren(getElement("headline"), renderHeadline(diagnosis));
      setChildren(getElement("panels"), renderPanels(diagnosis));
      setChildren(getElement("keep-file"), renderAlternative(diagnosis.keepAlternative));
      setChildren(getElement("convert-file"), renderAlternative(diagnosis.convertAlternative));
    },
    () => {
      const areNotesOpen = Boolean(getElement("findings").querySelector("details[open]"));
      setChildren(getElement("findings"), renderFindings(diagnosis, areNotesOpen));
    },
    () =>
      recordChange("grid", report.grid) &&
      (isNewDocument ? grid.renderIncrementally(report.grid) : grid.render(report.grid)),
    () => {
      const { decision, structure } = report;
      if (recordChange("decision", decision)) setChildren(getElement("decision"), renderDecision(decision));
      if (recordChange("structure", structure)) setChildren(getElement("structure"), renderStructure(structure));
      previews.update(diagnosis);
      inspector.update(diagnosis.selectedEncoding);
      if (!getElement("changes").hidden) updateChanges();
    },
  ];
  for (const step of steps) {
    await yieldIfOverBudget();
    if (version !== renderVersion || generation !== workerClient.generation) return;
    if (anchorSelector) preserveScrollAnchor(anchorSelector, step);
    else await step();
  }
  if (nextReport) return updateReport({ anchorSelector, pendingReport: nextReport });
  // An invalid initial value gets a message too, but only a value that the user entered sets the error state.
  const hasInvalidInput = CONTEXT_FIELDS.some(
    (name) => name in report.fieldErrors && settings[name] !== initialSettings[name],
  );
  setState(hasInvalidInput ? "error" : "done");
  crossCheck.update(diagnosis);
  return report;
}

/**
 * @param {OpenedDocument} openedDocument
 * @param {Route} documentRoute
 */
export async function showDocument(openedDocument, documentRoute) {
  route = documentRoute;
  initialSettings = openedDocument.settings;
  const suspected = route.inputState?.options?.suspected ?? initialSettings.suspected;
  settings = { ...initialSettings, suspected, ...getUserSettings() };
  const initializeScreen = () => {
    updateHeader(openedDocument);
    lastSettings.showNotice(openedDocument, settings);
    getElement("back-to-table").hidden = route.rowIndex === undefined;
    setChangesVisible(false);
    previews.reset(openedDocument);
    inspector.reset(openedDocument);
    crossCheck.reset(openedDocument);
    setScreen("report");
    scrollTo(0, 0);
    getElement("document-name").focus({ preventScroll: true });
  };
  const report = await updateReport({ initializeScreen });
  if (!report) return;
  // For pasted text the repaired text is the main result, so it is visible from the start.
  if (openedDocument.isPastedText) setChangesVisible(true);
  if (route.scrollY) scrollTo(0, route.scrollY);
}

/**
 * @param {Partial<SettingsForm>} changes
 * @param {string} [anchorSelector]
 */
function changeSettings(changes, anchorSelector) {
  settings = { ...settings, ...changes };
  route.inputState?.settingsByRow.set(route.rowIndex ?? 0, { ...getUserSettings(), ...changes });
  setState("working");
  showActivity("Updating…");
  runAction(() => updateReport({ anchorSelector }), showError);
}

/** @param {HTMLInputElement} radio The radio button of a grid row. That of the best guess removes the override. */
const selectEncoding = ({ value, dataset }) =>
  changeSettings({ encoding: dataset.guess === undefined ? value : "" }, `#grid input[data-key="${dataset.key}"]`);

/** @param {boolean} isVisible */
function setChangesVisible(isVisible) {
  getElement("changes").hidden = !isVisible;
  getElement("show-changes").setAttribute("aria-expanded", String(isVisible));
  setChildren(getElement("changes"), isVisible && el("p", { class: "muted" }, "Repairing…"));
  if (isVisible) updateChanges();
}

function updateChanges() {
  runAction(
    async () => setChildren(getElement("changes"), renderChanges(await workerClient.call("list_changes", {}))),
    (error) => setChildren(getElement("changes"), el("p", {}, formatError(error))),
  );
}

for (const form of [getElement("header-form"), getElement("context")]) {
  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("input", () => {
    const values = Object.fromEntries(CONTEXT_FIELDS.map((name) => [name, getContextField(name).value]));
    changeSettings(values, `#${form.id}`);
    lastSettings.save(settings);
  });
}
getElement("grid").addEventListener("change", ({ target }) => {
  if (target instanceof HTMLInputElement) selectEncoding(target);
});
onClick("[data-choose]", ({ dataset }) => {
  const radio = getElement("grid").querySelector(`input[data-key="${dataset.choose}"]`);
  if (!(radio instanceof HTMLInputElement)) return;
  radio.focus({ preventScroll: true });
  selectEncoding(radio);
});
onClick("#use-last-settings", () => {
  changeSettings(lastSettings.restore());
  fillContextFields();
  getElement("diagnosis-section").focus({ preventScroll: true });
});
onClick("#suspected", () => {
  changeSettings({ suspected: !settings.suspected }, "#suspected");
  if (settings.suspected && getElement("changes").hidden) setChangesVisible(true);
});
onClick("#use-guess", () => {
  changeSettings({ encoding: "" });
  getElement("diagnosis-section").focus({ preventScroll: true });
});
onClick("#show-changes", () => setChangesVisible(Boolean(getElement("changes").hidden)));
onClick("#download", () => {
  const note = getElement("repair-note");
  note.textContent = "Repairing…";
  lastSettings.save(settings);
  runAction(
    async () => {
      const download = await workerClient.call("download_repair", {});
      saveFile(download.name, [download.blob ?? new Blob()]);
      note.textContent = download.note;
    },
    (error) => setChildren(note, formatError(error)),
  );
});
