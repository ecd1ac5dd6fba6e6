// The heap at one moment: a few tables, which recorded changes fill and empty.

/** @import {Change, Chunk, Damage, Region, Word} from "heapsim/types.js" */
import { countUpTo } from "heapsim/dom.js";

export class Scene {
  /** @type {Map<number, Region>} */ regions = new Map();
  /** @type {Map<number, Chunk>} */ chunks = new Map();
  /** @type {Map<number, number>} how many chunks each bin has, while its bit is set */ bins = new Map();
  /** @type {Map<number, Damage>} */ damage = new Map();
  /** @type {Map<number, Word>} */ words = new Map();

  /** @type {Record<Change[0], Map<number, any>>} */
  #tables = {
    region: this.regions,
    chunk: this.chunks,
    bin: this.bins,
    damage: this.damage,
    word: this.words,
    wrote: this.words,
  };
  /** @type {Float64Array | undefined} */ #starts;

  /**
   * Makes a change, and returns the one that undoes it.
   * @param {Change} change
   * @returns {Change}
   */
  apply([name, key, value]) {
    const table = this.#tables[name];
    const old = table.get(key);
    if (value === null) table.delete(key);
    else table.set(key, value);
    if (name === "chunk" && !(old && value)) this.#starts = undefined;
    return [name, key, old ?? null];
  }

  /** The chunks' addresses, in order. */
  get starts() {
    return (this.#starts ??= Float64Array.from(this.chunks.keys()).sort());
  }

  /** @param {number} start of a chunk that exists */
  chunk(start) {
    return /** @type {Chunk} */ (this.chunks.get(start));
  }

  /**
   * Returns the start of the chunk in which an address lies.
   * @param {number} addr
   * @returns {number | undefined}
   */
  around(addr) {
    const start = this.starts[countUpTo(this.starts, addr) - 1];
    return start !== undefined && addr < start + this.chunk(start).size ? start : undefined;
  }

  /**
   * @param {number} addr
   * @returns {Word}
   */
  word(addr) {
    return this.words.get(addr) ?? ["0"];
  }

  /** @param {number} addr of a word that holds an address */
  link(addr) {
    return parseInt(this.word(addr)[0], 16);
  }

  /** Returns the chunks that have a damaged word. */
  damaged() {
    return new Set(Array.from(this.damage.values(), (damage) => damage.chunk));
  }
}
