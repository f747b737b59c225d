// The web app's side of the bookmarklet: the link that installs it, and the receiver of the page that it fetched.

import { buildBookmarkletUrl } from "./bookmarklet.js";
import { getElement } from "./dom.js";
import { showToast } from "./status.js";

/** @import { Input } from "./types" */

export const LIVE_PAGE_PREFIX = "#page?";
const OPENER_TIMEOUT_MS = 10_000;

export function setUpBookmarkletLink() {
  const link = getElement("bookmarklet");
  link.setAttribute("href", buildBookmarkletUrl(location.origin + location.pathname));
  link.addEventListener("click", (event) => {
    event.preventDefault();
    showToast("Drag this link to your bookmarks bar, or bookmark it with a right click. Then use it on another page.");
  });
}

/**
 * Ask the tab that opened this one for the body of `url`. Return undefined if it does not respond.
 * @param {string} url
 * @returns {Promise<ArrayBuffer | undefined>}
 */
function requestBodyFromOpener(url) {
  const { opener } = window;
  window.opener = null;
  return new Promise((resolve) => {
    if (!opener) return resolve(undefined);
    const pageOrigin = new URL(url).origin;
    addEventListener("message", ({ source, origin, data }) => {
      if (source === opener && origin === pageOrigin && data instanceof ArrayBuffer) resolve(data);
    });
    opener.postMessage("encodingmatrix ready", pageOrigin);
    setTimeout(resolve, OPENER_TIMEOUT_MS);
  });
}

/** @param {string} base64Url */
const decodeBase64Url = async (base64Url) =>
  Uint8Array.from(atob(base64Url.replaceAll("-", "+").replaceAll("_", "/")), (character) => character.charCodeAt(0));

/**
 * Return the input for the `fragment` that the bookmarklet opened.
 * @param {string} fragment
 * @returns {Promise<Input>}
 */
export async function receiveLivePage(fragment) {
  const parameters = new URLSearchParams(fragment.slice(LIVE_PAGE_PREFIX.length));
  const { url = "", type = "", status = "200", failure = "", body } = Object.fromEntries(parameters);
  const source = /** @type {const} */ ({ kind: "live-page", url, contentType: type, status, failure });
  if (failure) return { source };
  // A malformed URL or body counts as no response.
  const data = await (body ? decodeBase64Url(body) : requestBodyFromOpener(url)).catch(() => {});
  if (!data) return { source: { ...source, failure: "no-response" } };
  return { source, files: [{ name: url, file: new File([data], "body.gz") }] };
}
