// The findings, the statistics and what the script printed.

/** @import {Frame, Recording} from "heapsim/types.js" */
import { byId, comma, fill, html, reveal } from "heapsim/dom.js";
import { findingMoves } from "heapsim/moves.js";
import { withNames } from "heapsim/story.js";

const tabs = ["findings", "statistics", "output"];

/** @param {string} chosen */
function showTab(chosen) {
  for (const name of tabs) {
    byId(name).hidden = name !== chosen;
    byId(`${name}-tab`).setAttribute("aria-selected", String(name === chosen));
  }
}

for (const name of tabs) byId(`${name}-tab`).addEventListener("click", () => showTab(name));

/** @param {Recording} recording */
export function listResults(recording) {
  const { findings = [], omitted, verdict, statistics, output = [] } = recording;
  const moves = Map.groupBy(findingMoves(recording), ({ finding }) => finding);
  const items = findings.map(({ kind, message, where, call, more }, finding) => {
    const move = moves.get(finding)?.[0];
    const place = [where, call > 0 && `call ${comma(call)}`].filter(Boolean).join(" · ");
    return html(
      "button",
      {
        class: "finding",
        disabled: !move && "",
        "data-call": move?.call,
        "data-finding": finding,
        "data-pin": move?.pin ?? undefined,
      },
      html("b", {}, kind),
      html("small", {}, place),
      html("span", {}, ...withNames(message)),
      more !== undefined && html("small", {}, `and ${comma(more)} more like it`),
    );
  });
  fill(byId("findings"), [html("p", { class: "verdict" }, verdict), ...items, omitted && html("p", { class: "quiet" }, omitted)]);
  byId("findings-tab").textContent = findings.length > 0 ? `Findings ${comma(findings.length)}${omitted ? "+" : ""}` : "Findings";
  const figures = [...statistics.matchAll(/^(\S+) +(.*)$/gm)].flatMap(([, name, value]) => [
    html("dt", {}, name),
    html("dd", {}, value),
  ]);
  fill(byId("statistics"), [html("p", { class: "verdict" }, "At the end of the run"), html("dl", {}, ...figures)]);
  const printed = output.map(({ call, texts }) => html("pre", { "data-call": call }, texts.join("")));
  fill(byId("output"), printed.length > 0 ? printed : [html("p", { class: "quiet" }, "Nothing was printed.")]);
  showTab(findings.length > 0 ? "findings" : printed.length > 0 ? "output" : recording.fault ? "findings" : "statistics");
}

/**
 * Marks what belongs to this call, and dims what is still to come.
 * @param {Frame} frame
 */
export function drawResults({ position, recording }) {
  for (const pane of [byId("findings"), byId("output")]) {
    /** @type {Element | null} */
    let latest = null;
    for (const item of pane.querySelectorAll("[data-call]")) {
      const call = Number(item.getAttribute("data-call"));
      const index = Number(item.getAttribute("data-finding") ?? -1);
      const isHere = call === position.call || Boolean(recording.findings?.[index]?.again?.includes(position.call));
      const isCurrent = index < 0 || position.finding === undefined ? isHere : index === position.finding;
      item.classList.toggle("current", isCurrent);
      item.classList.toggle("later", call > position.call);
      if (isCurrent || (call < position.call && pane.id === "output")) latest = item;
    }
    reveal(pane, latest);
  }
}
