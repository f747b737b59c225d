// The steps of encoding sniffing, the result of each fallback, and the result of each policy.

import { el } from "../dom.js";
import { renderSpanButton } from "./common.js";

/** @import { ChoiceView, DecisionView, StepView } from "../types" */

/** @param {StepView} step */
function renderStep({ title, outcome, encoding, text, span }) {
  const badge = outcome !== "absent" && el("span", { class: `badge ${outcome === "won" ? "accent" : ""}` }, outcome);
  return el(
    "li",
    { class: `step ${outcome}` },
    el("p", {}, el("b", {}, title), " ", encoding && el("code", {}, encoding), " ", badge),
    el("p", { class: "muted" }, text, " ", renderSpanButton(span)),
  );
}

/** @param {ChoiceView} choice */
function renderChoice({ title, encoding, reason, isUsed }) {
  return el(
    "li",
    { class: `choice ${isUsed ? "used" : ""}`, "data-choice": title },
    el("p", {}, title, " ", isUsed && el("span", { class: "badge accent" }, "in use")),
    el("p", { class: `encoding ${encoding ? "" : "muted"}` }, encoding ?? "No say"),
    el("p", { class: "muted" }, reason),
  );
}

/** @param {DecisionView} decision */
export function renderDecision({ steps, fallbackNote, fallbacks, domainNote, domainChoices, policies }) {
  const allPoliciesAgree = policies.length === 0;
  return el(
    "div",
    { class: "decision" },
    el("div", {}, el("h3", {}, "Step by step"), el("ol", { class: "steps" }, steps.map(renderStep))),
    el(
      "div",
      {},
      el("h3", {}, "With nothing declared"),
      el("p", { class: "muted" }, fallbackNote),
      el("ul", { class: "choices", id: "fallbacks" }, fallbacks.map(renderChoice)),
      domainNote && el("h3", {}, "What the domain does today"),
      domainNote && el("p", { class: "muted" }, domainNote),
      domainChoices.length > 0 && el("ul", { class: "choices", id: "by-domain" }, domainChoices.map(renderChoice)),
      el("h3", {}, "Other ways to choose"),
      el(
        "p",
        { class: "muted" },
        allPoliciesAgree ? "All four policies agree on this page." : "The policies disagree on this page.",
      ),
      !allPoliciesAgree && el("ul", { class: "choices two", id: "policies" }, policies.map(renderChoice)),
    ),
  );
}
