// Which panels show. A large screen has them all, and one can be enlarged. A
// small one has two at a time, each chosen by a row of tabs.

import { byId } from "heapsim/dom.js";

let isStoryDue = false;

/** @param {string} id of a panel, to enlarge or to shrink again; "" shrinks any */
export function enlarge(id) {
  for (const panel of document.querySelectorAll(".panel"))
    panel.classList.toggle("enlarged", panel.id === id && !panel.matches(".enlarged"));
}

/** @param {string} id of a panel, to take the place of the others in its row of tabs */
export function bringForward(id) {
  isStoryDue = false;
  const row = document.querySelector(`[data-tab="${id}"]`)?.parentElement;
  for (const tab of row?.querySelectorAll("button") ?? []) {
    tab.setAttribute("aria-pressed", String(tab.dataset.tab === id));
    byId(tab.dataset.tab ?? "").classList.toggle("forward", tab.dataset.tab === id);
  }
}

/** Has the next step bring the story forward, unless the user picks a tab first. */
export function expectStory() {
  isStoryDue = true;
}

export function noteStep() {
  if (isStoryDue) bringForward("story");
}

/** Reports whether panels are chosen by tabs. */
export const hasTabs = () => byId("picture-tabs").offsetParent !== null;
