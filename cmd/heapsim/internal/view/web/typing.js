// What Tab, Enter and Esc do in the editor.

const indent = "    ";

/**
 * Replaces the selection. This command is the one way to do so that can be undone.
 * Chromium tells of each line as an edit of its own, which would save the script as often.
 * @param {HTMLTextAreaElement} area
 * @param {string} text
 */
function type(area, text) {
  const hush = (/** @type {Event} */ event) => event.stopPropagation();
  addEventListener("input", hush, true);
  document.execCommand(text ? "insertText" : "delete", false, text);
  removeEventListener("input", hush, true);
  area.dispatchEvent(new Event("input"));
}

/** @param {string} text @param {number} at */
const lineStart = (text, at) => text.slice(0, at).lastIndexOf("\n") + 1;

/**
 * Changes the start of each line that the selection touches, and keeps the selection.
 * @param {HTMLTextAreaElement} area
 * @param {(line: string) => string} change
 */
function shiftLines(area, change) {
  const { value, selectionStart: start, selectionEnd: end } = area;
  const from = lineStart(value, start);
  const to = (value + "\n").indexOf("\n", Math.max(start, end - 1));
  const lines = value.slice(from, to).split("\n");
  const text = lines.map(change).join("\n");
  if (text.length === to - from) return;
  area.setSelectionRange(from, to);
  type(area, text);
  const moved = start === from ? from : Math.max(from, start + change(lines[0]).length - lines[0].length);
  area.setSelectionRange(moved, Math.max(moved, end + text.length - (to - from)));
}

/** @param {HTMLTextAreaElement} area */
export function wireTyping(area) {
  const beforeCaret = () => area.value.slice(lineStart(area.value, area.selectionStart), area.selectionStart);
  area.addEventListener("keydown", (event) => {
    if (event.isComposing || event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key === "Escape") area.blur();
    if (event.key !== "Tab") return;
    event.preventDefault();
    if (event.shiftKey) shiftLines(area, (line) => line.replace(/^( {1,4}|\t)/, ""));
    else if (area.selectionStart < area.selectionEnd) shiftLines(area, (line) => line && indent + line);
    else type(area, indent.slice(beforeCaret().length % indent.length));
  });
  // A phone's keyboard names no key, so Enter is known by what it would insert.
  area.addEventListener("beforeinput", (event) => {
    const line = beforeCaret();
    const margin = line.replace(/\S.*/, "") + (/^[^#]*:\s*(#.*)?$/.test(line) ? indent : "");
    if (event.inputType !== "insertLineBreak" || !margin) return;
    event.preventDefault();
    type(area, "\n" + margin);
  });
}
