// The bookmarklet. Its function is serialized into a javascript: URL and runs on other sites, so it must not refer to
// anything outside itself. Saved copies are never updated, so live-page.js must keep accepting what it sends.

/**
 * Fetch the current page again, and open the web app at `appUrl` on its bytes, Content-Type and URL.
 * @param {string} appUrl
 */
async function diagnosePage(appUrl) {
  const MAX_BODY_BYTES = 64 * 1024 * 1024;
  const MAX_FRAGMENT_BYTES = 700_000;
  const TIMEOUT_MS = 60_000;
  const pageUrl = location.origin === "null" ? location.href : location.origin + location.pathname + location.search;

  /**
   * @param {Document} owner
   * @param {string} tag
   * @param {object} properties
   */
  const appendElement = (owner, tag, properties) =>
    owner.documentElement.appendChild(
      Object.assign(owner.createElementNS("http://www.w3.org/1999/xhtml", tag), properties),
    );

  // The tab opens first, while the click still counts as user activation.
  const tab = window.open();
  if (!tab) {
    const textContent =
      "encodingmatrix cannot open its tab: this site's policy or a pop-up blocker prevents it. " +
      `Save the page with this command, then drop page.http on ${appUrl}\n\n` +
      `curl -i '${pageUrl.replaceAll("'", "%27")}' -g -L -o page.http\n\nPress Escape to close this.`;
    const dialog = /** @type {HTMLDialogElement} */ (appendElement(document, "dialog", { textContent }));
    dialog.style.whiteSpace = "pre-wrap";
    return dialog.showModal();
  }

  const parameters = new URLSearchParams();
  parameters.set("url", pageUrl);
  let size = 0;
  try {
    // "same-origin" also rejects a redirect to another server before it is followed.
    const response = await fetch(pageUrl, {
      mode: "same-origin",
      cache: "no-store",
      headers: { Accept: `${document.contentType},*/*;q=0.8` },
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    const limiter = new TransformStream({
      transform(chunk, controller) {
        size += chunk.length;
        if (size > MAX_BODY_BYTES) throw new RangeError();
        controller.enqueue(chunk);
      },
    });
    const stream = (response.body ?? new Blob().stream()).pipeThrough(limiter);
    const body = await new Response(stream.pipeThrough(new CompressionStream("gzip"))).arrayBuffer();
    parameters.set("url", response.url || pageUrl);
    parameters.set("type", response.headers.get("content-type") ?? "");
    parameters.set("status", String(response.status));

    // This opener policy disconnects the two tabs, which leaves only the fragment to carry the body.
    if (!/^same-origin(?!-)/.test(response.headers.get("cross-origin-opener-policy") ?? "")) {
      window.addEventListener("message", function sendBody({ source, origin }) {
        if (source !== tab || origin !== new URL(appUrl).origin) return;
        window.removeEventListener("message", sendBody);
        tab.postMessage(body, origin);
      });
    } else if (body.byteLength > MAX_FRAGMENT_BYTES) {
      parameters.set("failure", "too-large");
    } else {
      let binary = "";
      for (const byte of new Uint8Array(body)) binary += String.fromCharCode(byte);
      parameters.set("body", btoa(binary).replaceAll("+", "-").replaceAll("/", "_"));
    }
  } catch {
    parameters.set("failure", size > MAX_BODY_BYTES ? "too-large" : "blocked");
  }
  // Unlike an assignment to `location`, a link can omit the Referer header, which would tell our host the page's URL.
  const link = appendElement(tab.document, "a", {
    href: `${appUrl}#page?${parameters}`,
    referrerPolicy: "no-referrer",
  });
  link.click();
}

/** @param {string} appUrl */
export const buildBookmarkletUrl = (appUrl) =>
  `javascript:${encodeURIComponent(`void (${diagnosePage})(${JSON.stringify(appUrl)})`)}`;
