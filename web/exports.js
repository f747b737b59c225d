// Output actions: the clipboard, downloads and share links.

import { crossCheck } from "./cross-check.js";
import { el, getElement, onClick, setChildren } from "./dom.js";
import { formatError, runAction, showToast } from "./status.js";
import { copyPayloads, renderCopyButton } from "./views/common.js";
import { workerClient } from "./worker-client.js";

/** @import { LinksView, LinkView } from "./types" */

const REVOKE_DELAY_MS = 60_000;
const COPIED_LABEL_DURATION_MS = 1500;
// An input with a longer value is slow to render, and too long to select manually.
const MAX_DISPLAYED_URL_LENGTH = 20_000;

/**
 * @param {string} fileName
 * @param {Blob[]} blobs
 */
export function saveFile(fileName, blobs) {
  // Never text/html: if the blob: URL were opened, the user's document would run scripts in our origin.
  const href = URL.createObjectURL(new Blob(blobs, { type: "application/octet-stream" }));
  el("a", { href, download: fileName }).click();
  setTimeout(() => URL.revokeObjectURL(href), REVOKE_DELAY_MS);
}

/**
 * Write `text` to the clipboard, and return whether that succeeded.
 * @param {string} text
 */
async function copyToClipboard(text) {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    return false;
  }
}

/** @param {HTMLElement[]} children */
function showShareDialog(...children) {
  setChildren(getElement("links"), children);
  /** @type {HTMLDialogElement} */ (getElement("link-dialog")).showModal();
}

/** @param {LinkView} link */
function renderLink({ url, title, description }) {
  const isTruncated = url.length > MAX_DISPLAYED_URL_LENGTH;
  const value = isTruncated ? `${url.slice(0, 40)}… (too long to show)` : url;
  const field = el("input", { readonly: true, disabled: isTruncated, value, "aria-label": title });
  const toolbar = el("div", { class: "toolbar" }, field, renderCopyButton(url, title.toLowerCase()));
  return el("div", { class: "share" }, el("h3", {}, title), el("p", {}, description), toolbar);
}

onClick(".copy", async (button) => {
  const { text = "", label = "" } = copyPayloads.get(button) ?? {};
  const isCopied = await copyToClipboard(text);
  if (!isCopied) return showToast("The browser refused the clipboard. Select the text and copy it.");
  showToast(`Copied: ${label}.`);
  button.textContent = "Copied";
  setTimeout(() => setChildren(button, "Copy"), COPIED_LABEL_DURATION_MS);
});

onClick("#copy-markdown", () =>
  runAction(async () => {
    await crossCheck.prepareExport();
    const markdown = await workerClient.call("render_markdown", {});
    if (await copyToClipboard(markdown)) return showToast("Copied the report.");
    // Some browsers allow clipboard writes only during user activation, which has expired by now.
    const field = el("textarea", { readonly: true, rows: 10, "aria-label": "The report as Markdown" }, markdown);
    showShareDialog(field, el("div", { class: "actions" }, renderCopyButton(markdown, "the report")));
  }),
);

onClick("#download-json", () =>
  runAction(async () => {
    const { name, note, blob } = await workerClient.call("download_json", {});
    saveFile(name, [blob ?? new Blob()]);
    showToast(note);
  }),
);

/**
 * Open the share dialog with the result of `createLinks`, and copy the first link to the clipboard.
 * @param {(baseUrl: string) => Promise<LinksView>} createLinks
 */
export function shareLinks(createLinks) {
  const container = getElement("links");
  showShareDialog(el("p", { class: "muted" }, "Making the link…"));
  const showLinks = async () => {
    const { links, note } = await createLinks(location.href.split("#")[0]);
    const isCopied = links.length > 0 && (await copyToClipboard(links[0].url));
    const confirmation =
      isCopied && el("p", { class: "copied", role: "status" }, `Copied the ${links[0].title.toLowerCase()}.`);
    setChildren(container, confirmation, links.map(renderLink), note && el("p", { class: "muted" }, note));
  };
  runAction(showLinks, (error) => setChildren(container, el("p", { role: "alert" }, formatError(error))));
}

onClick("#copy-link", () => shareLinks((baseUrl) => workerClient.call("create_links", { base_url: baseUrl })));
