// A lesson's text and calls in one order, and the stops that Next makes in it.
//
// A heading starts a part, which is what shows at one time. A part has one
// section, and another after each question. A position in a lesson is a call
// and a section, since several sections may lie between two calls.

/** @import {Call, Frame, Move, Recording} from "heapsim/types.js" */
/** @import {Block} from "heapsim/prose.js" */
import { isMidCall } from "heapsim/moves.js";
import { blocksOf } from "heapsim/prose.js";

/**
 * Text comes after its call. A call that the lesson explains is an item of its
 * own, and the others, which only set the scene, come in runs.
 * @typedef {{block: Block, after: number}} Text
 * @typedef {{first: number, last: number, explained: boolean}} Run
 * @typedef {{part: number, after: number, isAnswer: boolean, items: (Text | Run)[]}} Section
 * @typedef {{call: number, section: number}} Stop
 */

export class Outline {
  /** @type {string[]} each part's heading */ parts = [""];
  /** @type {Section[]} */ sections = [{ part: 0, after: 0, isAnswer: false, items: [] }];
  /** @type {Stop[]} */ stops;

  /**
   * @param {Recording} recording
   * @param {(Call | undefined)[]} calls by number
   */
  constructor({ output = [], last }, calls) {
    this.calls = calls;
    const printed = new Map(output.map(({ call, texts }) => [call, texts]));
    for (let n = 0; n <= last; n++) {
      if (n > 0) this.#addCall(n);
      for (const block of blocksOf(printed.get(n) ?? [])) this.#addText(block, n);
    }
    this.stops = this.sections.flatMap((_, section) => this.#stopsIn(section).map((call) => ({ call, section })));
  }

  get #items() {
    return this.sections[this.sections.length - 1].items;
  }

  /** @param {number} n */
  #addCall(n) {
    const explained = Boolean(this.calls[n]?.explained);
    if (explained) this.#setSceneBeforeQuestion();
    const before = this.#items.at(-1);
    if (before && "last" in before && !before.explained && !explained) before.last = n;
    else this.#items.push({ first: n, last: n, explained });
  }

  /** Calls between a question and the call that answers it make the heap that it asks about, so it waits for them. */
  #setSceneBeforeQuestion() {
    const [asking, answer] = this.sections.slice(-2);
    const [run, ...others] = this.#items;
    if (!answer?.isAnswer || !run || others.length > 0 || !("last" in run) || run.explained) return;
    const question = /** @type {Text} */ (asking.items.pop());
    asking.items.push(run, { ...question, after: run.last });
    Object.assign(answer, { after: run.last, items: [] });
  }

  /** @param {Block} block @param {number} after */
  #addText(block, after) {
    /** @param {boolean} isAnswer */
    const startSection = (isAnswer) => this.sections.push({ part: this.parts.length - 1, after, isAnswer, items: [] });
    if (block.kind !== "heading") {
      this.#items.push({ block, after });
      if (block.kind === "question") startSection(true);
    } else if (this.parts.length === 1 && !this.parts[0]) {
      this.parts[0] = block.lines[0];
    } else {
      if (this.#items.length === 0 && this.sections.at(-1)?.isAnswer) this.sections.pop(); // the new part is the answer
      this.parts.push(block.lines[0]);
      startSection(false);
    }
  }

  /** @param {number} section */
  #stopsIn(section) {
    const { after, items } = this.sections[section];
    const startsWithCall = items.length > 0 && "last" in items[0];
    // Calls that only tidy up at the end of a part pass as the page is turned.
    const isSkipped = (/** @type {Run} */ run) =>
      !run.explained && run === items.at(-1) && run !== items[0] && section < this.sections.length - 1;
    const calls = items.flatMap((item) => ("last" in item && !isSkipped(item) ? [item.last] : []));
    return section > 0 && startsWithCall ? calls : [after, ...calls];
  }

  /** @param {number} call the section that a call is made in */
  sectionOf(call) {
    return Math.max(
      0,
      this.sections.findLastIndex(({ after }) => after < call),
    );
  }

  /**
   * Returns the section nearest to the one wanted that a frame can be in.
   * @param {Frame} frame
   * @param {number} [wanted]
   */
  sectionAt({ position: { call, decision } }, wanted = 0) {
    const own = this.sectionOf(call);
    return decision ? own : Math.max(own, Math.min(wanted, this.sectionOf(call + 1)));
  }

  /**
   * Returns how a stop compares with a frame: above 0 if it comes later.
   * @param {Stop} stop
   * @param {Frame} frame
   */
  #compare(stop, frame) {
    const { call, section = 0 } = frame.position;
    return stop.section - section || stop.call - (isMidCall(frame) ? call - 0.5 : call);
  }

  /** @param {Frame} frame */
  next(frame) {
    return this.stops.find((stop) => this.#compare(stop, frame) > 0);
  }

  /** @param {Frame} frame */
  previous(frame) {
    return this.stops.findLast((stop) => this.#compare(stop, frame) < 0);
  }

  /** @param {Move | undefined} stop reports whether it is at a call whose story shows */
  tells(stop) {
    return stop !== undefined && Boolean(this.calls[stop.call]?.explained) && stop.section === this.sectionOf(stop.call);
  }
}
