// One row of memory. Chunks too narrow to see are drawn together as a crowd, so
// a row never has more elements than it has room for.

/** @import {Chunk, Frame} from "heapsim/types.js" */
import { classes, comma, count, countUpTo, hex, html, percent, styled } from "heapsim/dom.js";
import { stateName, stateOf } from "heapsim/pointing.js";

const narrowest = 4; // pixels
const letterWidth = 0.56; // rem
const cellWidth = 0.7; // rem

/**
 * @typedef {object} Ruler
 * @property {Frame} frame
 * @property {number} perRow
 * @property {number} pixels in a row
 * @property {number} rem
 * @property {number} lines of text that a row is tall enough for
 * @property {ReturnType<typeof import("heapsim/pointing.js").chunkAttributes>} attributes
 * @property {Set<number>} singled chunks that must show, however small
 */

/** @param {Frame} frame @param {Chunk} chunk */
export const labelOf = (frame, chunk) => chunk.name || stateName(frame, chunk);

/**
 * Returns as much of a chunk's name and size as there is room for.
 * @param {Ruler} ruler
 * @param {Chunk} chunk
 * @param {number} pixels
 */
function caption({ frame, lines, rem }, chunk, pixels) {
  const letters = (pixels - 2) / (letterWidth * rem);
  const [full, size] = [labelOf(frame, chunk), comma(chunk.size)];
  const label = full.length > letters && chunk.bin !== undefined ? "free" : full;
  if (lines === 0 || Math.min(label.length, 7) > letters) return [];
  const hasRoom = size.length + (lines === 1 ? label.length + 1 : 0) <= letters + 0.5;
  return [html("b", {}, label), ...(hasRoom ? [html("span", {}, size)] : [])];
}

/**
 * Draws a tag at a block's edge as textbooks do: its size, a slash, and its low bits.
 * @param {Frame} frame
 * @param {number} addr
 * @param {boolean} opens whether the block starts with it
 * @param {import("heapsim/dom.js").Attributes} attributes
 */
function tagCell({ scene, written }, addr, opens, attributes) {
  const [, size] = scene.word(addr);
  const text = size !== undefined && size < 1e6 ? `${size}/${scene.link(addr) - size}` : "?";
  return html(
    "div",
    {
      ...attributes,
      class: classes("cell", opens && "opens", written.has(addr) && "written", scene.damage.has(addr) && "broken"),
    },
    text,
  );
}

/**
 * Draws what one row has of a chunk: its box, its caption, and its tags and guard.
 * @param {Ruler} ruler
 * @param {number} start
 * @param {boolean} isNarrow
 * @param {number} rowStart
 * @param {number} rowEnd
 * @param {(element: HTMLElement, start: number, end: number) => void} place
 */
function drawChunk(ruler, start, isNarrow, rowStart, rowEnd, place) {
  const { frame, perRow, lines, rem } = ruler;
  const chunk = frame.scene.chunk(start);
  const [end, scale] = [start + chunk.size, ruler.pixels / perRow];
  const [from, to] = [Math.max(start, rowStart), Math.min(end, rowEnd)];
  const box = html("div", ruler.attributes(start));
  box.className += " " + classes(isNarrow && "pin", start < rowStart && "from-above", end > rowEnd && "goes-on");
  place(box, start, end);

  let [at, low, high] = [start, from, to]; // the caption goes between the cells, from low to high
  for (const [role, length] of chunk.parts) {
    const { strip, show } = frame.recording.format.roles[role];
    const attributes = { "data-about": hex(start), title: role };
    const [opens, closes] = [at === start, at + length === end];
    if (show === "tag" && (opens || closes) && lines === 2 && length * scale >= cellWidth * rem) {
      place(tagCell(frame, at, opens, attributes), at, at + length);
      if (opens) low = Math.max(low, at + length);
      else high = Math.min(high, at);
    } else if (strip && length * scale >= 2) place(html("div", { ...attributes, class: `strip ${strip}` }), at, at + length);
    at += length;
  }
  const enough = Math.min(chunk.size / 2, perRow / 4); // the first stretch of this length gets the caption
  if (to - from < enough || rowStart - start >= enough || low >= high) return;
  styled(box, { "padding-inline": `${(low - from) * scale}px ${(to - high) * scale}px` });
  box.append(...caption(ruler, chunk, (high - low) * scale));
}

/**
 * @param {Ruler} ruler
 * @param {number} rowStart
 * @param {number} limit where its band ends
 */
export function drawRow(ruler, rowStart, limit) {
  const {
    scene,
    recording: { format },
  } = ruler.frame;
  const rowEnd = Math.min(limit, rowStart + ruler.perRow);
  const scale = ruler.pixels / ruler.perRow;
  /** @type {HTMLElement[]} */
  const elements = [];
  /** @type {(element: HTMLElement, start: number, end: number) => void} */
  const place = (element, start, end) => {
    const [from, to] = [Math.max(start, rowStart), Math.min(end, rowEnd)];
    if (from < to)
      elements.push(
        styled(element, { left: percent((from - rowStart) / ruler.perRow), width: percent((to - from) / ruler.perRow) }),
      );
  };

  let crowd = { start: 0, end: 0, chunks: 0, live: 0 };
  const placeCrowd = () => {
    if (crowd.chunks === 0) return;
    const element = html("div", {
      class: "crowd",
      "data-zoom": crowd.start,
      title: `${count(crowd.chunks, "small " + format.noun)}: click to zoom in`,
    });
    place(styled(element, { "--live-part": percent(crowd.live / (crowd.end - crowd.start)) }), crowd.start, crowd.end);
    crowd = { start: 0, end: 0, chunks: 0, live: 0 };
  };

  // The chunk before the row comes too, since its guard may reach into it.
  for (let i = Math.max(0, countUpTo(scene.starts, rowStart) - 2); scene.starts[i] < rowEnd; i++) {
    const start = scene.starts[i];
    const chunk = scene.chunk(start);
    const end = start + chunk.size;
    const isNarrow = chunk.size * scale < narrowest;
    if (!isNarrow || (crowd.end - crowd.start) * scale >= 2 * narrowest || start !== crowd.end) placeCrowd();
    if (isNarrow) {
      crowd = {
        start: crowd.start || start,
        end,
        chunks: crowd.chunks + 1,
        live: crowd.live + (stateOf(ruler.frame, chunk).look === "live" ? chunk.size : 0),
      };
      if (!ruler.singled.has(start)) continue;
    }
    drawChunk(ruler, start, isNarrow, rowStart, rowEnd, place);
  }
  placeCrowd();
  return elements;
}
