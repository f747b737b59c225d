// Controller of the previews: the user's document rendered in one encoding, or in two side by side.
//
// Three independent layers keep the document inert: the Python sanitizer emits only allowlisted tags, the iframe has an
// empty sandbox attribute, and the iframe's own content security policy blocks all requests.

import { deferUntilVisible, el, getElement, getField, setChildren } from "./dom.js";
import { measureContent } from "./preview-layout.js";
import { linkScrolling } from "./scrolling.js";
import { formatError, runAction } from "./status.js";
import { renderEncodingOptions } from "./views/common.js";
import { workerClient } from "./worker-client.js";

/** @import { BrowserView, DiagnosisView, OpenedDocument } from "./types" */

// The pseudo-encoding that selects the repaired file. It must match web_api/document.py.
const REPAIRED = "repaired";
const RESIZE_DEBOUNCE_MS = 200;
const PLAIN_COLORS_NOTE = "The colours are plain, since some text would be invisible without what lies behind it.";

class PreviewPane {
  encodingSelect = el("select");
  /** Visible only if the browsers can choose different encodings. */
  #browserSelect = el("select", { "aria-label": "Browser", hidden: true });
  #label = el("span", { class: "muted" });
  #frameContainer = el("div", { class: "frame", tabindex: 0, role: "group" });
  #note = el("p", { class: "muted" });
  /** The encoding that the report gives this pane. The user can select another. */
  #defaultEncoding = "";
  #renderedEncoding = "";
  /** Incremented for each render, so that a stale measurement is discarded. */
  #renderVersion = 0;
  #measuredWidth = 0;
  /** The markup of the frame as Python rendered it, without any color override. */
  #renderedHtml = "";
  #hasUserSelectedBrowser = false;
  /** @type {BrowserView[]} */
  #browsers = [];
  element = el(
    "div",
    { class: "card flush pane" },
    el("div", { class: "pane-bar" }, this.#label, this.#browserSelect, this.encodingSelect),
    this.#frameContainer,
    this.#note,
  );

  /** @param {string} title The pane's label while its default encoding is selected. */
  constructor(title) {
    this.title = title;
    this.encodingSelect.addEventListener("change", () => this.render());
    this.#browserSelect.addEventListener("change", () => {
      this.#hasUserSelectedBrowser = true;
      this.#defaultEncoding = "";
      this.setDefaultEncoding("", this.#browsers);
      this.render();
    });
    let resizeTimer = 0;
    new ResizeObserver(() => {
      clearTimeout(resizeTimer);
      resizeTimer = setTimeout(() => this.#resizeFrame(), RESIZE_DEBOUNCE_MS);
    }).observe(this.#frameContainer);
  }

  clear() {
    this.#defaultEncoding = this.#renderedEncoding = "";
    this.#renderVersion++;
    this.#hasUserSelectedBrowser = false;
    setChildren(this.#frameContainer);
    setChildren(this.#note);
  }

  /**
   * Default to the encoding of one of `browsers`: the one the user selected, or else the first that shows mojibake.
   * @param {string} fallbackEncoding Used if no browser has an encoding.
   * @param {BrowserView[]} browsers
   */
  setDefaultEncoding(fallbackEncoding, browsers = []) {
    this.#browsers = browsers.filter(({ encoding }) => encoding);
    const selectedName = this.#hasUserSelectedBrowser && this.#browserSelect.value;
    const browser =
      this.#browsers.find(({ name }) => name === selectedName) ??
      this.#browsers.find(({ isGarbled }) => isGarbled) ??
      this.#browsers[0];
    setChildren(
      this.#browserSelect,
      this.#browsers.map(({ name, label }) =>
        el("option", { value: name, selected: name === browser.name }, `in ${label}`),
      ),
    );
    this.#browserSelect.hidden = !browser;
    const encoding = browser?.encoding ?? fallbackEncoding;
    if (encoding !== this.#defaultEncoding) this.encodingSelect.value = encoding;
    this.#defaultEncoding = encoding;
    // Force a new render: the settings have changed, and they affect both the repair and the file type.
    this.#renderedEncoding = "";
    this.#updateLabels();
  }

  #updateLabels() {
    const label = this.encodingSelect.value === this.#defaultEncoding ? this.title : "Read as";
    this.#label.textContent = label;
    this.encodingSelect.setAttribute("aria-label", label);
    this.#frameContainer.setAttribute("aria-label", `${label}: ${this.encodingSelect.value}`);
  }

  render() {
    const encoding = this.encodingSelect.value;
    if (!this.#defaultEncoding || this.element.hidden || encoding === this.#renderedEncoding) return;
    this.#renderedEncoding = encoding;
    this.#updateLabels();
    const version = ++this.#renderVersion;
    const loadFrame = async () => {
      const group = `preview ${this.title}`;
      const { html, note, plainColorsHtml } = await workerClient.call("render_preview", { encoding }, { group });
      const title = `${this.#label.textContent}: ${encoding}`;
      const oldFrame = this.#frameContainer.querySelector("iframe");
      if (oldFrame && this.#renderedHtml === html) return oldFrame.setAttribute("title", title);
      const width = this.#frameContainer.clientWidth;
      const { style, hasInvisibleText } = await measureContent(html, width);
      if (version !== this.#renderVersion) return;
      this.#measuredWidth = width;
      this.#renderedHtml = html;
      const srcdoc = hasInvisibleText ? plainColorsHtml + html : html;
      // The iframe is replaced, because changing its srcdoc would add a history entry.
      const attributes = { sandbox: "", referrerpolicy: "no-referrer", scrolling: "no", tabindex: -1, title, style };
      setChildren(this.#frameContainer, el("iframe", { ...attributes, srcdoc }));
      setChildren(this.#note, hasInvisibleText ? `${note} ${PLAIN_COLORS_NOTE}` : note);
    };
    runAction(loadFrame, (error) => {
      this.#renderedEncoding = "";
      setChildren(this.#frameContainer);
      setChildren(this.#note, formatError(error));
    });
  }

  async #resizeFrame() {
    const frame = this.#frameContainer.querySelector("iframe");
    const width = this.#frameContainer.clientWidth;
    if (!frame || width === 0 || width === this.#measuredWidth) return;
    this.#measuredWidth = width;
    frame.style.cssText = (await measureContent(frame.srcdoc, width)).style;
  }
}

const browserPane = new PreviewPane("");
const actualPane = new PreviewPane("What it really says");
const panes = [browserPane, actualPane];
getElement("preview").append(...panes.map((pane) => pane.element));
linkScrolling([...getElement("preview").querySelectorAll(".frame")]);

const scheduleRender = deferUntilVisible(getElement("preview"), () => {
  for (const pane of panes) pane.render();
});

getElement("side-by-side").addEventListener("change", () => {
  browserPane.element.hidden = !getField("side-by-side").checked;
  scheduleRender();
});

export const previews = {
  clear() {
    for (const pane of panes) pane.clear();
  },

  /** @param {OpenedDocument} openedDocument */
  reset({ encodings }) {
    for (const { encodingSelect } of panes) {
      if (encodingSelect.length > 0) continue;
      const repairedOption = el("option", { value: REPAIRED }, "The repaired file");
      setChildren(encodingSelect, repairedOption, renderEncodingOptions(encodings));
    }
  },

  /** @param {DiagnosisView} diagnosis */
  update({ browser, browsers, isCustomPolicy, selectedEncoding, needsRepair, previewTitle }) {
    browserPane.title = previewTitle;
    browserPane.setDefaultEncoding(browser.encoding, isCustomPolicy ? [] : browsers);
    actualPane.setDefaultEncoding(needsRepair ? REPAIRED : selectedEncoding);
    scheduleRender();
  },
};
