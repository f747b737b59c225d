// Code to copy. Several snippets are shown one at a time, with a tab for each.

import { el, onClick } from "../dom.js";
import { renderCopyButton } from "./common.js";

/** @import { SnippetView } from "../types" */

/** The label of the last selected tab. A user has one server, so every group of tabs that has this label shows it. */
let preferredLabel = "";

/**
 * @param {SnippetView[]} snippets
 * @param {string} [groupKey] Identifies the tabs across renders, so that they keep the focus.
 */
export function renderSnippets(snippets, groupKey = "") {
  if (snippets.length === 0) return null;
  if (snippets.length === 1) {
    const [{ label, text }] = snippets;
    return el("div", { class: "snippet" }, el("span", {}, label), el("code", {}, text), renderCopyButton(text, label));
  }
  const tabs = snippets.map(({ label }) =>
    el("button", { type: "button", role: "tab", "data-key": `${groupKey} ${label}` }, label),
  );
  const panels = snippets.map(({ label, text }) => {
    const attributes = { class: "snippet", role: "tabpanel", "aria-label": label };
    return el("div", attributes, el("code", {}, text), renderCopyButton(text, label));
  });
  const tabList = el("div", { class: "tabs", role: "tablist", "aria-label": "Where to put it" }, tabs);
  const group = el("div", { class: "snippets" }, tabList, panels);
  selectTab(group, Math.max(findPreferredIndex(group), 0));
  return group;
}

/** @param {Element} group */
const getTabs = (group) => [...group.querySelectorAll("[role=tab]")];

/** @param {Element} group */
const findPreferredIndex = (group) => getTabs(group).findIndex((tab) => tab.textContent === preferredLabel);

/**
 * @param {Element} group
 * @param {number} selectedIndex
 */
function selectTab(group, selectedIndex) {
  const panels = group.querySelectorAll("[role=tabpanel]");
  for (const [index, tab] of getTabs(group).entries()) {
    const isSelected = index === selectedIndex;
    tab.setAttribute("aria-selected", String(isSelected));
    tab.setAttribute("tabindex", isSelected ? "0" : "-1");
    panels[index].toggleAttribute("hidden", !isSelected);
  }
}

onClick("[role=tab]", (tab) => {
  preferredLabel = tab.textContent;
  for (const group of document.querySelectorAll(".snippets")) {
    const index = findPreferredIndex(group);
    if (index >= 0) selectTab(group, index);
  }
});

addEventListener("keydown", (event) => {
  const { target, key, altKey } = event;
  if (!(target instanceof Element && target.matches("[role=tab]")) || altKey) return;
  const { firstElementChild: first, lastElementChild: last } = /** @type {Element} */ (target.parentElement);
  const nextTab = {
    ArrowLeft: target.previousElementSibling ?? last,
    ArrowRight: target.nextElementSibling ?? first,
    Home: first,
    End: last,
  }[key];
  if (!(nextTab instanceof HTMLElement)) return;
  event.preventDefault();
  nextTab.focus();
  nextTab.click();
});
