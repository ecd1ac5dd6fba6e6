// The names that differ between allocators, and the key to memory's colours.

/** @import {Change, Recording} from "heapsim/types.js" */
import { byId, fill, html } from "heapsim/dom.js";

/** @param {string} look @param {string} label */
const entry = (look, label) => html("span", {}, html("i", { class: look }), label);

/**
 * @param {Recording} recording
 * @param {Change[]} sample of its changes; a short run's key has only what it uses
 */
export function drawLegend({ format, batches }, sample) {
  const titles = { words: format.noun[0].toUpperCase() + format.noun.slice(1), bins: format.listsTitle };
  for (const [id, title] of Object.entries(titles))
    for (const button of document.querySelectorAll(`[data-do="${id}"], [data-tab="${id}"]`)) button.textContent = title;

  const chunks = sample.flatMap(([table, , value]) => (table === "chunk" && value ? [value] : []));
  const used = new Set(chunks.flatMap(({ state, parts }) => [state, ...parts.flat()]));
  const isUsed = (/** @type {string} */ name) => used.has(name) || batches.length > 1;
  const states = Map.groupBy(
    format.states.filter(({ name }) => isUsed(name)),
    ({ look }) => look,
  );
  const strips = Map.groupBy(
    [...used].filter((name) => name in format.roles),
    (role) => format.roles[role].strip,
  );
  fill(byId("legend"), [
    ...Array.from(states, ([look, alike]) => entry(`chunk ${look}`, alike.map(({ label }) => label).join(", "))),
    ...Array.from(strips, ([strip, roles]) => strip && entry(`strip ${strip}`, roles.join(", "))),
    (batches.length > 1 || sample.some(([table]) => table === "damage")) && entry("chunk damaged", "damaged"),
    (batches.length > 1 || chunks.length > 500) && entry("crowd", "many small, by share live"),
  ]);
}
