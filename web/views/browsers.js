// Firefox, Chromium and WebKit side by side, for a document on which they can differ.

import { el } from "../dom.js";
import { renderStyledText } from "./common.js";

/** @import { BrowserView } from "../types" */
/** @import { Attributes } from "../dom.js" */

/** @type {Record<string, string>} */
const PRODUCTS_BY_ENGINE = { Chromium: "Chrome, Edge", WebKit: "Safari" };

/** @param {BrowserView} browser */
function renderBrowser({ name, encoding, isGarbled, isPredicted, caption, sample }) {
  const badgeText = `${isPredicted ? "Probably " : ""}${isGarbled ? "garbled" : "right"}`;
  return el(
    "div",
    // data-encoding is reserved for the result of the browser's own detector.
    { class: "side", "data-browser": name.toLowerCase(), "data-encoding": !isPredicted && encoding },
    el("h3", {}, name, name in PRODUCTS_BY_ENGINE && ` (${PRODUCTS_BY_ENGINE[name]})`),
    el(
      "p",
      { class: "encoding" },
      encoding ?? "…",
      " ",
      encoding && el("span", { class: `badge ${isGarbled ? "error" : "ok"}` }, badgeText),
    ),
    sample && el("p", { class: "sample" }, renderStyledText(sample)),
    el("p", { class: "muted" }, caption),
  );
}

/**
 * @param {BrowserView[]} browsers
 * @param {Attributes} attributes
 */
export const renderBrowsers = (browsers, attributes) =>
  browsers.length > 0 && el("div", { class: "sides browsers", ...attributes }, browsers.map(renderBrowser));
