// Input sources: drag and drop, the file choosers, the clipboard and the samples.

import { el, getElement, getField, onClick } from "./dom.js";
import { release } from "./release.js";
import { currentRoute } from "./router.js";

/** @import { Input, NamedFile } from "./types" */
/** @typedef {(input: Input | Promise<Input>) => void} InputHandler */

/**
 * @param {NamedFile[]} files
 * @returns {Input}
 */
function createFilesInput(files) {
  return { source: { kind: "files" }, files: files.sort((a, b) => (a.name < b.name ? -1 : 1)) };
}

/**
 * @param {string} text
 * @returns {Input}
 */
export function createPasteInput(text, format = "auto", forcesReport = false) {
  return { source: { kind: "paste", text, format, forcesReport } };
}

/** @param {Iterable<File>} files */
const toNamedFiles = (files) => [...files].map((file) => ({ name: file.webkitRelativePath || file.name, file }));

/**
 * @param {FileSystemEntry} entry
 * @returns {Promise<NamedFile[]>}
 */
async function listFilesRecursively(entry) {
  if (entry.isFile) {
    const fileEntry = /** @type {FileSystemFileEntry} */ (entry);
    const file = await new Promise((resolve, reject) => fileEntry.file(resolve, reject));
    return [{ name: entry.fullPath.slice(1), file }];
  }
  const reader = /** @type {FileSystemDirectoryEntry} */ (entry).createReader();
  const fileLists = [];
  for (;;) {
    /** @type {FileSystemEntry[]} */
    const batch = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
    if (batch.length === 0) return fileLists.flat();
    fileLists.push(...(await Promise.all(batch.map(listFilesRecursively))));
  }
}

/**
 * @param {DataTransfer} dataTransfer
 * @returns {Promise<Input>}
 */
async function readDataTransfer(dataTransfer) {
  // All items are read before the first await, because a DataTransfer is cleared when its event handler returns.
  const items = [...dataTransfer.items].filter((item) => item.kind === "file");
  const fileLists = items.map((item) => {
    const entry = item.webkitGetAsEntry();
    const file = item.getAsFile();
    return entry?.isDirectory ? listFilesRecursively(entry) : toNamedFiles(file ? [file] : []);
  });
  return createFilesInput((await Promise.all(fileLists)).flat());
}

/** @param {EventTarget | null} target */
const isTextField = (target) => target instanceof Element && target.matches("input:not([type=radio]), textarea");

/** @param {InputHandler} onInput */
function listenForFiles(onInput) {
  /** @param {HTMLInputElement} chooser */
  const openSelectedFiles = (chooser) => {
    onInput(createFilesInput(toNamedFiles(chooser.files ?? [])));
    // Otherwise, selecting the same file again after editing it would not fire a change event.
    chooser.value = "";
  };
  const fileChooser = getField("chooser");
  const directoryChooser = el("input", { type: "file", webkitdirectory: true });
  for (const chooser of [fileChooser, directoryChooser]) {
    chooser.addEventListener("change", () => openSelectedFiles(chooser));
  }
  onClick("[data-action=choose]", () => fileChooser.click());
  onClick("[data-action=choose-folder]", () => directoryChooser.click());
  // Files may have been selected or dropped before this module loaded.
  if (fileChooser.files?.length) openSelectedFiles(fileChooser);
  if (window.pendingDroppedFiles?.length) onInput(createFilesInput(toNamedFiles(window.pendingDroppedFiles)));
  window.pendingDroppedFiles = undefined;

  // dragenter and dragleave fire for every nested element, so they are counted.
  let dragDepth = 0;
  /** @param {number} depth */
  const setDragDepth = (depth) => {
    dragDepth = Math.max(depth, 0);
    document.body.classList.toggle("dragging", dragDepth > 0);
  };
  addEventListener("dragenter", ({ dataTransfer }) => {
    if (dataTransfer?.types.includes("Files")) setDragDepth(dragDepth + 1);
  });
  addEventListener("dragleave", () => setDragDepth(dragDepth - 1));
  addEventListener("drop", ({ dataTransfer }) => {
    setDragDepth(0);
    if (dataTransfer?.types.includes("Files")) onInput(readDataTransfer(dataTransfer));
  });
}

/** @param {InputHandler} onInput */
function listenForPastes(onInput) {
  const dialog = /** @type {HTMLDialogElement} */ (getElement("paste-dialog"));
  /** @param {string} text */
  const showDialog = (text) => {
    getField("paste-text").value = text;
    // An explicit format applies to one paste only.
    getField("paste-format").value = "auto";
    dialog.showModal();
  };
  onClick("[data-action=paste]", () => showDialog(""));
  onClick("[data-action=edit-paste]", async () => {
    const source = (await currentRoute.inputState?.input)?.source;
    showDialog(source?.kind === "paste" ? source.text : "");
  });
  dialog.addEventListener("submit", ({ submitter }) => {
    if (submitter?.getAttribute("value") !== "examine") return;
    onInput(createPasteInput(getField("paste-text").value, getField("paste-format").value));
  });
  addEventListener("paste", ({ clipboardData, target }) => {
    if (!clipboardData) return;
    const text = clipboardData.getData("text/plain");
    // Office programs put a picture of the copied text on the clipboard too. A file manager adds the file's name.
    const hasDocuments = [...clipboardData.files].some(({ type }) => !text || !type.startsWith("image/"));
    if (hasDocuments) onInput(readDataTransfer(clipboardData));
    else if (text && !isTextField(target)) onInput(createPasteInput(text));
  });
}

/** @param {InputHandler} onInput */
export function listenForInput(onInput) {
  listenForFiles(onInput);
  listenForPastes(onInput);

  const sampleItems = release.samples.map(({ id, title, garbled }) => {
    const excerpt = el("span", { class: "garbled", "aria-hidden": "true" }, garbled);
    return el("li", {}, el("button", { type: "button", "data-sample": id }, excerpt, title));
  });
  getElement("samples").append(...sampleItems);
  onClick("[data-sample]", ({ dataset }) => onInput({ source: { kind: "sample", id: dataset.sample ?? "" } }));
}
