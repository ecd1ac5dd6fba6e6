// What `heapsim serve` adds: a script to edit, the settings and the lessons.

/** @import {Viewer} from "heapsim/viewer.js" */
import { byId, fill, html } from "heapsim/dom.js";
import { listLines } from "heapsim/source.js";

/**
 * @typedef {object} Playground
 * @property {string} script what the editor starts with
 * @property {{name: string, title: string, source: string}[]} lessons
 * @property {{name: string, argument: string, help: string, value: string}[]} settings
 */

/** @param {Playground["settings"][0]} setting */
function field({ name, argument, help, value }) {
  const options = Object.entries({ default: "", on: "true", off: "false" }).map(([label, choice]) =>
    html("option", { value: choice, selected: choice === value && "" }, label),
  );
  const control = argument ? html("input", { name, placeholder: argument, value }) : html("select", { name }, ...options);
  return html("label", {}, html("b", {}, name), control, html("small", {}, help));
}

/**
 * @param {Viewer} viewer
 * @param {Playground} playground
 */
export function startEditor(viewer, { script, lessons, settings }) {
  const text = /** @type {HTMLTextAreaElement} */ (byId("text"));
  const menu = /** @type {HTMLSelectElement} */ (byId("lessons"));
  const form = /** @type {HTMLFormElement} */ (byId("choices"));
  const draftKey = `draft of ${script}`; // a reload keeps the draft, unless the server now offers another script
  text.hidden = byId("tools").hidden = false;
  menu.append(...lessons.map(({ name, title }) => html("option", { value: name }, title)));
  fill(form, settings.map(field));

  /** @param {string} message */
  const say = (message) => (byId("status").textContent = message);
  const edited = () => {
    byId("source").classList.add("edited");
    listLines(text.value.split("\n"));
    sessionStorage.setItem(draftKey, text.value);
    say("Edited: Ctrl+Enter runs it.");
  };

  let request = new AbortController();
  const run = async () => {
    request.abort();
    const { signal } = (request = new AbortController());
    const choices = [...new FormData(form)].filter(([, value]) => value !== "").map(([name, value]) => ({ name, value }));
    const source = text.value;
    say("Running…");
    try {
      const response = await fetch("/run", {
        method: "POST",
        signal,
        headers: { "Content-Type": "application/json" },
        body: JSON.stringify({ source, choices }),
      });
      if (!response.ok) return say(await response.text());
      /** @type {import("heapsim/types.js").Recording} */
      const recording = await response.json();
      await viewer.load(recording);
      if (source === text.value) byId("source").classList.remove("edited");
      await viewer.move(() => ({ call: recording.fault ? recording.last : 0 }));
      say(recording.fault?.text.split("\n")[0] ?? "");
      if (!recording.fault) text.blur(); // the arrow keys step now
    } catch (error) {
      if (!signal.aborted) say(`No answer: is heapsim serve still running? (${error})`);
    }
  };

  text.addEventListener("input", edited);
  text.addEventListener("keydown", (event) => {
    if (event.key === "Escape") text.blur();
    if (event.key === "Tab" && !event.shiftKey) {
      event.preventDefault();
      document.execCommand("insertText", false, "    "); // the one way to type that keeps undo
    }
  });
  document.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) run();
  });
  byId("run").addEventListener("click", () => {
    byId("run").blur();
    run();
  });
  form.addEventListener("change", run);
  menu.addEventListener("change", () => {
    text.select();
    document.execCommand("insertText", false, lessons.find(({ name }) => name === menu.value)?.source); // undo brings back what was there
    text.setSelectionRange(0, 0);
    byId("source-pane").scrollTop = menu.selectedIndex = 0;
    run();
  });

  text.value = sessionStorage.getItem(draftKey) ?? script;
  edited();
  return run();
}
