// Helpers for scrollable elements.

import { el } from "./dom.js";

// One click scrolls by this fraction of the visible width, which allows for a sticky first column.
const SCROLL_STEP_FRACTION = 0.5;

/**
 * Wrap `scroller` with a button that is visible while content is clipped on the right. Many systems hide scrollbars.
 * @param {HTMLElement} scroller
 */
export function addScrollButton(scroller) {
  const button = el("button", { type: "button", tabindex: -1 }, "Scroll →");
  const overlay = el("div", { class: "scroll-more", hidden: true }, button);
  const updateOverlay = () => {
    overlay.hidden = scroller.scrollLeft + scroller.clientWidth >= scroller.scrollWidth - 1;
  };
  button.addEventListener("click", () =>
    scroller.scrollBy({ left: SCROLL_STEP_FRACTION * scroller.clientWidth, behavior: "smooth" }),
  );
  scroller.addEventListener("scroll", updateOverlay);
  const observer = new ResizeObserver(updateOverlay);
  for (const element of [scroller, ...scroller.children]) observer.observe(element);
  return el("div", { class: "scroll-frame" }, scroller, overlay);
}

/**
 * Keep `elements` scrolled to the same fraction of their content, whose sizes may differ.
 * @param {Element[]} elements
 */
export function linkScrolling(elements) {
  /** @type {Map<Element, string>} The position that each element was moved to, whose scroll event must be ignored. */
  const assignedPositions = new Map();
  /** @param {Element} element */
  const getPosition = (element) => `${element.scrollLeft} ${element.scrollTop}`;
  for (const source of elements) {
    source.addEventListener("scroll", () => {
      if (assignedPositions.get(source) === getPosition(source)) return;
      assignedPositions.delete(source);
      const leftFraction = source.scrollLeft / (source.scrollWidth - source.clientWidth || 1);
      const topFraction = source.scrollTop / (source.scrollHeight - source.clientHeight || 1);
      for (const target of elements.filter((element) => element !== source)) {
        target.scrollLeft = leftFraction * (target.scrollWidth - target.clientWidth);
        target.scrollTop = topFraction * (target.scrollHeight - target.clientHeight);
        assignedPositions.set(target, getPosition(target));
      }
    });
  }
}
