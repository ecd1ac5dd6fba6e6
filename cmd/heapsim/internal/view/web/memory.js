// Memory in address order, to scale. Only the rows on the screen are drawn.

/** @import {Frame} from "heapsim/types.js" */
/** @import {Band} from "heapsim/bands.js" */
import { closest, heightOf, isBusy, layOut } from "heapsim/bands.js";
import { byId, bytes, classes, count, fill, hex, html, rem, styled } from "heapsim/dom.js";
import { drawRow, labelOf } from "heapsim/row.js";
import { chunkAttributes } from "heapsim/pointing.js";

const digitWidth = 0.47; // rem, in the addresses beside the rows
const tallest = 400_000; // rem; browsers cannot scroll much further

export class MemoryView {
  #pane = byId("memory-pane");
  /** @type {Frame | undefined} */ #frame;
  /** @type {ReturnType<typeof layOut> | undefined} */ #layout;
  /** @type {number | undefined} bytes in a row; undefined to fit the pane */ #scale;
  /** @type {number | undefined} */ #chosen;
  /** @type {number | undefined} the address that the user last zoomed in on */ #anchor;
  #gutter = 0; // rem
  /** @type {number[]} */ #lit = [];

  /** @param {() => void} onPaint called after the elements are replaced */
  constructor(onPaint) {
    this.onPaint = onPaint;
    this.#pane.addEventListener("scroll", () => this.#paint());
    this.#pane.addEventListener(
      "wheel",
      (event) => {
        if (!event.ctrlKey && !event.metaKey) return;
        event.preventDefault();
        this.zoom(event.deltaY < 0 ? 2 : 1 / 2);
      },
      { passive: false },
    );
    this.#pane.addEventListener("click", ({ target }) => {
      if (target instanceof HTMLElement && target.dataset.zoom) this.zoom(8, Number(target.dataset.zoom));
    });
  }

  /**
   * @param {Frame} frame
   * @param {number | undefined} chosen
   */
  draw(frame, chosen) {
    [this.#frame, this.#chosen, this.#anchor] = [frame, chosen, undefined];
    this.redraw();
  }

  redraw() {
    this.#arrange(this.#anchor ?? this.#chosen);
  }

  /** Starts afresh, for another recording. */
  prepare() {
    this.#frame = this.#scale = undefined;
  }

  /**
   * @param {number | undefined} factor undefined to fit the pane again
   * @param {number | undefined} addr to keep in sight
   */
  zoom(factor, addr = this.#addressInSight()) {
    if (!this.#layout || (factor && this.#layout.height * factor > tallest)) return;
    this.#scale = factor && Math.min(2 ** 40, Math.max(closest, this.#layout.perRow / factor));
    this.#arrange((this.#anchor = addr));
  }

  /** Returns what a zoom keeps in sight: what it kept last time, or the chosen chunk, or else the middle row. */
  #addressInSight() {
    const rows = Array.from(this.#pane.querySelectorAll("[data-row]"), (row) => Number(row.getAttribute("data-row")));
    const perRow = this.#layout?.perRow ?? 0;
    const kept = [this.#anchor, this.#chosen].find((addr) => addr && rows.some((row) => row <= addr && addr < row + perRow));
    return kept ?? rows[rows.length >> 1];
  }

  /** @param {number[]} starts chunks that are pointed at, to be picked out of their crowds */
  light(starts) {
    const [before, pane] = [this.#lit, this.#pane];
    this.#lit = starts.filter((start) => !pane.querySelector(`[data-chunk="${hex(start)}"]:not(.pin)`));
    if (String(before) !== String(this.#lit) && !pane.matches(":hover")) this.#paint();
  }

  /** @param {number | undefined} addr to scroll to */
  #arrange(addr) {
    const [frame, pane, unit] = [this.#frame, this.#pane, rem()];
    if (!frame || pane.clientHeight === 0) return;
    const room = { width: pane.clientWidth / unit, height: pane.clientHeight / unit - 0.6 };
    // A call's decisions share a scale that suits both its ends, so that a split or a merge can be watched.
    const ends =
      frame.position.decision && !this.#scale ? frame.atEnds((scene) => layOut(scene, room, undefined).perRow) : undefined;
    const layout = (this.#layout = layOut(frame.scene, room, this.#scale ?? (ends && Math.max(...ends)), Boolean(this.#scale)));
    const gutter = 0.8 + digitWidth * hex(layout.bands.at(-1)?.end ?? 0).length;
    styled(byId("rows"), { "--gutter": `${(this.#gutter = gutter)}rem` });
    styled(byId("rows"), { height: `${layout.height}rem` }).className = classes(
      layout.lines === 2 && "two-lines",
      isBusy(frame.scene) && "busy",
    );
    byId("scale").textContent = `${bytes(layout.perRow)} a row`;
    byId("fit").setAttribute("aria-pressed", String(!this.#scale));

    let top = 0;
    for (const band of layout.bands) {
      if (addr !== undefined && band.kind === "rows" && band.start <= addr && addr < band.end) {
        const y = (top + Math.floor((addr - band.start) / layout.perRow) * layout.rowHeight) * unit;
        if (y < pane.scrollTop || y + layout.rowHeight * unit > pane.scrollTop + pane.clientHeight)
          pane.scrollTop = y - pane.clientHeight / 3;
      }
      top += heightOf(band, layout.rowHeight);
    }
    this.#paint();
  }

  #paint() {
    const [frame, layout, pane, unit] = [this.#frame, this.#layout, this.#pane, rem()];
    if (!frame || !layout) return;
    const { perRow, rowHeight } = layout;
    const ruler = {
      frame,
      perRow,
      rem: unit,
      pixels: byId("rows").clientWidth - this.#gutter * unit,
      lines: layout.lines,
      attributes: chunkAttributes(frame),
      singled: new Set([...frame.focus, ...frame.scene.damaged(), ...this.#lit, this.#chosen ?? 0]),
    };
    const [from, to] = [pane.scrollTop / unit - rowHeight, (pane.scrollTop + pane.clientHeight) / unit];
    /** @type {HTMLElement[]} */
    const elements = [];
    /** @type {(element: HTMLElement, top: number, height: number) => void} */
    const place = (element, top, height) => void elements.push(styled(element, { top: `${top}rem`, height: `${height}rem` }));

    let top = 0;
    for (const band of layout.bands) {
      const height = heightOf(band, rowHeight);
      if (band.kind !== "rows" && top + height > from && top < to) {
        place(band.kind === "heading" ? heading(frame, band) : fold(ruler, band), top, height);
      }
      for (let i = Math.max(0, Math.floor((from - top) / rowHeight)); i < band.rows && top + i * rowHeight < to; i++) {
        const start = band.start + i * perRow;
        const row = html(
          "div",
          { class: "row", "data-row": start },
          html("code", {}, hex(start)),
          html("div", {}, ...drawRow(ruler, start, band.end)),
        );
        place(row, top + i * rowHeight, rowHeight);
      }
      top += height;
    }
    fill(
      byId("rows"),
      elements.length > 0 ? elements : [html("p", { class: "quiet" }, "The heap has no memory from the system.")],
    );
    this.onPaint();
  }
}

/** @param {Frame} frame @param {Band} band */
function heading({ scene }, { start, end }) {
  const name = html("b", {}, scene.regions.get(start)?.kind);
  return html("div", { class: "region" }, name, html("code", {}, `${hex(start)} to ${hex(end)}`), bytes(end - start));
}

/** @param {import("heapsim/row.js").Ruler} ruler @param {Band} band */
function fold({ frame, attributes }, { start, end }) {
  const chunk = frame.scene.around(start) ?? 0;
  const text = html("span", {}, `⋯ ${labelOf(frame, frame.scene.chunk(chunk))}: ${count(end - start, "more byte")} ⋯`);
  return html("div", { class: "row fold" }, html("code", {}, "⋮"), html("div", {}, html("div", attributes(chunk), text)));
}
