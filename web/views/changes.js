// The changes of a repair, as a before-and-after list.

import { el } from "../dom.js";
import { renderCopyButton, renderOmittedCount, renderSpanButton, renderStyledText } from "./common.js";

/** @import { ChangesView, StyledText } from "../types" */

const MAX_DISPLAYED_CHARACTERS = 2000;

/**
 * @param {string} label
 * @param {StyledText} text
 */
function renderDiffLine(label, text) {
  const content = text.runs.length > 0 ? renderStyledText(text) : el("i", { class: "muted" }, "nothing");
  return el("p", { class: `line ${label.toLowerCase()}` }, el("span", {}, label), content);
}

/** @param {string} text */
function renderRepairedText(text) {
  const excerpt = text.length > MAX_DISPLAYED_CHARACTERS ? `${text.slice(0, MAX_DISPLAYED_CHARACTERS)}…` : text;
  const code = el("code", { dir: "auto", id: "repaired-text" }, excerpt);
  const copyButton = renderCopyButton(text, "the repaired text");
  return el("div", { class: "snippet" }, el("span", {}, "Repaired text"), code, copyButton);
}

/** @param {ChangesView} view */
export function renderChanges({ summary, changes, omittedCount, repairedText }) {
  const items = changes.map(({ message, span, before, after }) =>
    el(
      "li",
      {},
      el("p", {}, message, " ", renderSpanButton(span)),
      before.runs.length + after.runs.length > 0 &&
        el("div", { class: "diff" }, renderDiffLine("Before", before), renderDiffLine("After", after)),
    ),
  );
  return [
    el("p", { class: "message" }, summary),
    repairedText !== null && renderRepairedText(repairedText),
    items.length > 0 && el("ol", { class: "changes" }, items),
    renderOmittedCount(omittedCount),
  ];
}
