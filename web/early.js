// A classic script: it runs before the modules load, and also if they fail to load.

{
  const FILE_URL_MESSAGE =
    "This page cannot run from disk, because browsers do not let a file: page load its scripts. " +
    "Run “python3 build.py serve” and open the address it prints, or put the dist folder on any web server.";
  const SCRIPT_ERROR_MESSAGE =
    "The page’s scripts did not load. Check the connection and reload. " +
    "If this is a checkout of the source, run “python3 build.py serve” instead.";

  /** @param {string} message */
  const showFatalError = (message) => {
    const messageElement = document.getElementById("problem-text");
    if (!messageElement?.parentElement) return;
    messageElement.textContent = message;
    messageElement.parentElement.hidden = false;
    document.body.dataset.state = "error";
  };

  if (location.protocol === "file:") {
    addEventListener("DOMContentLoaded", () => showFatalError(FILE_URL_MESSAGE));
  } else {
    addEventListener(
      "error",
      ({ target }) => target instanceof HTMLScriptElement && showFatalError(SCRIPT_ERROR_MESSAGE),
      true,
    );
    // The worker is the slowest part to load, so it starts first. Its events are buffered for worker-client.js.
    const url = new URL("worker/worker.js", /** @type {HTMLScriptElement} */ (document.currentScript).src);
    const worker = new Worker(url, { type: "module" });
    /** @type {Event[]} */
    const bufferedEvents = [];
    worker.onmessage = worker.onerror = (/** @type {Event} */ event) => bufferedEvents.push(event);
    window.prestartedWorker = { worker, bufferedEvents };
  }

  window.pendingDroppedFiles = [];
  // The default action navigates to the dropped document and runs its scripts, so it is prevented even if the app
  // fails to load. Some file managers supply only a URL, so the one exception is text dropped into an editable field.
  for (const type of ["dragover", "drop"]) {
    addEventListener(type, (event) => {
      const { dataTransfer, target } = /** @type {DragEvent} */ (event);
      const isEditable = target instanceof Element && target.matches(":read-write");
      if (isEditable && !dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      if (type === "drop" && window.pendingDroppedFiles) window.pendingDroppedFiles = [...(dataTransfer?.files ?? [])];
    });
  }
}
