// Holds the position, and draws every view when it changes.

/** @import {Frame, Move, Place, Recording} from "heapsim/types.js" */
/** @import {Lesson} from "heapsim/lesson.js" */
import { drawBins, prepareBins } from "heapsim/bins.js";
import { byId, comma } from "heapsim/dom.js";
import { drawLegend } from "heapsim/legend.js";
import { Listing } from "heapsim/listing.js";
import { MemoryView } from "heapsim/memory.js";
import { Playhead } from "heapsim/playhead.js";
import { markChunks } from "heapsim/pointing.js";
import { drawResults, listResults } from "heapsim/results.js";
import { drawStory } from "heapsim/story.js";
import { drawChart, drawCursor } from "heapsim/timeline.js";
import { drawWords } from "heapsim/words.js";

/**
 * What shows the program: a listing, or the editor.
 * @typedef {object} Program
 * @property {(frame: Frame, playhead: Playhead) => Promise<void> | void} draw
 * @property {(place: Place | undefined) => void} markOrigin
 */

export class Viewer {
  /** @type {Playhead | undefined} */ #playhead;
  /** @type {Frame | undefined} */ frame;
  /** @type {Lesson | undefined} it takes the place of the program and the story */ lesson;
  /** @type {Program} */ program = new Listing(() => this.move((frame) => frame?.position));
  /** @type {number | undefined} an address that the user chose; else the call's own chunk shows */ pinned;
  /** @type {number | undefined} */ #chosen;
  /** @type {number[]} */ #lit = [];
  /** Moves run one after another, so that no key press is lost while a batch unpacks. */
  #moves = Promise.resolve();
  memory = new MemoryView(() => this.#mark());
  onChange = () => {};

  /**
   * @param {Recording} recording
   * @param {Lesson} [lesson]
   */
  load(recording, lesson) {
    return this.#inTurn(async () => {
      const playhead = new Playhead(recording);
      await lesson?.read(playhead);
      [this.#playhead, this.lesson, this.frame, this.pinned] = [playhead, lesson, undefined, undefined];
      document.title = `${lesson?.title ?? recording.title} · heapsim`;
      byId("title").textContent = recording.title;
      byId("settings").textContent = byId("settings").title = recording.settings;
      this.memory.prepare();
      const sample = await playhead.sample();
      prepareBins(recording, sample);
      drawLegend(recording, sample);
      drawChart(recording);
      listResults(recording);
    });
  }

  /** Blanks the panels until there is another recording. */
  unload() {
    return this.#inTurn(async () => {
      this.#playhead = this.frame = this.lesson = undefined;
      document.body.classList.add("blank");
      byId("settings").textContent = "";
    });
  }

  /**
   * Goes to the position that a function picks, given the present frame.
   * @param {(frame: Frame | undefined) => Move | undefined} pick
   */
  move(pick) {
    return this.#inTurn(async () => {
      const [move, before] = [pick(this.frame), this.frame?.position.call];
      if (!this.#playhead || !move) return;
      const frame = (this.frame = await this.#playhead.seek(move));
      frame.position.finding = move.finding;
      frame.position.section = this.lesson?.outline.sectionAt(frame, move.section);
      const meetsMistake = frame.position.call !== before && frame.call?.decisions.some((decision) => decision.mistake);
      if (move.pin !== undefined || meetsMistake) this.pinned = move.pin ?? undefined;
      document.body.classList.remove("blank");
      if (!this.lesson) await this.program.draw(frame, this.#playhead);
      this.#lit = [];
      this.draw();
    });
  }

  /** @param {() => Promise<void>} work */
  #inTurn(work) {
    return (this.#moves = this.#moves.then(work).catch(reportError));
  }

  draw() {
    const { frame } = this;
    if (!frame) return;
    const { position, recording, call, scene } = frame;
    const candidates = [this.pinned, ...(position.decision ? frame.focus : []), call?.subject, ...frame.focus];
    this.#chosen = candidates.map((addr) => addr && scene.around(addr)).find(Boolean);
    byId("call").textContent = `call ${comma(position.call)} of ${comma(recording.last)}`;
    byId("decision").textContent = position.decision ? `decision ${position.decision} of ${call?.decisions.length}` : "";
    byId("unpin").hidden = this.pinned === undefined;
    if (this.lesson) this.lesson.draw(frame);
    else drawStory(frame);
    drawBins(frame);
    drawWords(frame, this.#chosen);
    drawCursor(frame);
    drawResults(frame);
    this.memory.draw(frame, this.#chosen);
    this.onChange();
  }

  /** @param {number | undefined} addr */
  pin(addr) {
    this.pinned = addr;
    this.draw();
  }

  /** @param {1 | -1} direction pins the chunk after or before the chosen one */
  pinNeighbour(direction) {
    const starts = this.frame?.scene.starts;
    if (!starts?.length) return;
    const index = this.#chosen ? starts.indexOf(this.#chosen) + direction : 0;
    this.pin(starts[index] ?? this.#chosen);
  }

  /** @param {number[]} starts the chunks that are pointed at */
  light(starts) {
    if (String(starts) === String(this.#lit)) return;
    this.#lit = starts;
    this.memory.light(starts);
    this.#mark();
  }

  #mark() {
    markChunks("chosen", this.#chosen ? [this.#chosen] : []);
    markChunks("lit", this.#lit);
    this.program.markOrigin(this.frame?.scene.chunks.get(this.#lit[0]));
  }
}
