// Playing: by decisions if the last step was one, and else by calls.

/** @import {Viewer} from "heapsim/viewer.js" */
import { byId } from "heapsim/dom.js";
import { isMidCall } from "heapsim/moves.js";

/**
 * @param {Viewer} viewer
 * @param {(name: string) => Promise<void>} move
 */
export function makePlayer(viewer, move) {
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
      if (viewer.lesson) stop();
    }
  };
  speed.addEventListener("change", () => speed.blur());
  return { stop, toggle: () => (button.getAttribute("aria-pressed") === "true" ? stop() : play()) };
}
