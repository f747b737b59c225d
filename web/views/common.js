// Components shared by the other views.

import { el, formatNumber } from "../dom.js";

/** @import { Span, StyledText, Tone } from "../types" */

const TONE_LABELS = { ok: "Fine", note: "Note", warning: "Warning", error: "Error", skipped: "Skipped" };
const MAX_EXPANDED_ITEMS = 5;

/** @type {WeakMap<HTMLElement, {text: string, label: string}>} The payload of each copy button. */
export const copyPayloads = new WeakMap();

/**
 * Render text from the user's document, with its own language and an isolated direction.
 * @param {StyledText} text
 */
export function renderStyledText({ runs, lang }) {
  const nodes = runs.map(({ text, mark, title }) => {
    if (!mark) return text;
    return el(mark === "differs" ? "mark" : "span", { class: `run-${mark}`, title }, text);
  });
  return el("bdi", { class: "text", lang, translate: "no" }, nodes);
}

/**
 * Return the attributes of a button that selects `span` in the byte inspector.
 * @param {Span} span
 * @param {string} [encoding]
 */
export function getSpanAttributes(span, encoding) {
  return { type: "button", "data-span": span.join(" "), "data-encoding": encoding };
}

/**
 * @param {Span | null} span
 * @param {string} [label] Defaults to the span's start offset.
 * @param {string} [encoding]
 */
export function renderSpanButton(span, label, encoding) {
  const attributes = span && { ...getSpanAttributes(span, encoding), class: "link place", title: "Show these bytes" };
  return attributes && el("button", attributes, label || `byte ${formatNumber(span[0])}`);
}

/**
 * @param {string} text
 * @param {string} label Describes `text` in the tooltip and the toast.
 */
export function renderCopyButton(text, label) {
  const button = el("button", { type: "button", class: "copy", title: `Copy ${label}` }, "Copy");
  copyPayloads.set(button, { text, label });
  return button;
}

/** @param {Tone | "skipped"} tone */
export const renderToneBadge = (tone) => el("span", { class: `badge ${tone}` }, TONE_LABELS[tone]);

/** @param {Tone} tone */
export const renderToneIcon = (tone) =>
  el("span", { class: `icon ${tone}`, role: "img", "aria-label": TONE_LABELS[tone] });

/** @param {string[]} encodings */
export const renderEncodingOptions = (encodings) => encodings.map((name) => el("option", {}, name));

/**
 * Render `lines` as a list, with those beyond MAX_EXPANDED_ITEMS collapsed.
 * @param {string} title
 * @param {string[]} lines
 */
export function renderTitledList(title, lines) {
  const items = lines.map((line) => el("li", {}, line));
  const collapsedItems = items.splice(MAX_EXPANDED_ITEMS);
  const details =
    collapsedItems.length > 0 &&
    el("details", {}, el("summary", {}, `${formatNumber(collapsedItems.length)} more`), el("ul", {}, collapsedItems));
  return items.length > 0 && el("div", { class: "lines" }, el("h2", {}, title), el("ul", {}, items), details);
}

/** @param {number} count */
export const renderOmittedCount = (count) =>
  count > 0 && el("p", { class: "left-out" }, `${formatNumber(count)} more left out.`);
