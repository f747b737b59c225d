// Application status: the state and screen attributes, the progress bar, errors and toasts.

import { getElement, setChildren } from "./dom.js";
import { InputError, SupersededError, WorkerCrashError } from "./worker-client.js";

const MIN_TOAST_DURATION_MS = 4000;
const TOAST_MS_PER_CHARACTER = 70;
// Most operations finish within this delay, and the progress bar would only flicker for them.
const ACTIVITY_DELAY_MS = 250;
let toastTimer = 0;
let activityTimer = 0;
let isOutdated = false;

/** @param {"loading" | "ready" | "working" | "done" | "error"} state */
export function setState(state) {
  document.body.dataset.state = state;
  if (state !== "error") getElement("problem").hidden = true;
  if (state !== "loading" && state !== "working") hideActivity();
}

/** @param {"start" | "collection" | "report"} screen */
export function setScreen(screen) {
  document.body.dataset.screen = screen;
  isOutdated = false;
  document.body.classList.remove("outdated");
}

/**
 * Show the progress bar after ACTIVITY_DELAY_MS.
 * @param {string} text
 * @param {number | null} [fraction] Omitted or null for indeterminate progress.
 */
export function showActivity(text, fraction) {
  activityTimer ||= setTimeout(() => {
    getElement("activity").hidden = false;
    document.body.classList.toggle("outdated", isOutdated);
  }, ACTIVITY_DELAY_MS);
  if (getElement("activity-text").textContent !== text) getElement("activity-text").textContent = text;
  if (typeof fraction !== "number") getElement("activity-progress").removeAttribute("value");
  else getElement("activity-progress").setAttribute("value", String(fraction));
}

export function hideActivity() {
  clearTimeout(activityTimer);
  activityTimer = 0;
  getElement("activity").hidden = true;
}

/** Mark the screen as belonging to the previous input, until the next call of setScreen. */
export function markOutdated() {
  isOutdated = true;
  if (!getElement("activity").hidden) document.body.classList.add("outdated");
}

/**
 * Return the user-facing message for `error`. An unexpected error is also logged to the console.
 * @param {unknown} error
 */
export function formatError(error) {
  if (error instanceof InputError || error instanceof WorkerCrashError) return error.message;
  console.error(error);
  return `Internal error in the web app: ${error instanceof Error ? error.message : error}`;
}

/**
 * @param {unknown} error
 * @param {() => unknown} [onRetry] The handler of the "Try again" button, which is hidden without one.
 */
export function showError(error, onRetry) {
  setState("error");
  getElement("problem").hidden = false;
  getElement("problem-text").textContent = formatError(error);
  setChildren(getElement("problem-command"));
  getElement("retry").hidden = !onRetry;
  getElement("retry").onclick = onRetry ?? null;
  scrollTo(0, 0);
}

/** @param {string} text */
export function showToast(text) {
  getElement("toast").textContent = text;
  clearTimeout(toastTimer);
  const durationMs = Math.max(MIN_TOAST_DURATION_MS, TOAST_MS_PER_CHARACTER * text.length);
  toastTimer = setTimeout(() => getElement("toast").replaceChildren(), durationMs);
}

/**
 * Run `action`, and pass any error other than a SupersededError to `onError`.
 * @param {() => Promise<unknown>} action
 * @param {(error: unknown) => void} onError
 */
export async function runAction(action, onError = (error) => showToast(formatError(error))) {
  try {
    await action();
  } catch (error) {
    if (!(error instanceof SupersededError)) onError(error);
  }
}
