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
 * @param {import("heapsim/dom.js").Attributes} attributes
 */
function tagCell({ scene, written }, addr, attributes) {
  const [, size] = scene.word(addr);
  const text = size !== undefined && size < 1e6 ? `${size}/${scene.link(addr) - size}` : "?";
  return html("div", { ...attributes, class: classes("cell", written.has(addr) && "written", scene.damage.has(addr) && "broken") }, text);
}

/**
 * @param {Ruler} ruler
 * @param {number} rowStart
 * @param {number} limit where its band ends
 */
export function drawRow(ruler, rowStart, limit) {
  const { scene, recording: { format } } = ruler.frame;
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
    const shown = Math.min(end, rowEnd) - Math.max(start, rowStart);
    const element = html("div", ruler.attributes(start));
    element.className += " " + classes(isNarrow && "pin", start < rowStart && "from-above", end > rowEnd && "goes-on");
    const enough = Math.min(chunk.size / 2, ruler.perRow / 4); // the first piece of this length gets the caption
    if (shown >= enough && rowStart - start < enough) element.append(...caption(ruler, chunk, shown * scale));
    place(element, start, end);

    let at = start;
    for (const [role, length] of chunk.parts) {
      const { strip, show } = format.roles[role];
      const attributes = { "data-about": hex(start), title: role };
      const isCell = show === "tag" && (at === start || at + length === end) && ruler.lines === 2 && length * scale >= cellWidth * ruler.rem;
      if (isCell) place(tagCell(ruler.frame, at, attributes), at, at + length);
      else if (strip && length * scale >= 2) place(html("div", { ...attributes, class: `strip ${strip}` }), at, at + length);
      at += length;
    }
  }
  placeCrowd();
  return elements;
}
