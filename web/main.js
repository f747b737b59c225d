// Entry point: starts the worker, and shows the screen for each route.

import { loadTable, showTable } from "./collection.js";
import { getElement, onClick, scrollToAndFocus, setChildren } from "./dom.js";
import { listenForInput } from "./input.js";
import { setUpBookmarkletLink } from "./live-page.js";
import { registerServiceWorker } from "./offline.js";
import { closeReport, showDocument } from "./report.js";
import { createRoute, currentRoute, navigate, startRouter } from "./router.js";
import { hideActivity, markOutdated, runAction, setScreen, setState, showActivity, showError } from "./status.js";
import { textBox } from "./text-box.js";
import { renderSnippets } from "./views/snippets.js";
import { InputError, workerClient } from "./worker-client.js";

/** @import { FailedFetch, InputState, Route } from "./types" */

// The offline cache is several megabytes, so it is filled after the first report or this delay, whichever is first.
const SERVICE_WORKER_DELAY_MS = 4000;
// The fraction of the progress bar for the download. The remainder is for starting Python.
const DOWNLOAD_PROGRESS_FRACTION = 0.85;
const START_SCREEN_TITLE = document.title;

/** @type {InputState | undefined} The input whose collection is open in the worker. */
let openCollection;

function showStartScreen() {
  closeReport();
  setScreen("start");
  document.title = START_SCREEN_TITLE;
}

/** @param {FailedFetch} failedFetch */
function showFailedFetch({ message, command }) {
  showStartScreen();
  showError(new InputError(message));
  if (command) setChildren(getElement("problem-command"), renderSnippets([{ label: "Command", text: command }]));
}

/**
 * Open the input of `route` in the worker, if necessary, and show its screen. Abort if the route changes meanwhile.
 * @param {Route} route
 */
async function loadRoute(route) {
  const { inputState, rowIndex } = route;
  if (!inputState) {
    showStartScreen();
    scrollTo(0, route.scrollY ?? 0);
    setState(workerClient.isReady ? "ready" : "loading");
    workerClient.start();
    return textBox.update();
  }
  if (inputState !== openCollection) {
    const { source, files = [] } = await inputState.input;
    if (route !== currentRoute) return;
    const opened = await workerClient.call("open_source", { source, locale: navigator.language }, { files });
    if (opened.kind === "document") return showDocument(opened, route);
    if (opened.kind === "failed-fetch") return showFailedFetch(opened);
    if (opened.kind === "text") {
      showStartScreen();
      await textBox.setText(opened.text);
      return route === currentRoute && setState("done");
    }
    openCollection = inputState;
    const tablePromise = loadTable(opened, inputState);
    if (rowIndex !== undefined) await tablePromise;
    if (route !== currentRoute) return;
  }
  if (rowIndex === undefined) {
    closeReport();
    return showTable(route);
  }
  const openedDocument = await workerClient.call("open_row", { index: rowIndex });
  if (route === currentRoute) await showDocument(openedDocument, route);
}

/**
 * Cancel the requests of the previous input, load `route`, and show any error.
 * @param {Route} route
 */
async function showRoute(route) {
  if (!openCollection || route.inputState !== openCollection) {
    openCollection = undefined;
    workerClient.cancelAll();
  }
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  markOutdated();
  setState("working");
  if (workerClient.isReady) showActivity("Examining…");
  await runAction(
    () => loadRoute(route),
    (error) => {
      if (openCollection) showTable(route);
      else showStartScreen();
      showError(error);
    },
  );
  if (document.body.dataset.state === "done") registerServiceWorker();
}

workerClient.addEventListener("progress", (event) => {
  const fraction = /** @type {CustomEvent<number>} */ (event).detail;
  const suffix = document.body.dataset.state === "working" ? " Your file is waiting." : "";
  showActivity(`${fraction < 1 ? "Loading" : "Starting"} Python…${suffix}`, fraction * DOWNLOAD_PROGRESS_FRACTION);
});

workerClient.addEventListener("ready", () => {
  const { state } = document.body.dataset;
  if (state === "loading") setState("ready");
  else if (state === "working") showActivity("Examining…");
  else hideActivity();
  setTimeout(registerServiceWorker, SERVICE_WORKER_DELAY_MS);
});

workerClient.addEventListener("crash", (event) => {
  openCollection = undefined;
  currentRoute.scrollY = scrollY;
  showStartScreen();
  showError(/** @type {CustomEvent} */ (event).detail, () => showRoute(currentRoute));
});

onClick("#home", () => (currentRoute.inputState ? navigate({}) : showRoute(currentRoute)));

onClick("[data-jump]", ({ dataset }) => scrollToAndFocus(getElement(dataset.jump ?? "")));

for (const button of document.querySelectorAll("[data-jump]")) {
  // The current section is the one that intersects a horizontal line at 33% of the viewport's height.
  const observer = new IntersectionObserver(
    (entries) => button.setAttribute("aria-current", String(entries.at(-1)?.isIntersecting)),
    { rootMargin: "-33% 0px -67% 0px" },
  );
  observer.observe(getElement(button.getAttribute("data-jump") ?? ""));
}

workerClient.start();
setUpBookmarkletLink();
startRouter(showRoute);
listenForInput((input) => navigate(createRoute(input)));
