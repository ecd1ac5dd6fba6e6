// The findings, the statistics and what the script printed.

/** @import {Frame, Recording} from "heapsim/types.js" */
import { byId, comma, fill, html, reveal } from "heapsim/dom.js";
import { withNames } from "heapsim/story.js";

const tabs = ["findings", "statistics", "output"];

/** @param {string} chosen */
export function showTab(chosen) {
  for (const name of tabs) {
    byId(name).hidden = name !== chosen;
    byId(`${name}-tab`).setAttribute("aria-selected", String(name === chosen));
  }
}

for (const name of tabs) byId(`${name}-tab`).addEventListener("click", () => showTab(name));

/**
 * Prose that was wrapped for a terminal is wrapped anew for the panel. Anything
 * else, such as a picture, keeps its lines.
 * @param {string} printed
 */
function paragraph(printed) {
  const text = printed.replace(/^\n|\n$/g, "");
  if (/^## .*$/.test(text)) return html("h4", {}, text.slice(3));
  if (/\S {2}/.test(text)) return html("pre", {}, text);
  return text && html("p", {}, text.replace(/(?<=.{60})\n *(?![ -])/g, " "));
}

/** @param {Recording} recording */
export function listResults({ findings = [], omitted, verdict, statistics, output = [], first, last }) {
  const items = findings.map(({ kind, message, where, call, addr }) => {
    const isRecorded = first <= call && call <= last;
    const place = [where, call > 0 && `call ${comma(call)}`].filter(Boolean).join(" · ");
    return html(
      "button",
      { class: "finding", disabled: !isRecorded && "", "data-call": isRecorded && call, "data-pin": addr },
      html("b", {}, kind),
      html("small", {}, place),
      html("span", {}, ...withNames(message)),
    );
  });
  fill(byId("findings"), [html("p", { class: "verdict" }, verdict), ...items, omitted && html("p", { class: "quiet" }, omitted)]);
  byId("findings-tab").textContent = findings.length > 0 ? `Findings ${comma(findings.length)}${omitted ? "+" : ""}` : "Findings";
  const figures = [...statistics.matchAll(/^(\S+) +(.*)$/gm)].flatMap(([, name, value]) => [
    html("dt", {}, name),
    html("dd", {}, value),
  ]);
  fill(byId("statistics"), [html("p", { class: "verdict" }, "At the end of the run"), html("dl", {}, ...figures)]);
  const printed = output.map(({ call, texts }) => html("div", { "data-call": call }, ...texts.join("").split(/\n{2,}/).map(paragraph)));
  fill(byId("output"), printed.length > 0 ? printed : [html("p", { class: "quiet" }, "Nothing was printed.")]);
  showTab(printed.length > 0 ? "output" : findings.length > 0 ? "findings" : "statistics");
}

/**
 * Marks what belongs to this call, and dims what is still to come.
 * @param {Frame} frame
 */
export function drawResults({ position }) {
  for (const pane of [byId("findings"), byId("output")]) {
    /** @type {Element | null} */
    let latest = null;
    for (const item of pane.querySelectorAll("[data-call]")) {
      const call = Number(item.getAttribute("data-call"));
      item.classList.toggle("current", call === position.call);
      item.classList.toggle("later", call > position.call);
      if (call === position.call || (call < position.call && pane.id === "output")) latest = item;
    }
    reveal(pane, latest);
  }
}
