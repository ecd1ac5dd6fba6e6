// Live bytes and footprint over the whole run, to scrub along.

/** @import {Frame, Recording} from "heapsim/types.js" */
import { byId, bytes, count, fill, html, percent, styled, svg } from "heapsim/dom.js";
import { findingMoves } from "heapsim/moves.js";

const marksAcross = 150;

export const slider = /** @type {HTMLInputElement} */ (byId("slider"));

/** @param {Recording} recording @param {number} call */
const along = ({ first, last }, call) => (call - first + 1) / Math.max(1, last - first + 1);

/** @param {Recording} recording */
export function drawChart(recording) {
  const { stride, live = [], footprint = [] } = recording.timeline;
  const peak = Math.max(1, ...footprint, ...live);
  /** @param {number[]} values */
  const steps = (values) =>
    `M0,${recording.first > 1 ? 1 - values[0] / peak : 1}` +
    values.map((value, i) => `H${Math.min(1, along(recording, recording.first + i * stride))}V${1 - value / peak}`).join("");
  fill(
    byId("chart"),
    Object.entries({ footprint, live }).flatMap(([name, values]) => [
      svg("path", { class: `area ${name}`, d: `${steps(values)}H1V1H0Z` }),
      svg("path", { class: `line ${name}`, d: `${steps(values)}H1` }),
    ]),
  );
  byId("peak").textContent = footprint.length > 0 ? `peak ${bytes(peak)}` : "";
  [slider.min, slider.max] = [String(recording.first - 1), String(recording.last)];

  /** @type {Map<number, HTMLElement>} one mark for each place, since more would hide each other; repeats give way */
  const marks = new Map();
  const isRepeat = (/** @type {{call: number, finding: number}} */ to) => to.call !== recording.findings?.[to.finding].call;
  const moves = findingMoves(recording).sort((a, b) => Number(isRepeat(a)) - Number(isRepeat(b)) || a.finding - b.finding);
  for (const { call, finding, pin } of moves) {
    const { kind, message } = recording.findings?.[finding] ?? {};
    const x = along(recording, call);
    const place = Math.round(x * marksAcross);
    if (!marks.has(place)) {
      const mark = html(
        "button",
        {
          class: kind === "leak" ? "leak" : "mistake",
          tabindex: -1, // the keyboard has the list of findings
          title: `${kind}: ${message}`,
          "data-call": call,
          "data-finding": finding,
          "data-pin": pin ?? undefined,
        },
        kind === "leak" ? "◇" : "▼",
      );
      marks.set(place, styled(mark, { left: percent(x) }));
    }
  }
  fill(byId("marks"), [...marks.values()]);
}

/** @param {Frame} frame */
export function drawCursor({ recording, position, gauges }) {
  slider.value = String(position.call);
  styled(byId("cursor"), { left: percent(along(recording, position.call)) });
  byId("live").textContent = `${bytes(gauges.live)} in ${count(gauges.blocks, "block")}`;
  byId("footprint").textContent = bytes(gauges.footprint);
}
