// Where memory goes on the screen. It wraps like text, at so many bytes a row,
// so that all is to one scale. A chunk that would fill row after row is folded.

/** @import {Scene} from "heapsim/scene.js" */
import { countUpTo } from "heapsim/dom.js";

/**
 * A heading names a region, rows draw the addresses from start to end, and a
 * fold stands for the rest of one chunk.
 * @typedef {{kind: "heading" | "rows" | "fold", start: number, end: number, rows: number}} Band
 */

// Heights, in rem.
const headingHeight = 1.5;
const foldHeight = 1.45;
const row = { tallest: 4.4, twoLines: 2.4, oneLine: 1.6, thin: 0.9 };

/** A chunk may fill this many rows after its first, and not be folded. */
const unfolded = 3;

/** A pane of fewer rem across starts from a closer scale. */
const narrow = 32;

/** The fewest bytes in a row. */
export const closest = 32;

/**
 * Reports whether there are too many chunks to give each room for a label.
 * @param {Scene} scene
 */
export const isBusy = (scene) => scene.chunks.size > 150;

/**
 * @param {Scene} scene
 * @param {number} perRow
 * @param {number[]} large the chunks that may need a fold, in order
 */
function bandsAt(scene, perRow, large) {
  /** @type {Band[]} */
  const bands = [];
  let next = 0;
  for (const [base, region] of [...scene.regions].sort(([a], [b]) => a - b)) {
    const end = base + region.size;
    bands.push({ kind: "heading", start: base, end, rows: 0 });
    if (!(scene.starts[countUpTo(scene.starts, end - 1) - 1] >= base)) continue;
    let start = base;
    for (; large[next] < end; next++) {
      const chunkEnd = large[next] + scene.chunk(large[next]).size;
      const rows = Math.floor((large[next] - start) / perRow) + 1;
      const foldAt = start + rows * perRow;
      if (large[next] >= start && chunkEnd - foldAt > unfolded * perRow) {
        bands.push({ kind: "rows", start, end: foldAt, rows }, { kind: "fold", start: foldAt, end: chunkEnd, rows: 0 });
        start = chunkEnd;
      }
    }
    const last = scene.starts[countUpTo(scene.starts, end - 1) - 1];
    if (last >= start)
      bands.push({ kind: "rows", start, end, rows: Math.ceil((last + scene.chunk(last).size - start) / perRow) });
  }
  return bands;
}

/** @param {Band} band @param {number} rowHeight */
export const heightOf = (band, rowHeight) =>
  ({ heading: headingHeight, fold: foldHeight, rows: band.rows * rowHeight })[band.kind];

/** @param {Band[]} bands @param {number} rowHeight */
const totalHeight = (bands, rowHeight) => bands.reduce((sum, band) => sum + heightOf(band, rowHeight), 0);

/**
 * Lays memory out. Without a scale, it takes the closest at which all fits, but
 * not so close that ordinary chunks are folded. A small heap would rather scroll
 * than shrink its chunks out of sight.
 * @param {Scene} scene
 * @param {{width: number, height: number}} pane in rem
 * @param {number | undefined} scale bytes in a row
 * @param {boolean} [isZoomed] whether the user chose the scale
 */
export function layOut(scene, { width, height: room }, scale, isZoomed = false) {
  const isSmall = !isBusy(scene);
  const sizes = Float64Array.from(scene.chunks.values(), (chunk) => chunk.size).sort();
  const typical = sizes[Math.floor((sizes.length - 1) / 3)] ?? 0;
  const farthest = isSmall ? 128 * typical : 2 ** 40;

  let perRow = scale ?? (width < narrow ? 2 : 4) * closest;
  let large = Array.from(scene.starts);
  for (; ; perRow *= 2) {
    large = large.filter((start) => scene.chunk(start).size > perRow);
    const bands = bandsAt(scene, perRow, large);
    const rows = bands.reduce((sum, band) => sum + band.rows, 0);
    const hopeless = 2 * perRow > farthest || rows <= scene.regions.size;
    const fits = totalHeight(bands, isSmall ? row.twoLines : row.thin) <= room;
    const tooClose = perRow < 12 * typical && bands.filter((band) => band.kind === "fold").length > scene.regions.size;
    if (scale || hopeless || (fits && !tooClose)) {
      const shortest = isZoomed || isSmall ? row.oneLine : row.thin;
      const rowHeight = Math.max(shortest, Math.min(row.tallest, (room - totalHeight(bands, 0)) / Math.max(rows, 1)));
      const lines = Number(rowHeight >= row.oneLine) + Number(rowHeight >= row.twoLines);
      return { perRow, bands, rowHeight, height: totalHeight(bands, rowHeight), lines };
    }
  }
}
