// Parser differentials between a byte-level filter and a browser, and the lol-html cross-check.

import { el } from "../dom.js";
import { renderSpanButton, renderStyledText, renderToneBadge, renderToneIcon } from "./common.js";

/** @import { CrossCheckView, DifferenceView, StructureView, TokenStreamView } from "../types" */

/** @param {TokenStreamView} stream */
function renderTokenStream({ title, tokens, exclusiveNames }) {
  const items = tokens.map(({ kind, text, isUnmatched }) =>
    el("li", { class: isUnmatched ? "alone" : "" }, el("span", { class: "kind" }, kind), renderStyledText(text)),
  );
  const nameNodes = exclusiveNames.flatMap((name) => [" ", el("code", {}, name)]);
  return el(
    "div",
    { class: "view" },
    el("h4", {}, title),
    items.length > 0 ? el("ol", { class: "tokens" }, items) : el("p", { class: "muted" }, "Nothing."),
    exclusiveNames.length > 0 && el("p", { class: "only" }, "Only here:", nameNodes),
  );
}

/** @param {DifferenceView} difference */
function renderDifference({ severity, encodings, message, span, hex, streams }) {
  return el(
    "li",
    { class: "difference" },
    el("h3", {}, renderToneBadge(severity), " ", encodings.join(", ")),
    el("p", {}, message),
    el("p", { class: "where" }, el("code", {}, hex), renderSpanButton(span, "", encodings[0])),
    el("div", { class: "views" }, streams.map(renderTokenStream)),
  );
}

/**
 * Render `differences` lazily, on the first expansion: almost every document has some, and few users expand them.
 * @param {DifferenceView[]} differences
 */
function renderCollapsedDifferences(differences) {
  const encodingNames = new Set(differences.flatMap(({ encodings }) => encodings));
  const details = el("details", {}, el("summary", {}, `Under ${[...encodingNames].join(", ")}`));
  const appendContent = () => details.append(el("ul", {}, differences.map(renderDifference)));
  details.addEventListener("toggle", appendContent, { once: true });
  return details;
}

/** @param {StructureView} structure */
export function renderStructure({ tone, headline, details, differences }) {
  const expanded = differences.filter(({ isCollapsed }) => !isCollapsed);
  const collapsed = differences.filter(({ isCollapsed }) => isCollapsed);
  const summary = el("div", {}, el("p", { class: "message" }, headline), el("p", { class: "muted" }, details));
  return [
    el("div", { class: "summary" }, renderToneIcon(tone), summary),
    expanded.length > 0 && el("ul", {}, expanded.map(renderDifference)),
    collapsed.length > 0 && renderCollapsedDifferences(collapsed),
  ];
}

/** @param {CrossCheckView} crossCheck */
export function renderCrossCheck({ tone, headline, explanation, disagreements }) {
  const items = disagreements.map(({ text, span }) => el("li", {}, text, " ", renderSpanButton(span)));
  return [
    renderToneIcon(tone),
    el(
      "div",
      { "data-witness": tone },
      el("p", {}, headline),
      el("p", { class: "muted" }, explanation),
      items.length > 0 && el("ul", { class: "muted" }, items),
    ),
  ];
}
