// DOM helpers. Strings are always inserted as text nodes, never parsed as markup.

/** @typedef {Node | string | false | null | undefined} Child */
/** @typedef {Record<string, string | number | boolean | null | undefined>} Attributes */

const TASK_BUDGET_MS = 18;
let taskStartTime = 0;

/**
 * Create an element. Falsy children are skipped.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {(Child | Child[])[]} children
 */
export function el(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  setAttributes(element, attributes);
  element.append(...flattenChildren(children));
  return element;
}

/**
 * Set `attributes` on `element`. `true` sets a boolean attribute; `false`, `null` and `undefined` are skipped.
 * @param {Element} element
 * @param {Attributes} attributes
 */
export function setAttributes(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value === false || value === null || value === undefined) continue;
    element.setAttribute(name, value === true ? "" : String(value));
  }
}

/** @param {(Child | Child[])[]} children */
const flattenChildren = (children) => /** @type {(Node | string)[]} */ (children.flat().filter(Boolean));

/** @param {string} id */
export const getElement = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {string} id */
export const getField = (id) => /** @type {HTMLInputElement} */ (getElement(id));

/**
 * Replace the children of `container`, and restore focus to the new element with the same data-key.
 * @param {HTMLElement} container
 * @param {(Child | Child[])[]} children
 */
export function setChildren(container, ...children) {
  const focused = document.activeElement;
  const focusKey = focused instanceof HTMLElement && container.contains(focused) && focused.dataset.key;
  container.replaceChildren(...flattenChildren(children));
  const replacement = focusKey && container.querySelector(`[data-key="${CSS.escape(focusKey)}"]`);
  if (replacement instanceof HTMLElement) replacement.focus({ preventScroll: true });
}

/**
 * Add a delegated click listener for all current and future elements that match `selector`.
 * @param {string} selector
 * @param {(element: HTMLElement) => unknown} handler
 */
export function onClick(selector, handler) {
  document.addEventListener("click", ({ target }) => {
    const element = target instanceof Element && target.closest(selector);
    if (element instanceof HTMLElement) handler(element);
  });
}

/** Force a layout, then yield to the event loop if the current task has exceeded TASK_BUDGET_MS. */
export async function yieldIfOverBudget() {
  document.body.getBoundingClientRect();
  if (performance.now() - taskStartTime < TASK_BUDGET_MS) return;
  const { port1, port2 } = new MessageChannel();
  await new Promise((resolve) => {
    port1.onmessage = resolve;
    port2.postMessage(null);
  });
  port1.close();
  taskStartTime = performance.now();
}

/**
 * Return a function that schedules one call of `callback` for when `element` is in or near the viewport.
 * @param {HTMLElement} element
 * @param {() => unknown} callback
 */
export function deferUntilVisible(element, callback) {
  const observer = new IntersectionObserver(
    (entries) => {
      if (!entries.at(-1)?.isIntersecting) return;
      observer.disconnect();
      callback();
    },
    { rootMargin: "200px" },
  );
  return () => observer.observe(element);
}

/**
 * Run `update`, then scroll so that the anchor element keeps its position in the viewport.
 * @param {string} anchorSelector A selector rather than an element, because `update` may replace the element.
 * @param {() => unknown} update
 */
export function preserveScrollAnchor(anchorSelector, update) {
  const getAnchorTop = () => document.querySelector(anchorSelector)?.getClientRects()[0]?.top;
  const oldTop = getAnchorTop();
  update();
  const newTop = getAnchorTop();
  if (oldTop !== undefined && newTop !== undefined) scrollBy(0, newTop - oldTop);
}

/** @param {HTMLElement} element */
export function scrollToAndFocus(element) {
  element.scrollIntoView({ block: "start" });
  element.focus({ preventScroll: true });
}

/**
 * Format an integer with commas as thousands separators.
 * @param {number} number
 */
export const formatNumber = (number) => String(number).replace(/\B(?=(\d{3})+$)/g, ",");

/**
 * @param {number} count
 * @param {string} noun The singular form.
 */
export const formatCount = (count, noun) => `${formatNumber(count)} ${noun}${count === 1 ? "" : "s"}`;
