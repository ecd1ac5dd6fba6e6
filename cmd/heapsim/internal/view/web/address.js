// The URL's fragment, which leads back to what is shown.

/** @import {Viewer} from "heapsim/viewer.js" */
import { hex } from "heapsim/dom.js";

/**
 * Calls back with the fragment's fields, now and whenever the user changes them.
 * @param {(given: URLSearchParams) => void} follow
 */
export function onAddress(follow) {
  /** @param {string} url */
  const read = (url) => follow(new URLSearchParams(new URL(url).hash.slice(1)));
  addEventListener("hashchange", (event) => read(event.newURL));
  read(location.href);
}

/**
 * Goes to the step that a fragment names.
 * @param {Viewer} viewer
 * @param {URLSearchParams} given
 */
export function followAddress(viewer, given) {
  /** @param {string} name */
  const number = (name) => Math.trunc(Number(given.get(name))) || undefined;
  const position = { call: number("call") ?? 0, decision: number("decision"), section: number("section") };
  return viewer.move(() => ({ ...position, pin: number("chunk") ?? null }));
}

/**
 * Returns the fragment for the viewer's step, between other fields.
 * @param {Viewer} viewer
 * @param {{before?: string, after?: string}} fields
 */
export function fragmentOf(viewer, { before, after }) {
  const { call, decision, section } = viewer.frame?.position ?? { call: 0 };
  const isImplied = section === viewer.lesson?.outline.sectionOf(call);
  const fields = [
    before,
    `call=${call}`,
    decision && `decision=${decision}`,
    !isImplied && `section=${section}`,
    viewer.pinned && `chunk=${hex(viewer.pinned)}`,
    after,
  ];
  return "#" + fields.filter(Boolean).join("&");
}

/**
 * Keeps the URL up to date. Browsers refuse a flood of changes, so it follows a moment later.
 * @param {Viewer} viewer
 * @param {() => {before?: string, after?: string, state?: object}} others
 */
export function keepAddress(viewer, others) {
  let timer = 0;
  viewer.onChange = () => {
    const { href } = location;
    clearTimeout(timer);
    timer = setTimeout(() => {
      const { state = null, ...fields } = others();
      if (viewer.frame && location.href === href) history.replaceState(state, "", fragmentOf(viewer, fields));
    }, 100);
  };
}
