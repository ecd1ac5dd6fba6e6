// What links the views. An element that stands for a chunk has its address in
// data-chunk, and pointing at one lights them all. A sentence lights the chunks
// in its data-about.

/** @import {Chunk, Frame} from "heapsim/types.js" */
import { classes, count, hex } from "heapsim/dom.js";

/** @param {Frame} frame @param {Chunk} chunk */
export const stateOf = ({ recording }, { state }) =>
  recording.format.states.find(({ name }) => name === state) ?? { label: state, look: "fixed" };

/**
 * A free chunk goes by its bin's name, unless all are in the one.
 * @param {Frame} frame
 * @param {Chunk} chunk
 */
export function stateName(frame, chunk) {
  const { bins } = frame.recording.format;
  return chunk.bin !== undefined && bins.length > 1 ? bins[chunk.bin].name : stateOf(frame, chunk).label;
}

/**
 * Returns a function that gives the attributes of an element standing for a chunk.
 * @param {Frame} frame
 */
export function chunkAttributes(frame) {
  const damaged = frame.scene.damaged();
  return (/** @type {number} */ start) => {
    const chunk = frame.scene.chunk(start);
    const facts = [
      chunk.name,
      stateName(frame, chunk),
      `${count(chunk.size, "byte")} at ${hex(start)}`,
      damaged.has(start) && "damaged",
    ];
    return {
      "data-chunk": hex(start),
      class: classes("chunk", stateOf(frame, chunk).look, damaged.has(start) && "damaged", frame.focus.has(start) && "focus"),
      title: facts.filter(Boolean).join(" · "),
    };
  };
}

/**
 * Returns the chunks that an event's target stands for.
 * @param {Event} event
 */
export function chunksOf({ target }) {
  const element = target instanceof Element ? target.closest("[data-chunk], [data-about]") : null;
  const named = element?.getAttribute("data-chunk") ?? element?.getAttribute("data-about");
  return named ? named.split(" ").map(Number) : [];
}

/**
 * Gives a class to every element of some chunks, and takes it from the others.
 * @param {string} name
 * @param {number[]} starts
 */
export function markChunks(name, starts) {
  for (const element of document.querySelectorAll("." + name)) element.classList.remove(name);
  for (const start of starts) {
    for (const element of document.querySelectorAll(`[data-chunk="${hex(start)}"]`)) element.classList.add(name);
  }
}
