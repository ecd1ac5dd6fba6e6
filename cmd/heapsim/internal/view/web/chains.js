// Following recorded links. A script may have overwritten any of them, so a
// link counts only if it leads to a chunk of the bin that has not been seen.

/** @import {Frame} from "heapsim/types.js" */

/**
 * Returns the chunks that fd leads through, from an anchor round to it again, or to the 0 that ends a list.
 * @param {Frame} frame
 * @param {number} bin
 * @param {number} anchor a bin's head, or a node of its trie
 * @returns {{members: number[], broken?: string}} broken is a link that leads astray
 */
export function chainAfter({ scene, recording }, bin, anchor) {
  const { fd } = recording.format.links;
  const end = recording.format.bins[bin].shape === "list" ? 0 : anchor;
  /** @type {Set<number>} */
  const members = new Set();
  for (let at = anchor; scene.link(at + fd) !== end;) {
    const next = scene.link(at + fd);
    if (scene.chunks.get(next)?.bin !== bin || members.has(next))
      return { members: [...members], broken: "0x" + scene.word(at + fd)[0] };
    members.add((at = next));
  }
  return { members: [...members] };
}

/**
 * @typedef {object} TrieNode
 * @property {number} link the address of the word that leads to it
 * @property {number} side 0 or 1
 * @property {number} [start] its chunk; none if the link is empty or leads astray
 * @property {string} [broken]
 * @property {TrieNode[]} children
 * @property {boolean} wanted whether the step is about it or anything below it
 */

/**
 * Returns a bin's trie. An empty place is in it only if this call went there.
 * @param {Frame} frame
 * @param {number} bin
 * @param {Set<number>} followed
 */
export function trieOf(frame, bin, followed) {
  const { scene, recording, focus } = frame;
  const { left, right } = recording.format.links;
  const { head, bits = [] } = recording.format.bins[bin];
  /** @type {Set<number>} */
  const seen = new Set();
  /** @type {(link: number, side: number, depth: number) => TrieNode[]} */
  const behind = (link, side, depth) => {
    const start = scene.link(link);
    if (start === 0) return followed.has(link) ? [{ link, side, children: [], wanted: true }] : [];
    if (scene.chunks.get(start)?.bin !== bin || seen.has(start) || depth > bits.length) {
      return [{ link, side, broken: "0x" + scene.word(link)[0], children: [], wanted: true }];
    }
    seen.add(start);
    const children = [...behind(start + left, 0, depth + 1), ...behind(start + right, 1, depth + 1)];
    const wanted = followed.has(link) || focus.has(start) || children.some((child) => child.wanted);
    return [{ link, side, start, children, wanted }];
  };
  return behind(head + left, 0, 0).at(0);
}
