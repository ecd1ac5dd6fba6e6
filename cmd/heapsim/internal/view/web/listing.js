// The program, to read: its source, or the calls around this one.

/** @import {Frame, Place, Source} from "heapsim/types.js" */
/** @import {Attributes, Child} from "heapsim/dom.js" */
/** @import {Playhead} from "heapsim/playhead.js" */
import { byId, classes, comma, fill, html, reveal } from "heapsim/dom.js";

const linesShown = 2000;
const callsAround = 20;

// Each language's pattern has a group for each kind of token.
const tokenKinds = [undefined, "comment", "string", "keyword"];
const starlark =
  /(#.*)|("""[^]*?"""|'''[^]*?'''|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*')|\b(def|return|for|while|if|elif|else|in|and|or|not|break|continue)\b/;
const c =
  /(\/\/.*|\/\*[^]*?\*\/)|("(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*')|\b(return|for|while|do|if|else|switch|case|break|continue|struct|typedef|sizeof|new|delete)\b/;

/**
 * Returns the lines that a frame marks. A finding that the user went to has a
 * line of its own, which for a failed expect is not its call's.
 * @param {Frame} frame
 * @returns {{current?: Place, faulty?: Place}}
 */
export function marksOf({ recording: { fault, findings = [], last }, position, call }) {
  const finding = findings[position.finding ?? -1];
  if (finding?.line) return { faulty: finding };
  return { current: call?.line ? call : undefined, faulty: fault?.line && position.call === last ? fault : undefined };
}

/**
 * Colours lines together, since a string or a comment may span several.
 * @param {string[]} lines
 * @param {RegExp} tokens
 */
function coloured(lines, tokens) {
  /** @type {Child[][]} */
  const rows = [[]];
  for (const [i, token] of lines.join("\n").split(tokens).entries()) {
    const kind = tokenKinds[i % tokenKinds.length];
    token?.split("\n").forEach((text, n) => {
      if (n > 0) rows.push([]);
      rows[rows.length - 1].push(text && kind ? html("span", { class: kind }, text) : text);
    });
  }
  return rows;
}

/**
 * @param {string} label
 * @param {Attributes} attributes
 * @param {Child[]} text
 */
const row = (label, attributes, text) =>
  html("div", attributes, html("span", { class: "number" }, label), html("code", {}, ...text));

export class Listing {
  #pane = byId("source-pane");
  #rows = byId("listing");
  #wantsCalls = false;
  /** @type {{source: Source, index: number, from: number} | undefined} */ #listed;

  /** @param {() => void} redraw */
  constructor(redraw) {
    const button = byId("list-calls");
    button.addEventListener("click", () => {
      button.setAttribute("aria-pressed", String((this.#wantsCalls = !this.#wantsCalls)));
      redraw();
    });
  }

  /**
   * @param {Frame} frame
   * @param {Playhead} playhead
   */
  async draw(frame, playhead) {
    const { sources } = frame.recording;
    byId("list-calls").hidden = !sources;
    if (!sources || this.#wantsCalls) return this.#listCalls(playhead, frame.position.call);

    const { current, faulty } = marksOf(frame);
    const place = faulty ?? current;
    if (place || !this.#listed) this.#listLines(sources, place ?? {});
    const marked = [this.#mark("faulty", faulty), this.#mark("current", current)];
    reveal(this.#pane, marked[0] ?? marked[1]);
  }

  /** @param {Place | undefined} place */
  markOrigin(place) {
    this.#mark("origin", place);
  }

  /**
   * @param {Source[]} sources
   * @param {Place} place to be among the lines listed
   */
  #listLines(sources, { source: index = 0, line = 1 }) {
    const [source, from] = [sources[index], line - ((line - 1) % linesShown)];
    if (this.#listed?.source === source && this.#listed.from === from) return;
    this.#listed = { source, index, from };
    const lines = coloured(
      source.lines.slice(from - 1, from - 1 + linesShown),
      /\.[ch](c|h|pp|xx)?$/.test(source.name) ? c : starlark,
    );
    const rows = lines.map((text, i) =>
      row(String(from + i), { "data-line": from + i, "data-call": source.firstCalls[from + i] }, text),
    );
    fill(this.#rows, rows).className = "";
    byId("file").textContent = source.name;
  }

  /**
   * Gives a class to one line, and takes it from any other.
   * @param {string} name
   * @param {Place | undefined} place
   */
  #mark(name, place) {
    this.#rows.querySelector("." + name)?.classList.remove(name);
    const isListed = (place?.source ?? 0) === this.#listed?.index;
    const element = isListed ? this.#rows.querySelector(`[data-line="${place?.line}"]`) : null;
    element?.classList.add(name);
    return element;
  }

  /**
   * @param {Playhead} playhead
   * @param {number} current
   */
  async #listCalls(playhead, current) {
    const { first, last } = playhead.recording;
    const rows = [];
    for (let n = Math.max(first, current - callsAround); n <= Math.min(last, current + callsAround); n++) {
      const call = await playhead.call(n);
      rows.push(
        row(comma(n), { class: classes(n === current && "current"), "data-call": n, title: call?.site }, [call?.heading]),
      );
    }
    this.#listed = undefined;
    byId("file").textContent = "";
    fill(this.#rows, rows).className = "calls";
    this.#pane.scrollTop = 0;
    reveal(this.#pane, this.#rows.querySelector(".current"));
  }
}
