// Controller of the byte inspector, a virtualized list: only the visible rows are rendered, and the worker decodes
// only a window around them.

import {
  deferUntilVisible,
  formatNumber,
  getElement,
  getField,
  onClick,
  scrollToAndFocus,
  setChildren,
} from "./dom.js";
import { runAction, showToast } from "./status.js";
import { renderEncodingOptions } from "./views/common.js";
import { renderHexRows } from "./views/hex.js";
import { renderStrip } from "./views/strip.js";
import { workerClient } from "./worker-client.js";

/** @import { ByteWindow, OpenedDocument, Span } from "./types" */

const ROW_HEIGHT_PX = 24;
const VISIBLE_ROW_COUNT = 16;
// Browsers limit an element's height. Above this range, scrollTop is mapped to a row proportionally.
const MAX_SCROLL_RANGE_PX = 4_000_000;
const WIDE_LAYOUT_MIN_WIDTH_PX = 800;

const viewport = getElement("hex");
const encodingField = getField("inspector-encoding");

let documentSize = 0;
/** The encoding selected in the report, or "" until the first report of a document. */
let reportEncoding = "";
let bytesPerRow = 16;
/** Fractional, so that small wheel deltas accumulate. */
let topRow = 0;
/** The scrollTop that corresponds to `topRow`, used to ignore the events of programmatic scrolling. */
let lastScrollTop = 0;
/** @type {Span} */
let selection = [0, 0];
/** Whether a one-byte selection expands to its whole character once that is decoded. */
let shouldExpandSelection = false;
/** @type {ByteWindow | undefined} */
let byteWindow;
let isLoading = false;
/** Incremented when `byteWindow` is invalidated, so that a stale response is discarded. */
let windowVersion = 0;
/** @type {HTMLElement | undefined} The element that the "Back" button returns to. */
let returnTarget;

const getRowCount = () => Math.ceil(documentSize / bytesPerRow);
const getMaxTopRow = () => Math.max(getRowCount() - VISIBLE_ROW_COUNT, 0);
const getScrollRange = () => Math.min(getMaxTopRow() * ROW_HEIGHT_PX, MAX_SCROLL_RANGE_PX);

/** @returns {Span} */
function getVisibleSpan() {
  const firstRow = Math.round(topRow);
  return [firstRow * bytesPerRow, Math.min((firstRow + VISIBLE_ROW_COUNT) * bytesPerRow, documentSize)];
}

/** @param {number} offset */
const findCharacterAt = (offset) => byteWindow?.characters.find(({ span }) => span[0] <= offset && offset < span[1]);

function updateLayout() {
  const topOffset = topRow * bytesPerRow;
  bytesPerRow = viewport.clientWidth >= WIDE_LAYOUT_MIN_WIDTH_PX ? 16 : 8;
  const height = Math.min(getRowCount(), VISIBLE_ROW_COUNT) * ROW_HEIGHT_PX;
  viewport.style.height = `${height}px`;
  viewport.style.setProperty("--row-bytes", String(bytesPerRow));
  viewport.style.setProperty("--offset-width", `${String(documentSize).length}ch`);
  getElement("hex-height").style.height = `${height + getScrollRange()}px`;
  scrollToRow(topOffset / bytesPerRow);
}

/** @param {number} row */
function scrollToRow(row) {
  topRow = Math.min(Math.max(row, 0), getMaxTopRow());
  viewport.scrollTop = (topRow / (getMaxTopRow() || 1)) * getScrollRange();
  lastScrollTop = viewport.scrollTop;
  updateRows();
}

/**
 * Load the window around the visible rows, unless a request is pending. Superseding the pending request instead would
 * leave the rows blank during continuous scrolling.
 */
async function loadWindow() {
  if (isLoading) return;
  isLoading = true;
  const [start, end] = getVisibleSpan();
  const margin = 2 * VISIBLE_ROW_COUNT * bytesPerRow;
  const args = { encoding: encodingField.value, start: Math.max(start - margin, 0), end: end + margin };
  const version = windowVersion;
  await runAction(async () => {
    const result = await workerClient.call("decode_window", args).finally(() => {
      isLoading = false;
    });
    if (version === windowVersion) byteWindow = result;
    updateRows();
  });
}

/** Render the visible rows, or request their window if it is not loaded. */
function updateRows() {
  if (!reportEncoding) return;
  const [start, end] = getVisibleSpan();
  if (!byteWindow || start < byteWindow.start || end > byteWindow.start + byteWindow.hex.length / 2) {
    loadWindow();
    return;
  }
  const character = selection[1] > 0 && findCharacterAt(selection[0]);
  if (character && shouldExpandSelection) selection = character.span;
  setChildren(getElement("hex-rows"), renderHexRows(byteWindow, [start, end], bytesPerRow, selection));
  getElement("strip").style.setProperty("--from", String(start / documentSize));
  getElement("strip").style.setProperty("--to", String(end / documentSize));
  if (character) {
    getElement("byte-status").textContent = `Byte ${formatNumber(character.span[0])}: ${character.description}`;
  }
}

function updateInspector() {
  if (!reportEncoding) return;
  updateLayout();
  runAction(async () => {
    const strip = await workerClient.call("build_strip", { encoding: encodingField.value });
    setChildren(getElement("strip"), renderStrip(strip, documentSize));
  });
}

const scheduleUpdate = deferUntilVisible(getElement("bytes-section"), updateInspector);

/** @param {string} encoding */
function setEncoding(encoding) {
  encodingField.value = encoding;
  byteWindow = undefined;
  windowVersion++;
  // updateRows describes the selection again, but only if it is in the decoded window.
  setChildren(getElement("byte-status"), "Click a byte, or move with the arrow keys.");
  scheduleUpdate();
}

/**
 * Select a span, clamped to the document, and scroll it into view.
 * @param {Span} span
 * @param {boolean} [shouldExpand] Whether to expand the selection to a whole character.
 */
function selectSpan([start, end], shouldExpand = false) {
  shouldExpandSelection = shouldExpand;
  const clampedStart = Math.min(Math.max(start, 0), documentSize - 1);
  selection = [clampedStart, Math.min(Math.max(end, clampedStart + 1), documentSize)];
  const row = Math.floor(clampedStart / bytesPerRow);
  const firstRow = Math.round(topRow);
  if (row >= firstRow && row < firstRow + VISIBLE_ROW_COUNT) updateRows();
  else if (row === firstRow - 1) scrollToRow(row);
  else if (row === firstRow + VISIBLE_ROW_COUNT) scrollToRow(firstRow + 1);
  else scrollToRow(row - VISIBLE_ROW_COUNT / 4);
}

/** @param {number} offset */
const selectCharacter = (offset) => selectSpan([offset, offset + 1], true);

export const inspector = {
  /** @param {OpenedDocument} openedDocument */
  reset({ size, encodings }) {
    documentSize = size;
    reportEncoding = "";
    topRow = 0;
    selection = [0, 0];
    returnTarget = undefined;
    getElement("come-back").hidden = true;
    if (!encodingField.firstChild) setChildren(encodingField, renderEncodingOptions(encodings));
    for (const id of ["hex-rows", "strip"]) setChildren(getElement(id));
  },

  /** @param {string} encoding The report's encoding. The inspector's own selection persists until it changes. */
  update(encoding) {
    if (encoding !== reportEncoding) setEncoding(encoding);
    reportEncoding = encoding;
    scheduleUpdate();
  },
};

onClick("[data-span]", (element) => {
  const { span = "", encoding } = element.dataset;
  const [start, end] = span.split(" ").map(Number);
  const isInsideInspector = getElement("bytes-section").contains(element);
  if (!isInsideInspector) setEncoding(encoding ?? reportEncoding);
  updateLayout();
  selectSpan([start, end]);
  if (isInsideInspector) return;
  returnTarget = element;
  getElement("come-back").hidden = false;
  scrollToAndFocus(getElement("bytes-section"));
  viewport.focus({ preventScroll: true });
});

onClick("#come-back", (button) => {
  button.hidden = true;
  returnTarget?.scrollIntoView({ block: "center" });
  returnTarget?.focus();
});

onClick("[data-offset]", ({ dataset }) => selectCharacter(Number(dataset.offset)));

onClick("#next-error", () =>
  runAction(async () => {
    const span = await workerClient.call("find_next_error", { encoding: encodingField.value, start: selection[1] });
    if (span) selectSpan(span);
    else showToast(`Every byte decodes in ${encodingField.value}.`);
  }),
);

getElement("strip").addEventListener("click", ({ target, clientX }) => {
  const chart = target instanceof Element && !target.closest("button") && target.closest(".map");
  if (!chart) return;
  const { left, width } = chart.getBoundingClientRect();
  selectCharacter(Math.floor(((clientX - left) / width) * documentSize));
});

getElement("go-to").addEventListener("submit", (event) => {
  event.preventDefault();
  const offset = Number(getField("offset").value.replaceAll(",", "")) || 0;
  if (offset < documentSize) return selectCharacter(offset);
  selection = [0, 0];
  updateRows();
  const lastOffset = formatNumber(documentSize - 1);
  getElement("byte-status").textContent = `That is past the end of the file. Its last byte is ${lastOffset}.`;
});

encodingField.addEventListener("change", () => setEncoding(encodingField.value));

viewport.addEventListener("scroll", () => {
  if (viewport.scrollTop === lastScrollTop) return;
  lastScrollTop = viewport.scrollTop;
  topRow = Math.min(lastScrollTop / (getScrollRange() || 1), 1) * getMaxTopRow();
  updateRows();
});

viewport.addEventListener(
  "wheel",
  (event) => {
    // With a capped scroll range one pixel spans many rows, so native wheel scrolling would skip rows.
    if (getScrollRange() < MAX_SCROLL_RANGE_PX || event.ctrlKey) return;
    event.preventDefault();
    const rowDelta = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? event.deltaY / ROW_HEIGHT_PX : event.deltaY;
    scrollToRow(topRow + rowDelta);
  },
  { passive: false },
);

viewport.addEventListener("keydown", (event) => {
  // Navigation is relative to the character in the status line, which is the first one of the selection.
  const [start, end] = (selection[1] > 0 && findCharacterAt(selection[0])?.span) || selection;
  const bytesPerPage = VISIBLE_ROW_COUNT * bytesPerRow;
  /** @type {Record<string, number>} */
  const offsetByKey = {
    ArrowLeft: start - 1,
    ArrowRight: end,
    ArrowUp: start - bytesPerRow,
    ArrowDown: start + bytesPerRow,
    PageUp: start - bytesPerPage,
    PageDown: start + bytesPerPage,
    Home: 0,
    End: documentSize - 1,
  };
  if (!(event.key in offsetByKey) || event.altKey) return;
  event.preventDefault();
  selectCharacter(offsetByKey[event.key]);
});

addEventListener("resize", scheduleUpdate);
