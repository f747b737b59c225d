// A file does not record its Content-Type header or its URL. The previous document's settings are therefore offered
// for the next one, which is typically the repaired file.

import { el, getElement, setChildren } from "./dom.js";

/** @import { OpenedDocument, SettingsForm } from "./types" */

const FIELD_LABELS = /** @type {const} */ ([
  ["contentType", "the header"],
  ["url", "the URL"],
  ["locale", "the locale"],
  ["policy", "the policy"],
]);

const notice = getElement("last-settings");
/** @type {Partial<SettingsForm>} */
let savedSettings = {};

/**
 * Return the fields of `settings` that are neither empty nor at their default.
 * @param {SettingsForm} settings
 */
function pickNonDefaultSettings(settings) {
  const defaults = { contentType: "", url: "", locale: navigator.language, policy: "browser" };
  const names = FIELD_LABELS.map(([name]) => name).filter((name) => settings[name].trim() !== defaults[name]);
  return Object.fromEntries(names.filter((name) => settings[name].trim()).map((name) => [name, settings[name]]));
}

export const lastSettings = {
  /** @param {SettingsForm} settings Settings that the user entered, or downloaded a repair with. */
  save(settings) {
    savedSettings = pickNonDefaultSettings(settings);
    notice.hidden = true;
  },

  /**
   * Show the notice that offers the saved settings, unless the document already has non-default `settings`.
   * @param {OpenedDocument} openedDocument
   * @param {SettingsForm} settings
   */
  showNotice({ isPastedText }, settings) {
    notice.hidden = true;
    if (isPastedText || Object.keys(pickNonDefaultSettings(settings)).length > 0) return;
    const nodes = FIELD_LABELS.filter(([name]) => savedSettings[name]).flatMap(([name, label], index) => [
      `${index ? " and " : ""}${label} `,
      el("bdi", {}, el("code", {}, savedSettings[name])),
    ]);
    const paragraph = /** @type {HTMLElement} */ (notice.firstChild);
    const warning = ". This report is made without, so it may not be what visitors get.";
    setChildren(paragraph, "Last time you had ", nodes, warning);
    notice.hidden = nodes.length === 0;
  },

  /** Hide the notice and return the saved settings. */
  restore() {
    notice.hidden = true;
    return savedSettings;
  },
};
