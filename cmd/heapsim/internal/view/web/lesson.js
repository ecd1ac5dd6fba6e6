// A lesson, a part at a time. Its text shows as far as the calls have got, so
// that what comes later gives nothing away.

/** @import {Frame, LessonData} from "heapsim/types.js" */
/** @import {Moves} from "heapsim/moves.js" */
/** @import {Run, Text} from "heapsim/outline.js" */
/** @import {Playhead} from "heapsim/playhead.js" */
import { byId, classes, count, fill, html, reveal, styled } from "heapsim/dom.js";
import { isMidCall, moves } from "heapsim/moves.js";
import { Outline } from "heapsim/outline.js";
import { decisionList, linked, withNames } from "heapsim/story.js";

/** A longer run of calls shows only its ends. */
const runShown = 8;

/** @param {LessonData[]} course listed in the menu of lessons */
export function listLessons(course) {
  const sections = [...new Set(course.map(({ section }) => section))].map((section) => {
    const lessons = course.filter((lesson) => lesson.section === section);
    const links = lessons.map(({ number, name, title }) =>
      html("li", { value: number }, html("a", { href: `#lesson=${name}` }, title)),
    );
    return html("section", {}, html("h2", {}, section), html("ol", {}, ...links));
  });
  fill(byId("lesson-list"), sections).addEventListener("click", () => byId("contents").hidePopover());
}

export class Lesson {
  /** It is empty until the lesson has run. */
  outline = new Outline(/** @type {any} */ ({ last: 0 }), []);
  #pane = byId("lesson-pane");
  /** @type {Frame["position"] | undefined} where it was last drawn */ #drawnAt;

  /**
   * @param {LessonData} data
   * @param {LessonData[]} course
   */
  constructor(data, course) {
    this.title = data.title;
    this.following = course[course.indexOf(data) + 1];
    fill(byId("lesson-number"), [`Lesson ${data.number} of ${course.length}`, html("span", {}, ` · ${data.section}`)]);
    byId("lesson-title").textContent = data.title;
    this.say("Starting the simulator…");
  }

  /** @param {string} message shown in place of the text */
  say(message) {
    fill(byId("lesson-text"), [html("p", { class: "quiet", role: "status" }, message)]);
  }

  /** @param {Playhead} playhead */
  async read(playhead) {
    const calls = [];
    for (let n = 0; n <= playhead.recording.last; n++) calls.push(await playhead.call(n));
    const { parts, sections } = (this.outline = new Outline(playhead.recording, calls));
    const buttons = parts.map((title, i) => {
      const start = sections.findIndex(({ part }) => part === i);
      return html("button", {
        "data-call": sections[start].after,
        "data-section": start,
        title,
        "aria-label": `Part ${i + 1}: ${title}`,
      });
    });
    fill(byId("parts"), buttons);
  }

  /** @type {Moves} */
  moves = {
    first: () => this.outline.stops[0],
    last: () => this.outline.stops.at(-1),
    "next-call": (frame) => this.outline.next(frame),
    "previous-call": (frame) => this.outline.previous(frame),
    "next-decision": (frame) => {
      if (isMidCall(frame)) return moves["next-decision"](frame);
      const stop = this.outline.next(frame);
      return stop && this.outline.tells(stop) ? { ...stop, decision: 1 } : stop;
    },
    "previous-decision": (frame) => {
      if (frame.made.length > 1 && (frame.position.decision || this.outline.tells(frame.position)))
        return moves["previous-decision"](frame);
      const stop = this.outline.previous(frame);
      return stop && this.outline.tells(stop) ? { ...stop, decision: Infinity } : stop;
    },
  };

  /** @param {Frame} frame */
  draw(frame) {
    const { sections, parts } = this.outline;
    const { call, section = 0 } = frame.position;
    const { part } = sections[section];
    const done = isMidCall(frame) ? call - 1 : call;
    const elements = [];
    for (const [number, { items }] of [...sections.entries()].filter(([n, s]) => s.part === part && n <= section)) {
      for (const item of items.filter((item) => ("block" in item ? item.after <= done : item.first <= call))) {
        const element = "block" in item ? textOf(frame, item) : this.#callsOf(frame, item);
        element.classList.toggle("fresh", number === section && ("block" in item ? item.after === call : item.last >= call));
        elements.push(element);
      }
    }
    const { fault, last } = frame.recording;
    const ending = fault && call === last && html("pre", { class: "fault" }, fault.text);
    fill(byId("lesson-text"), [parts[part] && html("h3", {}, parts[part]), ...elements, ending]);
    this.#drawButtons(frame, part);
    this.#scroll(frame);
  }

  /** @param {Frame} frame @param {Run} run */
  #callsOf(frame, { first, last, explained }) {
    const { call, decision, section } = frame.position;
    const isHere = first <= call && call <= last && section === this.outline.sectionOf(call);
    const isTold = isHere && Boolean(explained || decision || call < last);
    const end = Math.min(last, call);
    /** @param {number} n */
    const button = (n) => {
      const { heading, decisions = [] } = this.outline.calls[n] ?? {};
      const attributes = {
        class: classes(isHere && n === call && "current"),
        "data-call": n,
        "data-decision": !explained && decisions.length,
      };
      return html("button", attributes, heading);
    };
    const numbers = Array.from({ length: end - first + 1 }, (_, i) => first + i);
    const headings =
      numbers.length <= runShown
        ? numbers.map(button)
        : [...numbers.slice(0, 3).map(button), html("span", {}, `… ${count(numbers.length - 4, "more call")} …`), button(end)];
    return html("div", { class: classes("calls", isHere && "here") }, html("p", {}, ...headings), isTold && decisionList(frame));
  }

  /** @param {Frame} frame @param {number} part */
  #drawButtons(frame, part) {
    const { outline, following } = this;
    const [next, { section = 0 }] = [outline.next(frame), frame.position];
    const to = next && outline.sections[next.section];
    const isAsked =
      next?.section !== section &&
      outline.sections[section].items.some((item) => "block" in item && item.block.kind === "question");
    byId("next").textContent = isAsked ? "Show the answer" : to?.part !== part ? "Next part" : "Next";
    byId("next").hidden = !next;
    byId("back").toggleAttribute("disabled", !outline.previous(frame));
    byId("slower").hidden = !isMidCall(frame) && !outline.tells(next);
    const onward = byId("next-lesson");
    const hadFocus = !next && document.activeElement === byId("next");
    onward.hidden = Boolean(next);
    onward.textContent = following ? "Next lesson" : "Write your own";
    onward.setAttribute("href", following ? `#lesson=${following.name}` : "#script");
    if (hadFocus) onward.focus();

    for (const [i, button] of [...byId("parts").children].entries()) {
      button.classList.toggle("done", i < part);
      button.setAttribute("aria-current", String(i === part));
    }
  }

  /**
   * Brings what this step added into sight, and its start if not all fits.
   * @param {Frame} frame
   */
  #scroll({ position }) {
    const [pane, before] = [this.#pane, this.#drawnAt];
    if (JSON.stringify(before) === JSON.stringify((this.#drawnAt = position))) return;
    const fresh = [...pane.querySelectorAll(".fresh")];
    if (!fresh[0] || fresh[0].matches(":not(.calls):first-child, h3 + :not(.calls)")) return void (pane.scrollTop = 0);
    const { top } = pane.getBoundingClientRect();
    const margin = pane.clientHeight / 20;
    const [start, end] = [
      fresh[0].getBoundingClientRect().top - top,
      fresh[fresh.length - 1].getBoundingClientRect().bottom - top,
    ];
    pane.scrollTop += Math.min(start - margin, Math.max(0, end + margin - pane.clientHeight));
    reveal(pane, pane.querySelector("li.current"));
  }
}

/**
 * Addresses lead to chunks only in the latest text, since the heap has changed since the rest.
 * @param {Frame} frame
 * @param {Text} text
 */
function textOf(frame, { block: { kind, lines }, after }) {
  /** @param {string} text */
  const inline = (text) => (after === frame.position.call ? linked(frame, text) : withNames(text));
  if (kind === "list") return html("ul", {}, ...lines.map((line) => html("li", {}, ...inline(line))));
  if (kind !== "picture") return html("p", { class: kind }, ...inline(lines.join("\n")));
  const margin = Math.min(...lines.filter(Boolean).map((line) => line.search(/\S|$/)));
  const columns = Math.max(...lines.map((line) => line.length)) - margin;
  return styled(html("pre", {}, lines.map((line) => line.slice(margin)).join("\n")), { "--columns": String(columns) });
}
