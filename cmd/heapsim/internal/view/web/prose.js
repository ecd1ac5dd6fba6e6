// A lesson prints for a terminal. This finds the headings, paragraphs, lists,
// pictures and questions in that, so that prose can be wrapped for the page.

/** @typedef {{kind: "heading" | "question" | "prose" | "list" | "picture", lines: string[]}} Block */

/** A line of prose that is shorter than this was ended on purpose. */
const fullLine = 56;

/** @param {string[]} lines of one paragraph */
function unwrap(lines) {
  const joints = lines.map((line, i) => (i === 0 ? "" : lines[i - 1].length >= fullLine ? " " : "\n") + line.trim());
  return joints.join("").split("\n");
}

/**
 * @param {string} text a paragraph of one print
 * @returns {Block}
 */
function blockOf(text) {
  if (text.startsWith("## ")) return { kind: "heading", lines: [text.slice(3)] };
  if (text.startsWith("?? ")) return { kind: "question", lines: unwrap(text.slice(3).split("\n")) };
  if (/^ *- /.test(text)) {
    const items = text.split(/^ *- /m).slice(1);
    return { kind: "list", lines: items.map((item) => item.trim().replace(/\s*\n\s*/g, " ")) };
  }
  const lines = text.split("\n");
  return /^ |\S {2}/m.test(text) ? { kind: "picture", lines } : { kind: "prose", lines: unwrap(lines) };
}

/**
 * Lines of different prints are never joined, but stay in one block unless a blank line parts them.
 * @param {string[]} prints
 */
export function blocksOf(prints) {
  /** @type {Block[]} */
  const blocks = [];
  let isOpen = false;
  for (const printed of prints) {
    /** @type {Block | undefined} in this print, where a listing may have blank lines */
    let previous;
    const text = printed.replace(/^Next: heapsim lesson .*/m, "");
    for (const [i, paragraph] of text.split(/\n{2,}|^\n|(?<=^## .*)\n|\n(?=## |\?\? )/m).entries()) {
      if (!paragraph.trim()) continue;
      const [block, last] = [blockOf(paragraph.trimEnd()), blocks.at(-1)];
      if (isOpen && i === 0 && last?.kind === block.kind && block.kind !== "heading") last.lines.push(...block.lines);
      else if (previous?.kind === "picture" && block.kind === "picture") last?.lines.push("", ...block.lines);
      else blocks.push(block);
      previous = block;
    }
    isOpen = /\S\n$/.test(text);
  }
  return blocks;
}
