// A tree bin as a trie: each edge with the bit that it tests, and each node
// with the ring of its size beside it.

/** @import {Frame} from "heapsim/types.js" */
/** @import {TrieNode} from "heapsim/chains.js" */
import { classes, comma, hex, html, styled, svg } from "heapsim/dom.js";
import { chainAfter, trieOf } from "heapsim/chains.js";

// Lengths, in em.
const nodeHeight = 2.35;
const level = 3.9;
const gap = 0.7;
const mateWidth = 5.9;
const digitWidth = 0.5;
const fork = 0.35; // below a node, where its edges part

/** A trie with more chunks is drawn only near its root and along this step's path. */
const crowded = 40;
const matesShown = 2;

/**
 * A subtree, with x measured from its root's middle. Its edges give the leftmost
 * and rightmost x at each depth, so that two subtrees can be pushed together.
 * @typedef {{node: TrieNode, element: HTMLElement, x: number, below: Placed[], lefts: number[], rights: number[]}} Placed
 */

/**
 * @param {Frame} frame
 * @param {number} bin
 * @param {ReturnType<typeof import("heapsim/pointing.js").chunkAttributes>} attributes
 */
export function drawTrie(frame, bin, attributes) {
  const { bits = [] } = frame.recording.format.bins[bin];
  const followed = new Set(frame.made.flatMap((decision) => decision.followed ?? []));
  const root = trieOf(frame, bin, followed);
  if (root?.start === undefined) return html("div");
  const digits = frame.scene.chunk(root.start).size.toString(2).length;
  const width = Math.max(7.2, 1 + digits * digitWidth);
  const deepest = (frame.scene.bins.get(bin) ?? 0) > crowded ? 2 : Infinity;

  /** @type {(node: TrieNode, depth: number) => Placed} */
  const arrange = (node, depth) => {
    const pruned = depth >= deepest && !node.wanted && node.children.length > 0;
    const mates = node.start === undefined ? [] : drawMates(frame, bin, node.start, attributes);
    const box = drawNode(frame, node, bits[0], depth, attributes);
    const element = html("div", { class: classes("node", pruned && "pruned") }, styled(box, { width: `${width}em` }), ...mates);
    const below = pruned ? [] : node.children.map((child) => arrange(child, depth + 1));
    const [low, high] = below;
    const apart = high
      ? Math.max(...low.rights.slice(0, high.lefts.length).map((right, i) => right - high.lefts[i])) + gap
      : 0.75 * width;
    const [lefts, rights] = [[-width / 2], [width / 2 + mates.length * mateWidth]];
    for (const child of below) {
      child.x = (child.node.side - 0.5) * apart;
      child.lefts.forEach((x, i) => (lefts[i + 1] = Math.min(lefts[i + 1] ?? Infinity, x + child.x)));
      child.rights.forEach((x, i) => (rights[i + 1] = Math.max(rights[i + 1] ?? -Infinity, x + child.x)));
    }
    return { node, element, x: 0, below, lefts, rights };
  };
  const tree = arrange(root, 0);

  const left = Math.min(...tree.lefts);
  const [across, down] = [
    Math.max(...tree.rights) - left,
    (tree.lefts.length - 1) * level + nodeHeight + (deepest < Infinity ? 1 : 0),
  ];
  const edges = svg("svg", { viewBox: `0 0 ${across} ${down}` });
  const picture = styled(html("div", { class: "trie" }, edges), { width: `${across}em`, height: `${down}em` });
  /** @type {(placed: Placed, x: number, depth: number) => void} */
  const put = ({ element, below }, x, depth) => {
    const y = depth * level;
    picture.append(styled(element, { left: `${x - width / 2}em`, top: `${y}em`, height: `${nodeHeight}em` }));
    for (const child of below) {
      const { side, link } = child.node;
      const taken = classes("edge", followed.has(link) && "followed");
      const path = svg("path", { class: taken, d: `M${x},${y + nodeHeight} v${fork} h${child.x} V${y + level}` });
      edges[followed.has(link) ? "append" : "prepend"](path);
      const label = html(
        "span",
        { class: classes(taken, side ? "one" : "zero") },
        html("small", {}, `bit ${bits[depth]} = ${side}`),
      );
      picture.append(styled(label, { left: `${x + child.x}em`, top: `${y + level}em` }));
      put(child, x + child.x, depth + 1);
    }
  };
  put(tree, -left, 0);
  return html("div", { class: "scroller" }, picture);
}

/**
 * Draws a node with its size in binary, where the bits that led to it stand out.
 * @param {Frame} frame
 * @param {TrieNode} node
 * @param {number} firstBit
 * @param {number} depth
 * @param {ReturnType<typeof import("heapsim/pointing.js").chunkAttributes>} attributes
 */
function drawNode({ scene }, { start, broken }, firstBit, depth, attributes) {
  if (start === undefined) return html("div", { class: broken ? "broken" : "vacant" }, broken ? `✕ ${broken}` : "empty");
  const { size } = scene.chunk(start);
  const binary = size.toString(2);
  const [from, to] = [0, depth].map((steps) => Math.max(0, binary.length - 1 - firstBit + steps));
  return html(
    "div",
    attributes(start),
    html("span", {}, html("b", {}, comma(size)), html("small", {}, hex(start))),
    html("code", {}, binary.slice(0, from), html("mark", {}, binary.slice(from, to)), binary.slice(to)),
  );
}

/**
 * @param {Frame} frame
 * @param {number} bin
 * @param {number} node
 * @param {ReturnType<typeof import("heapsim/pointing.js").chunkAttributes>} attributes
 */
function drawMates(frame, bin, node, attributes) {
  const { members, broken } = chainAfter(frame, bin, node);
  const shown = members.filter((start) => members.length <= matesShown || frame.focus.has(start));
  const items = shown.map((start) => html("span", attributes(start), html("small", {}, hex(start))));
  if (shown.length < members.length)
    items.push(html("span", { class: "more" }, html("small", {}, `${comma(members.length - shown.length)} more`)));
  if (broken) items.push(html("span", { class: "broken" }, html("small", {}, `✕ ${broken}`)));
  return items.map((item) => styled(html("div", { class: "mate" }, html("i", {}, "⇄"), item), { width: `${mateWidth}em` }));
}
