// Lays out a preview in a hidden frame, to learn what only a layout can tell: its size, and whether its text is visible.

import { el } from "./dom.js";

const MAX_CHECKED_TEXT_NODES = 2000;
// On a scale from 0 to 255. Below this difference from its background, text cannot be read.
const MIN_LUMA_DIFFERENCE = 32;
const WHITE_LUMA = 255;
const MIN_OPAQUE_ALPHA = 0.5;

// The closed shadow root isolates the measurement frames from the app's styles and selectors.
const measurementHost = document.body.appendChild(el("div", { "aria-hidden": "true" }));
const measurementRoot = measurementHost.attachShadow({ mode: "closed" });

/**
 * Return the luma of a computed `color`, undefined if it is mostly transparent, or NaN if it is not in sRGB.
 * @param {string} color
 */
function parseLuma(color) {
  if (!color.startsWith("rgb")) return Number.NaN;
  const [red, green, blue, alpha = 1] = (color.match(/[\d.]+/g) ?? []).map(Number);
  return alpha < MIN_OPAQUE_ALPHA ? undefined : 0.299 * red + 0.587 * green + 0.114 * blue;
}

/**
 * Return the luma of what is painted behind `element`, or NaN if that is a background image.
 * @param {Element} element
 */
function getBackgroundLuma(element) {
  for (let /** @type {Element | null} */ ancestor = element; ancestor; ancestor = ancestor.parentElement) {
    const { backgroundColor, backgroundImage } = getComputedStyle(ancestor);
    const luma = backgroundImage === "none" ? parseLuma(backgroundColor) : Number.NaN;
    if (luma !== undefined) return luma;
  }
  return WHITE_LUMA;
}

/**
 * Return whether any text has nearly the color of its background, as it does if the page put it over an <img>.
 * @param {Document} frameDocument
 */
function detectInvisibleText(frameDocument) {
  const walker = frameDocument.createTreeWalker(frameDocument, NodeFilter.SHOW_TEXT);
  for (let checkedCount = 0; checkedCount < MAX_CHECKED_TEXT_NODES && walker.nextNode(); ) {
    const { parentElement, textContent } = walker.currentNode;
    if (!parentElement || !textContent?.trim() || parentElement.closest("style, svg")) continue;
    checkedCount++;
    const luma = parseLuma(getComputedStyle(parentElement).color);
    if (luma !== undefined && Math.abs(luma - getBackgroundLuma(parentElement)) < MIN_LUMA_DIFFERENCE) return true;
  }
  return false;
}

/**
 * Lay out `srcdoc` at `width` pixels. Return CSS declarations for its size, and whether some of its text is invisible.
 *
 * The content of a fully sandboxed iframe cannot be measured, so this uses a hidden same-origin one, in which scripts
 * are disabled too.
 * @param {string} srcdoc
 * @param {number} width
 */
export async function measureContent(srcdoc, width) {
  const style = `position: fixed; visibility: hidden; border: 0; width: ${width}px; height: 1px`;
  const frame = el("iframe", { sandbox: "allow-same-origin", scrolling: "no", style, srcdoc });
  await new Promise((resolve) => measurementRoot.appendChild(frame).addEventListener("load", resolve));
  const { scrollWidth = width, scrollHeight = 0 } = frame.contentDocument?.documentElement ?? {};
  const hasInvisibleText = Boolean(frame.contentDocument && detectInvisibleText(frame.contentDocument));
  frame.remove();
  return { style: `width: ${scrollWidth}px; height: ${scrollHeight}px`, hasInvisibleText };
}
