// Controller of the cross-check of our tokenizer against lol-html.

import { deferUntilVisible, el, getElement, onClick, setChildren } from "./dom.js";
import { formatError, runAction } from "./status.js";
import { renderCrossCheck } from "./views/structure.js";
import { workerClient } from "./worker-client.js";

/** @import { DiagnosisView, OpenedDocument } from "./types" */

// lol-html calls back into Python for every element, which blocks other requests on a large document. The check runs
// immediately up to the first limit, when it becomes visible up to the second, and otherwise only on request.
const MAX_IMMEDIATE_BYTES = 64 * 1024;
const MAX_AUTOMATIC_BYTES = 2 * 1024 * 1024;

const container = getElement("witness");
let documentSize = 0;
/** The encodings that the displayed result depends on. */
let cacheKey = "";

/** @param {string} label */
const renderRunButton = (label) => el("button", { type: "button", id: "ask-witness" }, label);

function runCrossCheck() {
  setChildren(container, el("p", { class: "muted" }, "Asking lol-html…"));
  runAction(
    async () => setChildren(container, renderCrossCheck(await workerClient.call("run_cross_check", {}))),
    (error) => setChildren(container, el("p", {}, formatError(error)), renderRunButton("Try again")),
  );
}

const scheduleCrossCheck = deferUntilVisible(getElement("structure-section"), () => {
  if (documentSize <= MAX_AUTOMATIC_BYTES) runCrossCheck();
});

onClick("#ask-witness", runCrossCheck);

export const crossCheck = {
  /** Run the check if the document's size allows it, so that an export includes its result. A failure is ignored. */
  async prepareExport() {
    if (documentSize > MAX_AUTOMATIC_BYTES) return;
    await runAction(
      () => workerClient.call("run_cross_check", {}, { group: "export" }),
      () => {},
    );
  },

  /** @param {OpenedDocument} openedDocument */
  reset({ size }) {
    documentSize = size;
    cacheKey = "";
  },

  /** @param {DiagnosisView} diagnosis Its encodings determine which elements lol-html misses. */
  update({ browser, selectedEncoding }) {
    const key = `${browser.encoding} ${selectedEncoding}`;
    if (key === cacheKey) return;
    cacheKey = key;
    setChildren(container, renderRunButton("Check with the real lol-html"));
    if (documentSize <= MAX_IMMEDIATE_BYTES) runCrossCheck();
    else scheduleCrossCheck();
  },
};
