// Finds any moment of a recording. Each batch starts with the whole scene, so a
// seek unpacks one batch and applies, or undoes, some of its changes.

/** @import {Call, Change, Decision, Frame, Position, Recording, Batch} from "heapsim/types.js" */
import { countUpTo } from "heapsim/dom.js";
import { Scene } from "heapsim/scene.js";

const batchesKept = 6;

/**
 * @param {string} packed JSON, gzipped, in base 64
 * @returns {Promise<Batch>}
 */
async function unpack(packed) {
  const text = atob(packed);
  const zipped = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) zipped[i] = text.charCodeAt(i);
  /** @type {Batch} */
  const batch = await new Response(new Blob([zipped]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
  expand(batch.start);
  for (const call of batch.calls) for (const decision of call.decisions) expand(decision.changes);
  return batch;
}

/** In the order of their numbers in changes.go. */
const tables = ["region", "chunk", "bin", "damage", "word", "wrote"];

/**
 * Undoes what keeps a page small: a table is a number, a key is its difference
 * from the one before, and a word that is no head is only its digits.
 * @param {any[][]} changes
 */
function expand(changes = []) {
  let key = 0;
  for (const change of changes) {
    change[0] = tables[change[0]];
    change[1] = key += change[1];
    if (typeof change[2] === "string") change[2] = [change[2]];
  }
}

export class Playhead {
  /** @type {Map<number, Promise<Batch>>} the latest used comes last */ #unpacked = new Map();
  /** @type {Batch | undefined} */ #batch;
  /** @type {Decision[]} all of the batch's */ #decisions = [];
  /** @type {Change[][]} for each decision that has been applied, how to undo it */ #undo = [];
  #scene = new Scene();

  /** @param {Recording} recording */
  constructor(recording) {
    this.recording = recording;
    this.firsts = recording.batches.map((batch) => batch.first);
  }

  /**
   * Returns the batch that has a call, and the call's place in it.
   * @param {number} number
   */
  async #find(number) {
    const index = Math.max(0, countUpTo(this.firsts, number) - 1);
    const batch = this.#unpacked.get(index) ?? unpack(this.recording.batches[index].packed);
    this.#unpacked.delete(index);
    this.#unpacked.set(index, batch);
    if (this.#unpacked.size > batchesKept) this.#unpacked.delete([...this.#unpacked.keys()][0]);
    return { batch: await batch, place: number - this.firsts[index] };
  }

  /**
   * @param {number} number
   * @returns {Promise<Call | undefined>}
   */
  async call(number) {
    const { batch, place } = await this.#find(number);
    return batch.calls[place];
  }

  /** Returns every change of the first batch, as a sample of the run. */
  async sample() {
    const { batch } = await this.#find(0);
    return [...batch.start, ...batch.calls.flatMap((call) => call.decisions.flatMap((decision) => decision.changes ?? []))];
  }

  /**
   * Moves to the nearest position that exists. Earlier frames share the scene,
   * and so are of no more use.
   * @param {Position} wanted
   * @returns {Promise<Frame>}
   */
  async seek(wanted) {
    const { recording } = this;
    const number = Math.max(recording.first - 1, Math.min(recording.last, wanted.call));
    const { batch, place } = await this.#find(number);
    /** @type {Call | undefined} */
    const call = batch.calls[place];
    const all = call?.decisions ?? [];
    const decision = call && wanted.decision ? Math.max(1, Math.min(all.length, wanted.decision)) : undefined;
    const made = all.slice(0, decision);
    const shown = decision ? made.slice(-1) : made;

    const before = batch.calls.slice(0, Math.max(0, place)).reduce((sum, c) => sum + c.decisions.length, 0);
    this.#wind(batch, before + made.length);
    const scene = this.#scene;
    const undone = this.#undo
      .slice(this.#undo.length - shown.length)
      .flat()
      .reverse();
    return {
      recording,
      scene,
      call,
      made,
      shown,
      position: { call: number, decision },
      gauges: (made.length < all.length ? batch.calls[place - 1] : call)?.gauges ?? batch.gauges,
      focus: new Set(shown.flatMap((d) => d.about ?? []).flatMap((addr) => scene.around(addr) ?? [])),
      written: new Map(undone.filter(([table]) => table === "wrote").map(([, addr, old]) => [addr, old])),
      atEnds: (look) => {
        const seen = [before, before + all.length].map((applied) => (this.#wind(batch, applied), look(scene)));
        this.#wind(batch, before + made.length);
        return seen;
      },
    };
  }

  /**
   * @param {Batch} batch
   * @param {number} applied how many of its decisions the scene should have
   */
  #wind(batch, applied) {
    if (batch !== this.#batch) {
      this.#batch = batch;
      this.#decisions = batch.calls.flatMap((call) => call.decisions);
      this.#undo = [];
      this.#scene = new Scene();
      for (const change of batch.start) this.#scene.apply(change);
    }
    while (this.#undo.length < applied) {
      const { changes = [] } = this.#decisions[this.#undo.length];
      this.#undo.push(changes.map((change) => this.#scene.apply(change)));
    }
    while (this.#undo.length > applied) {
      for (const change of this.#undo.pop()?.reverse() ?? []) this.#scene.apply(change);
    }
  }
}
