// The result of the text box: the best candidate and its alternatives, each with its transformation chain.

import { el } from "../dom.js";
import { renderCopyButton, renderStyledText, renderToneIcon } from "./common.js";

/** @import { CandidateView, MojibakeView } from "../types" */

/**
 * @param {CandidateView} candidate
 * @param {string} [id]
 */
function renderCandidate({ text, excerpt, steps }, id) {
  const stepItems = steps.map((step) => el("li", {}, step));
  return el(
    "div",
    { class: "candidate" },
    el("p", { id }, renderStyledText(excerpt)),
    renderCopyButton(text, "the text"),
    el("ol", { class: "chain", "aria-label": "What happened" }, stepItems),
  );
}

/** @param {MojibakeView} result */
export function renderMojibakeResult({ tone, title, confidence, note, best, alternatives }) {
  return [
    el(
      "div",
      { class: "answer-title" },
      el("h3", { class: tone }, renderToneIcon(tone), title),
      confidence && el("span", { id: "confidence", class: `badge ${tone}` }, confidence),
    ),
    best && renderCandidate(best, "right-text"),
    note && el("p", { class: "muted" }, note),
    alternatives.length > 0 && el("h4", {}, best ? "Less likely" : "If it is garbled after all"),
    ...alternatives.map((candidate) => renderCandidate(candidate)),
    el(
      "div",
      { class: "actions" },
      el("button", { type: "button", id: "share-text", "data-key": "share" }, "Copy link"),
      el("button", { type: "button", id: "examine-text", "data-key": "examine" }, "Open the full report"),
    ),
  ];
}
