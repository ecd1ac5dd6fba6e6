// The bins: both bitmaps, and a card for each bin that holds a chunk. The links
// drawn are the recorded words themselves, so a damaged one shows as it is.

/** @import {Change, Frame, Recording} from "heapsim/types.js" */
import { byId, classes, comma, count, fill, hex, html, reveal } from "heapsim/dom.js";
import { bringForward } from "heapsim/panels.js";
import { chunkAttributes } from "heapsim/pointing.js";
import { drawTrie } from "heapsim/trie.js";
import { chainAfter } from "heapsim/chains.js";

/** How many chunks of a bin are drawn. A list has more room, since its order decides the fit. */
const mostShown = { ring: 5, list: 24, trie: 0 };

/** @param {Frame} frame */
export function drawBins(frame) {
  const { scene, shown, recording } = frame;
  const { bins, bitmaps = [], noun, listsTitle } = recording.format;
  const visited = shown.flatMap((decision) => decision.bins ?? []);
  const active = new Set([...visited, ...Array.from(frame.focus).flatMap((start) => scene.chunk(start).bin ?? [])]);
  fill(
    byId("bitmaps"),
    bitmaps.map((map) => bitmap(frame, map.name, map.bins, active)),
  );

  const attributes = chunkAttributes(frame);
  const cards = [...bins.keys()]
    .filter((n) => scene.bins.has(n))
    .map((n) => {
      const { name, sizes, shape } = bins[n];
      const title = html("h4", {}, html("b", {}, name), [sizes, count(scene.bins.get(n) ?? 0, noun)].filter(Boolean).join(" · "));
      const picture = (shape === "trie" ? drawTrie : drawChain)(frame, n, attributes);
      return html("div", { class: classes("card", active.has(n) && "active"), "data-bin": name }, title, picture);
    });
  const pane = byId("bins-pane");
  fill(
    byId("cards"),
    cards.length > 0
      ? cards
      : [html("p", { class: "quiet" }, `The ${listsTitle.toLowerCase()} ${bins.length > 1 ? "are" : "is"} empty.`)],
  );
  const latest = [...active].findLast((n) => scene.bins.has(n));
  const card = pane.querySelector(`[data-bin="${bins[latest ?? -1]?.name}"]`);
  reveal(pane, card);
  const focus = [...(card?.querySelectorAll(".focus") ?? [])].at(-1) ?? null;
  reveal(pane, focus);
  const trie = focus?.closest(".scroller");
  if (focus && trie)
    trie.scrollLeft += focus.getBoundingClientRect().left - trie.getBoundingClientRect().left - trie.clientWidth / 2;
}

/**
 * Sizes the panel once for a whole run, so that memory has the same room at every step.
 * @param {Recording} recording
 * @param {Change[]} sample of its changes
 */
export function prepareBins({ format, batches }, sample) {
  const changes = sample.filter(([table]) => table === "bin");
  const hasDeepTrie = changes.some(([, bin, chunks]) => format.bins[bin].shape === "trie" && chunks > 2);
  const isRoomy = batches.length > 1 || hasDeepTrie || new Set(changes.map(([, bin]) => bin)).size > 6;
  if (format.bins.length === 0 && byId("bins").matches(".forward")) bringForward("memory");
  document.body.dataset.bins = format.bins.length === 0 ? "none" : isRoomy ? "large" : "small";
}

/**
 * @param {Frame} frame
 * @param {string} name
 * @param {number[]} numbers its bins, from bit 0 up
 * @param {Set<number>} active
 */
function bitmap({ scene, recording }, name, numbers, active) {
  const cells = numbers.map((n) => {
    const { name, sizes, index } = recording.format.bins[n];
    const isSet = scene.bins.has(n);
    const cell = html(
      "span",
      { class: classes("bit", isSet && "set", active.has(n) && "active"), title: `${name}: ${sizes}` },
      String(index),
    );
    cell.addEventListener("click", () => reveal(byId("bins-pane"), byId("bins-pane").querySelector(`[data-bin="${name}"]`)));
    return cell;
  });
  const value = numbers.reduce((sum, n, bit) => sum + Number(scene.bins.has(n)) * 2 ** bit, 0);
  return html("div", { id: name }, html("b", {}, name), ...cells, html("code", {}, "0x" + value.toString(16).padStart(8, "0")));
}

/**
 * @param {Frame} frame
 * @param {number} bin
 * @param {ReturnType<typeof chunkAttributes>} attributes
 */
function drawChain(frame, bin, attributes) {
  const { head, shape } = frame.recording.format.bins[bin];
  const { members, broken } = chainAfter(frame, bin, head);
  const [most, isList] = [mostShown[shape], shape === "list"];
  const items = [html("span", { class: "anchor" }, "head")];
  let hidden = 0;
  for (const [i, start] of members.entries()) {
    if (i >= most - 2 && i < members.length - 1 && members.length > most && !frame.focus.has(start)) {
      hidden++;
      continue;
    }
    if (hidden > 0) items.push(html("span", { class: "more" }, `${comma(hidden)} more`));
    items.push(html("span", attributes(start), isList && html("b", {}, comma(frame.scene.chunk(start).size), " "), hex(start)));
    hidden = 0;
  }
  if (broken) items.push(html("span", { class: "broken", title: "This link leads astray." }, `✕ ${broken}`));
  else if (isList) items.push(html("span", { class: "vacant" }, "NULL"));
  const arrow = (/** @type {number} */ i) => (items[i].matches(".broken, .vacant") || (isList && i === 1) ? "→" : "⇄");
  const joined = items.flatMap((item, i) => (i > 0 ? [html("i", {}, arrow(i)), item] : [item]));
  return html(
    "div",
    { class: "scroller" },
    html("div", { class: classes("ring", isList ? "list" : !broken && "closed") }, ...joined),
  );
}
