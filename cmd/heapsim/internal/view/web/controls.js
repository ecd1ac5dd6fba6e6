// Keys, buttons and the pointer.

/** @import {Position} from "heapsim/types.js" */
/** @import {Viewer} from "heapsim/viewer.js" */
import { byId } from "heapsim/dom.js";
import { moves } from "heapsim/moves.js";
import { bringForward, enlarge, hasTabs, noteStep } from "heapsim/panels.js";
import { makePlayer } from "heapsim/player.js";
import { chunksOf } from "heapsim/pointing.js";
import { slider } from "heapsim/timeline.js";

/** @type {Record<string, string>} Page Up and Page Down are what a presenter's remote sends. */
const keys = {
  ArrowRight: "next-call",
  ArrowLeft: "previous-call",
  ArrowDown: "next-decision",
  ArrowUp: "previous-decision",
  PageDown: "next-decision",
  PageUp: "previous-decision",
  Home: "first",
  End: "last",
  "]": "jump-on",
  "[": "jump-back",
  ".": "next-chunk",
  ",": "previous-chunk",
  f: "next-finding",
  " ": "play",
  "+": "zoom-in",
  "=": "zoom-in",
  "-": "zoom-out",
  0: "fit",
  t: "theme",
  "?": "help",
  Escape: "reset",
  1: "source",
  2: "story",
  3: "memory",
  4: "bins",
  5: "words",
  6: "results",
};

/** @type {Record<string, string>} */
const memoryKeys = { ArrowRight: "next-chunk", ArrowLeft: "previous-chunk" };

/**
 * Returns what a key does, or nothing if it is the browser's.
 * @param {KeyboardEvent} event
 */
function commandOf({ key, target, ctrlKey, metaKey, altKey }) {
  const isShortcut = metaKey || ((ctrlKey || altKey) && !(altKey && "[]".includes(key))); // many layouts need AltGr or Option for those
  if (!(target instanceof Element) || isShortcut || !Object.hasOwn(keys, key)) return;
  if (target.matches("textarea, select, input:not([type=range]), [popover] *")) return;
  if (key === " " && target.matches("button")) return;
  if (target.matches(".pane") && /Up|Down|Home|End/.test(key)) return;
  if (target.matches(".scroller, pre") && /Left|Right/.test(key)) return;
  return (target.id === "memory-pane" && memoryKeys[key]) || keys[key];
}

/** @param {Viewer} viewer */
export function wireControls(viewer) {
  /** @param {string} name */
  const move = (name) => {
    noteStep();
    return viewer.move((frame) => frame && (viewer.lesson?.moves ?? moves)[name]?.(frame));
  };
  const player = makePlayer(viewer, move);
  /** @param {string} id */
  const showPanel = (id) => {
    if (viewer.lesson && byId(id).offsetParent === null && !hasTabs()) id = "lesson";
    (hasTabs() ? bringForward : enlarge)(id);
    viewer.move((frame) => frame?.position);
  };

  /** @type {Record<string, () => void>} */
  const commands = {
    play: () => (viewer.lesson ? move("next-call") : player.toggle()),
    "next-chunk": () => viewer.pinNeighbour(1),
    "previous-chunk": () => viewer.pinNeighbour(-1),
    "zoom-in": () => viewer.memory.zoom(2),
    "zoom-out": () => viewer.memory.zoom(1 / 2),
    fit: () => viewer.memory.zoom(undefined),
    theme: () => document.documentElement.classList.toggle("inverted"),
    help: () => byId("keys").togglePopover(),
    unpin: () => viewer.pin(undefined),
    reset: () => {
      for (const popover of document.querySelectorAll(":popover-open")) /** @type {HTMLElement} */ (popover).hidePopover();
      leavePane();
      enlarge("");
      viewer.pin(undefined);
    },
  };
  /** @param {string} name a move, a command, or a panel */
  const perform = (name) => {
    if (name in moves) {
      player.stop();
      move(name);
    } else if (name in commands) commands[name]();
    else showPanel(name);
  };

  document.addEventListener("keydown", (event) => {
    const name = commandOf(event);
    if (!name) return;
    event.preventDefault();
    perform(name);
  });
  document.addEventListener("click", (event) => {
    const target = /** @type {Element} */ (event.target).closest(
      "[data-do], [data-tab], [data-call], [data-chunk], [data-about]",
    );
    const byPointer = event.detail > 0;
    if (byPointer) leavePane();
    if (!(target instanceof HTMLElement)) return;
    if (byPointer) target.blur(); // so that the space bar plays, and does not click again
    const { dataset } = target;
    const name = dataset.do ?? dataset.tab;
    if (name) return perform(name);
    if (!dataset.call) return viewer.pin(chunksOf(event)[0]);
    player.stop();
    const [decision, section, finding, pin] = ["decision", "section", "finding", "pin"].map((field) =>
      dataset[field] ? Number(dataset[field]) : undefined,
    );
    viewer.move(() => ({
      call: Number(dataset.call),
      decision,
      section,
      finding,
      pin: pin ?? (dataset.finding ? null : undefined),
    }));
  });
  for (const type of ["pointerover", "focusin"]) document.addEventListener(type, (event) => viewer.light(chunksOf(event)));

  /** @type {Position | undefined} a drag asks for more positions than can be drawn; the latest wins */
  let scrubbed;
  slider.addEventListener("input", () => {
    player.stop();
    scrubbed = { call: slider.valueAsNumber };
    viewer.move(() => {
      const position = scrubbed;
      scrubbed = undefined;
      return position;
    });
  });

  // Memory's room changes with the window, and on a phone with the editor's keyboard.
  new ResizeObserver(() => requestAnimationFrame(() => viewer.memory.redraw())).observe(byId("memory-pane"));
}

/** A pane keeps the keys that scroll only if the keyboard went to it. */
function leavePane() {
  const { activeElement } = document;
  if (activeElement instanceof HTMLElement && activeElement.matches(".pane, .scroller, pre")) activeElement.blur();
}
