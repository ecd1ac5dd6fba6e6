// Holds the position, and draws every view when it changes.

/** @import {Frame, Position, Recording} from "heapsim/types.js" */
import { drawBins } from "heapsim/bins.js";
import { byId, comma, hex } from "heapsim/dom.js";
import { MemoryView } from "heapsim/memory.js";
import { Playhead } from "heapsim/playhead.js";
import { markChunks } from "heapsim/pointing.js";
import { drawResults, listResults } from "heapsim/results.js";
import { drawSource, markLine } from "heapsim/source.js";
import { drawStory } from "heapsim/story.js";
import { drawChart, drawCursor } from "heapsim/timeline.js";
import { drawWords } from "heapsim/words.js";

export class Viewer {
  /** @type {Playhead | undefined} */ #playhead;
  /** @type {Frame | undefined} */ frame;
  /** @type {number | undefined} an address that the user chose; else the call's own chunk shows */ pinned;
  /** @type {number | undefined} */ #chosen;
  /** @type {number[]} */ #lit = [];
  /** Moves run one after another, so that no key press is lost while a reel unpacks. */
  #moves = Promise.resolve();
  memory = new MemoryView(() => this.#mark());

  /** @param {Recording} recording */
  load(recording) {
    return this.#inTurn(async () => {
      [this.#playhead, this.frame, this.pinned] = [new Playhead(recording), undefined, undefined];
      document.title = `${recording.title} · heapsim`;
      byId("title").textContent = recording.title;
      byId("settings").textContent = recording.settings;
      drawChart(recording);
      listResults(recording);
    });
  }

  /**
   * Goes to the position that a function picks, given the present frame.
   * @param {(frame: Frame | undefined) => Position | undefined} pick
   */
  move(pick) {
    return this.#inTurn(async () => {
      const position = pick(this.frame);
      if (!this.#playhead || !position) return;
      this.frame = await this.#playhead.seek(position);
      await drawSource(this.frame, this.#playhead);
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
    drawStory(frame);
    drawBins(frame);
    drawWords(frame, this.#chosen);
    drawCursor(frame);
    drawResults(frame);
    this.memory.draw(frame, this.#chosen);
    this.onDraw();
  }

  onDraw = () => {};

  /** The URL fragment that leads back to what is shown. */
  get fragment() {
    const { call, decision } = this.frame?.position ?? { call: 0 };
    return `#call=${call}${decision ? `&decision=${decision}` : ""}${this.pinned ? `&chunk=${hex(this.pinned)}` : ""}`;
  }

  /** @param {number | undefined} addr */
  pin(addr) {
    this.pinned = addr;
    this.draw();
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
    markLine("origin", this.frame?.scene.chunks.get(this.#lit[0])?.line);
  }
}
