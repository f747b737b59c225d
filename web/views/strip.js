// The overview strip: a minimap of the non-ASCII bytes, decode errors and declarations in the whole document.

import { el, formatNumber, setAttributes } from "../dom.js";
import { getSpanAttributes } from "./common.js";

/** @import { StripView } from "../types" */

const SVG_NAMESPACE = "http://www.w3.org/2000/svg";

/**
 * @param {number[]} heights Each from 0 to 1.
 * @param {string} className
 */
function renderBars(heights, className) {
  const pathCommands = heights.map((height, index) => (height ? `M${index} 1h1v${-height}h-1z` : ""));
  const path = document.createElementNS(SVG_NAMESPACE, "path");
  setAttributes(path, { class: className, d: pathCommands.join("") });
  return path;
}

/**
 * @param {string} className
 * @param {Node | string} label
 */
const renderLegendItem = (className, label) => el("li", {}, el("span", { class: `key ${className}` }), label);

/**
 * @param {StripView} strip
 * @param {number} documentSize
 */
export function renderStrip({ nonAscii, errors, declarations, prescanEnd }, documentSize) {
  const chart = document.createElementNS(SVG_NAMESPACE, "svg");
  setAttributes(chart, { viewBox: `0 0 ${nonAscii.length} 1`, preserveAspectRatio: "none", "aria-hidden": "true" });
  chart.append(renderBars(nonAscii, "non-ascii"), renderBars(errors, "undecodable"));
  /** @type {(className: string, offset: number) => HTMLElement} */
  const renderMarker = (className, offset) =>
    el("span", { class: className, style: `left: ${(100 * offset) / documentSize}%` });
  const declarationMarkers = declarations.map(({ span }) => renderMarker("declaration", span[0]));
  const prescanMarker = documentSize > prescanEnd && renderMarker("prescan", prescanEnd);
  return [
    el("div", { class: "map" }, chart, prescanMarker, declarationMarkers, el("span", { class: "thumb" })),
    el(
      "ul",
      { class: "legend" },
      renderLegendItem("non-ascii", "Non-ASCII"),
      renderLegendItem("undecodable", "Undecodable"),
      prescanMarker && renderLegendItem("prescan", `First ${formatNumber(prescanEnd)} bytes`),
      declarations.map(({ span, title }) =>
        renderLegendItem("declaration", el("button", { ...getSpanAttributes(span), class: "link" }, title)),
      ),
    ),
  ];
}
