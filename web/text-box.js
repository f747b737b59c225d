// Controller of the start screen's text box, which fixes mojibake as the user types.

import { el, getElement, getField, onClick, setChildren } from "./dom.js";
import { shareLinks } from "./exports.js";
import { createPasteInput } from "./input.js";
import { createRoute, navigate } from "./router.js";
import { formatError, runAction } from "./status.js";
import { renderMojibakeResult } from "./views/mojibake.js";
import { workerClient } from "./worker-client.js";

const field = getField("garbled");
const output = getElement("ungarbled");
/** @type {string | undefined} The text whose result is displayed. */
let processedText = "";
let updateQueue = Promise.resolve();

async function processCurrentText() {
  const text = field.value;
  if (text === processedText) return;
  const result = text.trim() && (await workerClient.call("fix_mojibake", { text }));
  setChildren(output, result && renderMojibakeResult(result));
  processedText = text;
}

/** @param {unknown} error */
function showInlineError(error) {
  processedText = undefined;
  setChildren(output, el("p", { class: "notice error" }, formatError(error)));
}

export const textBox = {
  /** Queue an update. If requests superseded each other instead, continuous typing would never show a result. */
  update() {
    updateQueue = updateQueue.then(() => runAction(processCurrentText, showInlineError));
    return updateQueue;
  },

  /** @param {string} text */
  async setText(text) {
    field.value = text;
    await textBox.update();
    output.scrollIntoView({ block: "nearest" });
  },
};

/** Make the worker load the mojibake tables before the first keystroke. */
const warmUp = () => runAction(() => workerClient.call("fix_mojibake", { text: "Ã©" }, { group: "warm-up" }));

field.addEventListener("input", textBox.update);
field.addEventListener("focus", warmUp, { once: true });

onClick("[data-example]", ({ textContent }) => textBox.setText(textContent ?? ""));
onClick("#share-text", () =>
  shareLinks((baseUrl) => workerClient.call("create_text_links", { text: field.value, base_url: baseUrl })),
);
onClick("#examine-text", () => navigate(createRoute(createPasteInput(field.value, "auto", true))));
