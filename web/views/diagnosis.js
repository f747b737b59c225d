// The top of the report: the encoding that browsers use, the actual encoding, and the findings.

import { el, formatCount } from "../dom.js";
import { renderBrowsers } from "./browsers.js";
import { renderOmittedCount, renderSpanButton, renderStyledText, renderToneBadge, renderToneIcon } from "./common.js";
import { renderSnippets } from "./snippets.js";

/** @import { AlternativeView, DiagnosisView, EncodingPanel, FindingView } from "../types" */
/** @import { Attributes, Child } from "../dom.js" */

/**
 * @param {EncodingPanel} panel
 * @param {Attributes} attributes
 * @param {Child} [action] Appended to the caption.
 */
function renderEncodingPanel({ title, encoding, qualifier, caption, sample }, attributes, action) {
  return el(
    "div",
    { class: "side", ...attributes },
    el("h3", {}, title),
    el("p", { class: "encoding" }, encoding, " ", qualifier && el("small", {}, qualifier)),
    sample && el("p", { class: "sample" }, renderStyledText(sample)),
    el("p", { class: "muted" }, caption, " ", action),
  );
}

/** @param {DiagnosisView} diagnosis */
export function renderHeadline({ tone, title, headline }) {
  const heading = el("div", {}, el("h2", {}, title), el("p", {}, headline));
  return el("div", { class: `headline ${tone}` }, renderToneIcon(tone), heading);
}

/** @param {DiagnosisView} diagnosis */
export function renderPanels({ browser, browsers, isCustomPolicy, actual, isOverridden }) {
  const verdictAttributes = { "data-verdict": browser.encoding };
  const hasVerdictPanel = isCustomPolicy || browsers.length === 0;
  const resetButton = isOverridden && el("button", { type: "button", id: "use-guess", class: "link" }, "Use the guess");
  return [
    renderBrowsers(browsers, hasVerdictPanel ? {} : verdictAttributes),
    el(
      "div",
      { class: hasVerdictPanel ? "sides" : "sides single" },
      hasVerdictPanel && renderEncodingPanel(browser, verdictAttributes),
      renderEncodingPanel(actual, { "data-actual": actual.encoding }, resetButton),
    ),
  ];
}

/** @param {AlternativeView | null} alternative */
export function renderAlternative(alternative) {
  if (!alternative) return [];
  const { title, text, snippets, caveat } = alternative;
  return [el("h3", {}, title), el("p", {}, text), renderSnippets(snippets, title), caveat && el("small", {}, caveat)];
}

/** @param {FindingView} finding */
function renderFinding({ code, severity, message, fix, location, span, encoding, snippets }) {
  return el(
    "li",
    { class: "finding", "data-code": code },
    renderToneBadge(severity),
    el(
      "div",
      {},
      el("p", {}, message),
      fix && el("p", { class: "fix" }, el("b", {}, severity === "note" ? "Tip: " : "Fix: "), fix),
      renderSnippets(snippets, code),
      el("p", { class: "where" }, el("code", {}, code), renderSpanButton(span, location, encoding ?? undefined)),
    ),
  );
}

/**
 * @param {DiagnosisView} diagnosis
 * @param {boolean} areNotesOpen
 */
export function renderFindings({ findings, omittedCount }, areNotesOpen) {
  const problems = findings.filter(({ severity }) => severity !== "note");
  const notes = findings.filter(({ severity }) => severity === "note");
  return [
    problems.length > 0 && el("ul", { class: "findings" }, problems.map(renderFinding)),
    notes.length > 0 &&
      el(
        "details",
        { open: areNotesOpen },
        el("summary", { "data-key": "notes" }, formatCount(notes.length, "note")),
        el("ul", { class: "findings" }, notes.map(renderFinding)),
      ),
    renderOmittedCount(omittedCount),
  ];
}
