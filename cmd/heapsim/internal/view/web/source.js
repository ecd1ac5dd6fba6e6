// The program: a script's lines, or the calls of a trace around this one.

/** @import {Frame} from "heapsim/types.js" */
/** @import {Playhead} from "heapsim/playhead.js" */
import { byId, classes, comma, fill, html, reveal } from "heapsim/dom.js";

const linesShown = 2000;
const callsAround = 20;
const tokens =
  /(#.*)|("""[^]*?"""|'''[^]*?'''|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*')|\b(def|return|for|while|if|elif|else|in|and|or|not|break|continue)\b/;
const tokenKinds = [undefined, "comment", "string", "keyword"];

/**
 * Colours lines together, since a string may span several.
 * @param {string[]} lines
 */
function coloured(lines) {
  /** @type {import("heapsim/dom.js").Child[][]} */
  const rows = [[]];
  lines
    .join("\n")
    .split(tokens)
    .forEach((token, i) => {
      const kind = tokenKinds[i % tokenKinds.length];
      token?.split("\n").forEach((text, n) => {
        if (n > 0) rows.push([]);
        rows[rows.length - 1].push(text && kind ? html("span", { class: kind }, text) : text);
      });
    });
  return rows;
}

/**
 * @param {string} label
 * @param {import("heapsim/dom.js").Attributes} attributes
 * @param {import("heapsim/dom.js").Child[]} text
 */
const row = (label, attributes, text) =>
  html("div", attributes, html("span", { class: "number" }, label), html("code", {}, ...text));

/**
 * Lists lines of a script.
 * @param {string[]} lines
 * @param {number} from the first one's number
 * @param {Record<number, number>} firstCalls
 */
export function listLines(lines, from = 1, firstCalls = {}) {
  const rows = coloured(lines).map((text, i) =>
    row(String(from + i), { "data-line": from + i, "data-call": firstCalls[from + i] }, text),
  );
  fill(byId("listing"), rows);
}

/**
 * Gives a class to one line, and takes it from any other.
 * @param {string} name
 * @param {number | undefined} line
 */
export function markLine(name, line) {
  byId("listing")
    .querySelector("." + name)
    ?.classList.remove(name);
  const element = byId("listing").querySelector(`[data-line="${line}"]`);
  element?.classList.add(name);
  return element;
}

/** @type {{lines?: string[], from?: number}} */
let listed = {};

/**
 * @param {Frame} frame
 * @param {Playhead} playhead
 */
export async function drawSource({ recording, call, position }, playhead) {
  const { fault } = recording;
  const { lines: source, firstCalls } = recording.sources?.[call?.source ?? 0] ?? {};
  if (!source) return listCalls(playhead, position.call);
  if (byId("source").classList.contains("edited")) return;

  const line = call?.line ?? fault?.line ?? 1;
  const from = byId("text").hidden ? line - ((line - 1) % linesShown) : 1;
  if (listed.lines !== source || listed.from !== from) {
    listed = { lines: source, from };
    listLines(byId("text").hidden ? source.slice(from - 1, from - 1 + linesShown) : source, from, firstCalls);
    markLine("faulty", fault?.line);
  }
  const current = markLine("current", call?.line);
  const atEnd = position.call === recording.last;
  reveal(byId("source-pane"), (atEnd && byId("listing").querySelector(".faulty")) || current);
}

/**
 * @param {Playhead} playhead
 * @param {number} current
 */
async function listCalls(playhead, current) {
  const { first, last } = playhead.recording;
  const rows = [];
  for (let n = Math.max(first, current - callsAround); n <= Math.min(last, current + callsAround); n++) {
    const call = await playhead.call(n);
    const attributes = {
      class: classes(n === current && "current"),
      "data-call": n,
      "data-line": call?.line,
      title: `line ${call?.line} of the trace`,
    };
    rows.push(row(comma(n), attributes, [call?.heading]));
  }
  fill(byId("listing"), rows).classList.add("calls");
  byId("source-pane").scrollTop = 0;
  reveal(byId("source-pane"), byId("listing").querySelector(".current"));
}
