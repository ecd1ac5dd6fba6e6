// The chosen chunk, word by word.

/** @import {Frame, Word} from "heapsim/types.js" */
/** @import {Child} from "heapsim/dom.js" */
import { byId, classes, comma, count, fill, hex, html, reveal } from "heapsim/dom.js";
import { labelOf } from "heapsim/row.js";
import { chunkAttributes, stateName } from "heapsim/pointing.js";
import { linked } from "heapsim/story.js";

/** @typedef {{role: string, start: number, end: number}} Part */

/**
 * @param {Frame} frame
 * @param {number | undefined} start
 */
export function drawWords(frame, start) {
  const { scene, recording } = frame;
  if (start === undefined) {
    fill(byId("chunk-title"), []);
    fill(byId("origin"), []);
    fill(byId("words-pane"), [
      html("p", { class: "quiet" }, `Choose a ${recording.format.noun} in any picture to see its words.`),
    ]);
    return;
  }
  const chunk = scene.chunk(start);
  const facts = [chunk.name && stateName(frame, chunk), `${count(chunk.size, "byte")} at ${hex(start)}`];
  fill(byId("chunk-title"), [
    html("b", chunkAttributes(frame)(start), labelOf(frame, chunk)),
    html("span", {}, facts.filter(Boolean).join(", ")),
  ]);
  fill(byId("origin"), originOf(frame, start));

  let end = start;
  const parts = chunk.parts.map(([role, length]) => ({ role, start: end, end: (end += length) }));
  const { word } = recording.format;
  const isPlain = (/** @type {number} */ addr) => !frame.written.has(addr) && !scene.damage.has(addr);
  /** @type {HTMLElement[]} */
  const rows = [];
  for (let addr = start; addr < end;) {
    const part = parts.find((p) => addr < p.end) ?? parts[0];
    const lastWord = part.end - 1 - ((part.end - 1) % word);
    const recorded = Math.min(lastWord, part.start + chunk.window);
    if (addr >= recorded && addr < lastWord) {
      rows.push(skipped(`${count(lastWord - addr, "more byte")} of ${part.role}`));
      addr = lastWord;
      continue;
    }
    rows.push(...wordRows(frame, addr, start, parts));
    let next = addr + word;
    const same = () => scene.word(next)[0] === scene.word(addr)[0] && isPlain(next) === isPlain(addr) && !scene.damage.has(next);
    while (next < recorded && same()) next += word;
    if (next - addr > 2 * word) rows.push(skipped(`the same, ${comma((next - addr) / word - 1)} more times`));
    addr = next - addr > 2 * word ? next : addr + word;
  }
  const elsewhere = [...scene.damage].filter(
    ([addr, damage]) => damage.chunk === start && !rows.some((row) => row.dataset.addr === hex(addr)),
  );
  const pane = fill(byId("words-pane"), [...elsewhere.map(([, damage]) => damageNote(frame, damage.text)), ...rows]);
  reveal(pane, pane.querySelector(".damage") ?? pane.querySelector(".written"));
}

/**
 * Says which calls allocated a block and freed it, with a way to each that the page has.
 * @param {Frame} frame
 * @param {number} start
 */
function originOf({ scene, recording: { freed = {}, first, last } }, start) {
  const { id, born, site } = scene.chunk(start);
  /** @param {number} call */
  const way = (call) =>
    first <= call && call <= last
      ? html("button", { class: "follow", "data-call": call, "data-pin": start }, `call ${comma(call)}`)
      : `call ${comma(call)}`;
  if (!born && !site) return [];
  const end = id === undefined ? undefined : freed[id];
  return [
    html("span", {}, "allocated", ...(born ? [" by ", way(born)] : []), site && ` at ${site}`),
    end !== undefined && html("span", { class: "end" }, "freed by ", way(end)),
  ];
}

/** @param {string} text */
const skipped = (text) => html("div", { class: "skipped" }, `⋮ ${text}`);

/** @param {Frame} frame @param {string} text */
const damageNote = (frame, text) => html("div", { class: "damage" }, ...linked(frame, text));

/**
 * @param {Frame} frame
 * @param {number} addr
 * @param {number} start of the chunk
 * @param {Part[]} parts
 */
function wordRows(frame, addr, start, parts) {
  const { scene, recording, written } = frame;
  const { word, roles, flags } = recording.format;
  const own = parts.filter((part) => part.start < addr + word && addr < part.end);
  const [{ role }] = own;
  const { show, note } = roles[role];
  const value = (/** @type {Word} */ [digits]) => (show === "bytes" ? byteCells(digits, addr, word, own) : ["0x" + digits]);
  const old = written.get(addr) ?? ["0"];
  const [digits, , ...bits] = scene.word(addr);
  const flag = (/** @type {boolean} */ isSet, /** @type {number} */ i) =>
    html("span", { class: classes("flag", isSet && "set") }, `${flags[i]} ${Number(isSet)}`);
  const damage = scene.damage.get(addr);
  const row = html(
    "div",
    {
      class: classes("word", show, written.has(addr) && "written", damage && "has-damage"),
      "data-addr": hex(addr),
      title: `${hex(addr)}: ${note}`,
    },
    html("code", { class: "offset" }, `+${addr - start}`),
    html("span", { class: "role" }, own.map((part) => part.role).join(", ")),
    html(
      "span",
      { class: "contents" },
      html("code", { class: "value" }, ...value(scene.word(addr))),
      html("span", { class: "meaning" }, ...meaning(frame, addr, start, show)),
      show === "tag" && html("span", { class: "flags" }, ...bits.map(flag)),
      written.has(addr) && old[0] !== digits && html("code", { class: "was" }, "was ", ...value(old)),
    ),
  );
  return damage ? [row, damageNote(frame, damage.text)] : [row];
}

/** @param {string} digits @param {number} word */
const inMemoryOrder = (digits, word) =>
  digits
    .padStart(2 * word, "0")
    .match(/../g)
    ?.reverse() ?? [];

/** @param {string} digits @param {number} addr @param {number} word @param {Part[]} parts */
const byteCells = (digits, addr, word, parts) =>
  inMemoryOrder(digits, word).flatMap((pair, i) => [
    i === 4 && html("wbr"),
    html("span", { class: classes("byte", parts.find((part) => addr + i < part.end)?.role) }, pair),
  ]);

/**
 * @param {Frame} frame
 * @param {number} addr
 * @param {number} start of the chunk
 * @param {string} show
 * @returns {Child[]}
 */
function meaning(frame, addr, start, show) {
  const { scene, recording } = frame;
  const { word, bins, noun } = recording.format;
  const [digits, size] = scene.word(addr);
  const value = scene.link(addr);
  const target = scene.around(value);
  const follow = (/** @type {number} */ to) => {
    const { name, size } = scene.chunk(to);
    return html(
      "button",
      { class: "follow", "data-chunk": hex(to) },
      `→ ${to === start ? "itself" : (name ?? count(size, "byte"))}`,
    );
  };
  switch (show) {
    case "tag":
      return [size !== undefined && html("b", {}, `size ${comma(size)}`)];
    case "link": {
      const bin = bins.find(({ head }) => head === value);
      return [value === target ? follow(value) : value === 0 ? "none" : bin ? `head of ${bin.name}` : `no ${noun}`];
    }
    case "before": {
      const before = scene.around(start - 1);
      const [role] = before === undefined ? [] : (scene.chunk(before).parts.at(-1) ?? []);
      return before === undefined ? [] : [role === "foot" ? `${comma(value)}, foot of` : "used by", follow(before)];
    }
    case "number":
      return [value < 2 ** 28 && comma(value)];
  }
  if (target !== undefined) return [follow(target)];
  const text = inMemoryOrder(digits, word)
    .map((pair) => String.fromCharCode(parseInt(pair, 16)))
    .join("");
  return [/[!-~]/.test(text) && html("code", {}, text.replace(/[^ -~]/g, "·"))];
}
