// The editor: a plain text area whose lines never wrap. The numbers are beside
// it and the marks behind it, so nothing that is drawn can move the caret.

/** @import {Frame, Place} from "heapsim/types.js" */
import { byId, classes, fill, html, styled } from "heapsim/dom.js";
import { marksOf } from "heapsim/listing.js";
import { wireTyping } from "heapsim/typing.js";

export class Editor {
  area = /** @type {HTMLTextAreaElement} */ (byId("text"));
  /** @type {string | undefined} the text that the recording is of */ ran;
  /** @type {Record<string, number | undefined>} lines, by the class of their mark */ #marks = {};
  /** @type {Record<number, number>} */ #firstCalls = {};

  constructor() {
    wireTyping(this.area);
    for (const type of ["input", "scroll"]) this.area.addEventListener(type, () => this.#paint());
    new ResizeObserver(() => this.#paint()).observe(this.area);
  }

  get text() {
    return this.area.value;
  }

  /** @param {string} text */
  open(text) {
    [this.area.value, this.ran] = [text, undefined];
    this.area.setSelectionRange(0, 0);
    this.area.scrollTo(0, 0);
    this.#paint();
  }

  /** @param {Frame} frame */
  draw(frame) {
    const { current, faulty } = marksOf(frame);
    this.#marks = { current: current?.line, faulty: faulty?.line };
    this.#firstCalls = frame.recording.sources?.[0].firstCalls ?? {};
    const line = faulty?.line ?? current?.line;
    if (line && this.ran === this.text) {
      const [{ area }, top] = [this, (line - 1) * this.#lineHeight];
      const isVisible = area.scrollTop <= top && top + this.#lineHeight <= area.scrollTop + area.clientHeight;
      if (!isVisible) area.scrollTop = top - area.clientHeight / 2;
    }
    this.#paint();
  }

  /** @param {Place | undefined} place */
  markOrigin(place) {
    if (this.#marks.origin === place?.line) return;
    this.#marks.origin = place?.line;
    this.#paint();
  }

  get #lineHeight() {
    return parseFloat(getComputedStyle(this.area).lineHeight);
  }

  /** Draws a row for each line in sight. Once the text is edited, the run's lines are not its lines. */
  #paint() {
    const { scrollTop, clientHeight, value } = this.area;
    const [height, isFresh] = [this.#lineHeight, this.ran === value];
    const last = Math.min(value.split("\n").length, Math.ceil((scrollTop + clientHeight) / height));
    const rows = [];
    for (let line = Math.floor(scrollTop / height) + 1; line <= last; line++) {
      const marks = Object.keys(this.#marks).filter((name) => isFresh && this.#marks[name] === line);
      const number = html("span", { class: "number", "data-call": isFresh && this.#firstCalls[line] }, String(line));
      rows.push(styled(html("div", { class: classes(...marks) }, number), { top: `${(line - 1) * height - scrollTop}px` }));
    }
    fill(byId("lines"), rows);
  }
}
