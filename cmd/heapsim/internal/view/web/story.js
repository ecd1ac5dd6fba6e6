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

/**
 * Returns the list of the present call's decisions.
 * @param {Frame} frame
 */
export function decisionList(frame) {
  const { position, scene } = frame;
  const all = frame.call?.decisions ?? [];
  const from = Math.max(0, (position.decision ?? 0) - decisionsAround);
  const items = all.slice(from, from + 2 * decisionsAround).map((decision, i) => {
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
  const more = from + items.length < all.length && html("p", { class: "quiet" }, "… and more, as you step on.");
  return html("div", { class: "decisions" }, html("ol", {}, ...items), more);
}

/**
 * Returns what went wrong after the present call, and is no part of it.
 * @param {Frame} frame
 */
function aftermath({ position, recording: { fault, findings = [], last } }) {
  const failed = findings.filter(
    ({ kind, call, again = [] }) => kind === "expect failed" && [call, ...again].includes(position.call),
  );
  const texts = failed.map(({ where, message }) => `${where}: expect failed: ${message}`);
  if (fault && position.call === last) texts.push(fault.text);
  return texts.map((text) => html("pre", { class: "fault", role: "alert" }, text));
}

/** @param {Frame} frame */
export function drawStory(frame) {
  const { call, position, recording } = frame;
  byId("site").textContent = call?.site ?? "";
  const faults = aftermath(frame);
  const heading = call?.heading ?? (recording.first > 1 ? `Before call ${recording.first}` : "An empty heap");
  const hint =
    recording.last < recording.first
      ? "No call reaches the heap."
      : "Step to the next call (→), or through it one decision at a time (↓).";
  const body = call ? decisionList(frame) : faults.length === 0 && html("p", { class: "quiet" }, hint);
  const pane = fill(byId("story-pane"), [html("h3", {}, heading), body, ...faults]);
  if (!position.decision) pane.scrollTop = 0;
  reveal(pane, pane.querySelector(".current") ?? pane.querySelector(".fault"));
}
