// Keys, buttons, the pointer and the URL fragment.

/** @import {Frame, Position} from "heapsim/types.js" */
/** @import {Viewer} from "heapsim/viewer.js" */
import { byId } from "heapsim/dom.js";
import { chunksOf } from "heapsim/pointing.js";
import { slider } from "heapsim/timeline.js";

/** @param {Frame} frame */
const isMidCall = ({ call, made }) => made.length < (call?.decisions.length ?? 0);

/** @param {Frame} frame @param {number} direction */
const jump = ({ position, recording }, direction) => ({
  call: position.call + direction * Math.max(10, Math.round((recording.last - recording.first) / 100)),
});

/** @type {Record<string, (frame: Frame) => Position | undefined>} */
const moves = {
  first: ({ recording }) => ({ call: recording.first - 1 }),
  last: ({ recording }) => ({ call: recording.last }),
  "next-call": (frame) => ({ call: frame.position.call + (isMidCall(frame) ? 0 : 1) }),
  "previous-call": ({ position }) => ({ call: position.call - 1 }),
  "next-decision": (frame) => {
    const { call } = frame.position;
    if (isMidCall(frame)) return { call, decision: frame.made.length + 1 };
    return call < frame.recording.last ? { call: call + 1, decision: 1 } : undefined;
  },
  "previous-decision": ({ position: { call }, made }) =>
    made.length > 1 ? { call, decision: made.length - 1 } : { call: call - 1, decision: Infinity },
  "jump-on": (frame) => jump(frame, 1),
  "jump-back": (frame) => jump(frame, -1),
  "next-finding": ({ position, recording: { findings = [], last } }) => {
    const later = findings.map(({ call }) => call).filter((call) => call > position.call && call <= last);
    return later.length > 0 ? { call: Math.min(...later) } : undefined;
  },
};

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

/** @param {Viewer} viewer */
export function followFragment(viewer) {
  const given = new URLSearchParams(location.hash.slice(1));
  const [call, decision, chunk] = ["call", "decision", "chunk"].map((name) => Math.trunc(Number(given.get(name))) || undefined);
  viewer.pinned = chunk;
  return viewer.move(() => ({ call: call ?? 0, decision }));
}

/** @param {Viewer} viewer */
export function wireControls(viewer) {
  /** @param {string} name */
  const move = (name) => viewer.move((frame) => frame && moves[name](frame));
  const player = makePlayer(viewer, move);
  /** @param {string} id */
  const enlarge = (id) => {
    for (const panel of document.querySelectorAll(".panel"))
      panel.classList.toggle("enlarged", panel.id === id && !panel.matches(".enlarged"));
    viewer.draw();
  };

  /** @type {Record<string, () => void>} */
  const commands = {
    play: player.toggle,
    "zoom-in": () => viewer.memory.zoom(2),
    "zoom-out": () => viewer.memory.zoom(1 / 2),
    fit: () => viewer.memory.zoom(undefined),
    theme: () => document.documentElement.classList.toggle("inverted"),
    help: () => byId("keys").togglePopover(),
    unpin: () => viewer.pin(undefined),
    reset: () => {
      byId("keys").hidePopover();
      viewer.pinned = undefined;
      enlarge("");
    },
  };
  /** @param {string} name a move, a command, or a panel to enlarge */
  const perform = (name) => {
    if (name in moves) {
      player.stop();
      move(name);
    } else if (name in commands) commands[name]();
    else enlarge(name);
  };

  document.addEventListener("keydown", (event) => {
    const target = /** @type {Element} */ (event.target);
    const isTaken =
      target.matches("textarea, select, input:not([type=range])") ||
      (event.key === " " && target.matches("button:focus-visible"));
    if (isTaken || event.ctrlKey || event.metaKey || event.altKey || !Object.hasOwn(keys, event.key)) return;
    event.preventDefault();
    perform(keys[event.key]);
  });
  document.addEventListener("click", (event) => {
    const target = /** @type {Element} */ (event.target).closest("[data-do], [data-call], [data-chunk], [data-about]");
    if (!(target instanceof HTMLElement)) return;
    const { do: name, call, decision, pin } = target.dataset;
    if (event.detail > 0) target.blur(); // so that the space bar plays, and does not click again
    if (name) return perform(name);
    if (!call) return viewer.pin(chunksOf(event)[0]);
    player.stop();
    if (pin) viewer.pinned = Number(pin);
    viewer.move(() => ({ call: Number(call), decision: Number(decision) || undefined }));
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

  // Browsers refuse a flood of changes to the URL, so it follows a moment later.
  let timer = 0;
  viewer.onDraw = () => {
    clearTimeout(timer);
    timer = setTimeout(() => history.replaceState(null, "", viewer.fragment), 100);
  };
  window.addEventListener("hashchange", () => followFragment(viewer));
  window.addEventListener("resize", () => viewer.draw());
}

/**
 * Plays by decisions if the last step was one, and else by calls.
 * @param {Viewer} viewer
 * @param {(name: string) => Promise<void>} move
 */
function makePlayer(viewer, move) {
  const [button, speed] = [byId("play"), /** @type {HTMLSelectElement} */ (byId("speed"))];
  let run = 0;
  const stop = () => {
    run++;
    button.setAttribute("aria-pressed", "false");
  };
  const isOver = () => !viewer.frame || (viewer.frame.position.call === viewer.frame.recording.last && !isMidCall(viewer.frame));
  const play = async () => {
    const mine = ++run;
    button.setAttribute("aria-pressed", "true");
    if (isOver()) await move("first");
    while (mine === run) {
      const perSecond = Number(speed.value);
      const stride = Math.ceil(perSecond / 20);
      const pause = new Promise((resume) => setTimeout(resume, (1000 * stride) / perSecond));
      if (stride > 1) await viewer.move((frame) => frame && { call: frame.position.call + stride });
      else await move(viewer.frame?.position.decision ? "next-decision" : "next-call");
      if (isOver()) stop();
      await pause;
    }
  };
  speed.addEventListener("change", () => speed.blur());
  return { stop, toggle: () => (button.getAttribute("aria-pressed") === "true" ? stop() : play()) };
}
