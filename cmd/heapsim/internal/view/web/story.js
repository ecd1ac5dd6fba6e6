// The explanation of a call, one decision after another.

/** @import {Frame} from "heapsim/types.js" */
import { byId, classes, fill, hex, html, reveal } from "heapsim/dom.js";

const decisionsAround = 100;

/**
 * Returns text with its `names` set as code.
 * @param {string} text
 */
export const withNames = (text) =>
  text.split(/`([^`]+)`/).map((part, i) => (i % 2 ? html("code", { class: "name" }, part) : part));

/**
 * Returns a sentence in which each chunk's address can be pointed at.
 * @param {Frame} frame
 * @param {string} text
 */
export function linked({ scene }, text) {
  return text.split(/(0x[0-9a-f]+)/).flatMap((part, i) => {
    const start = i % 2 ? scene.around(Number(part)) : undefined;
    return i % 2 ? html("code", { class: "address", "data-chunk": start !== undefined && hex(start) }, part) : withNames(part);
  });
}

/** @param {Frame} frame */
export function drawStory(frame) {
  const { call, position, recording, scene } = frame;
  const { fault } = recording;
  const ending = fault && position.call === recording.last && html("pre", { class: "fault", role: "alert" }, fault.text);
  byId("site").textContent = call?.site ?? "";
  if (!call) {
    const hint =
      recording.last < recording.first
        ? "No call reaches the heap."
        : "Press → for the next call, or ↓ to go through it one decision at a time.";
    fill(byId("story-pane"), [
      html("h3", {}, recording.first > 1 ? `Before call ${recording.first}` : "An empty heap"),
      ending || html("p", { class: "quiet" }, hint),
    ]);
    return;
  }

  const from = Math.max(0, (position.decision ?? 0) - decisionsAround);
  const items = call.decisions.slice(from, from + 2 * decisionsAround).map((decision, i) => {
    const number = from + i + 1;
    const about = (decision.about ?? []).flatMap((addr) => scene.around(addr) ?? []);
    return html(
      "li",
      {
        value: number,
        class: classes(
          number === position.decision && "current",
          number > frame.made.length && "later",
          decision.mistake && "mistake",
        ),
        "data-call": position.call,
        "data-decision": number,
        "data-about": about.map(hex).join(" "),
      },
      html("span", {}, ...linked(frame, decision.text)),
    );
  });
  const more = from + items.length < call.decisions.length && html("p", { class: "quiet" }, "… and more, as you step on.");
  const pane = fill(byId("story-pane"), [html("h3", {}, call.heading), html("ol", {}, ...items), more, ending]);
  if (!position.decision) pane.scrollTop = 0;
  reveal(pane, pane.querySelector(".current") ?? pane.querySelector(".fault"));
}
