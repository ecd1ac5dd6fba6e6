// The student's script: the editor, and the buttons around it. Every change is saved at once.

/** @import {Playground} from "heapsim/playground.js" */
/** @import {Script} from "heapsim/saved.js" */
import { followAddress, fragmentOf } from "heapsim/address.js";
import { byId, fill, html } from "heapsim/dom.js";
import { Editor } from "heapsim/editor.js";
import { fieldsOf, largestScript } from "heapsim/link.js";
import { expectStory } from "heapsim/panels.js";
import * as saved from "heapsim/saved.js";
import { choicesOf, form, readSettings, showSettings } from "heapsim/settings.js";

export class ScriptPanel {
  editor = new Editor();
  #menu = /** @type {HTMLSelectElement} */ (byId("scripts"));
  #playground;
  /** @type {Script} */ #script = { name: "", source: "", settings: {} };
  /** @type {string | undefined} the fields that carry the script in the URL */ #fields;
  #runs = 0;

  /** @param {Playground} playground */
  constructor(playground) {
    this.#playground = playground;
    const chooser = /** @type {HTMLInputElement} */ (byId("chooser"));
    const buttons = {
      run: () => this.#run(),
      stop: () => playground.stop(),
      new: () => playground.goToScript(saved.add({ name: "script.star", source: "", settings: {} })),
      open: () => chooser.click(),
      download: () => this.#download(),
      share: () => this.#share(),
      delete: () => this.#delete(),
    };
    for (const [id, act] of Object.entries(buttons)) {
      byId(id).addEventListener("click", (event) => {
        if (event.detail > 0) byId(id).blur(); // so that the space bar plays
        act();
      });
    }
    chooser.addEventListener("change", async () => {
      for (const file of chooser.files ?? []) await this.#openFile(file);
      chooser.value = "";
    });
    this.#menu.addEventListener("change", () => playground.goToScript(saved.find(this.#menu.value) ?? this.#script));
    this.editor.area.addEventListener("input", () => {
      this.#change({ source: this.editor.text });
      if (byId("stop").hidden) this.#sayIfEdited();
    });
    form.addEventListener("submit", (event) => event.preventDefault());
    form.addEventListener("change", () => {
      this.#change({ settings: readSettings() });
      this.#run(new URLSearchParams({ call: String(playground.viewer.frame?.position.call) }));
    });
    document.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey) || document.body.dataset.mode !== "editor") return;
      event.preventDefault();
      this.#run();
    });
    // A page that Back brings out of the browser's cache has missed the changes made meanwhile.
    for (const type of ["storage", "pageshow"]) addEventListener(type, () => this.#followOtherTab());
    addEventListener("beforeunload", (event) => saved.isAtRisk() && event.preventDefault());
  }

  /** What the URL holds beside the step. */
  get address() {
    return { after: this.#fields, state: { script: this.#script.name } };
  }

  /**
   * @param {Script} script
   * @param {URLSearchParams} step
   */
  open(script, step) {
    [this.#script, this.#fields] = [script, undefined];
    this.#updateFields();
    this.editor.open(script.source);
    showSettings(this.#playground.data.settings, script.settings);
    this.#listScripts();
    return this.#run(step);
  }

  /**
   * @param {string} message
   * @param {boolean} [isBad]
   */
  say(message, isBad = false) {
    const warning = saved.isAtRisk() && "This browser does not keep your script, so use Download. ";
    fill(byId("status"), [warning, message]).classList.toggle("bad", isBad || Boolean(warning));
  }

  #sayIfEdited() {
    this.say(this.editor.ran === this.editor.text ? "" : "Edited since the last run.");
  }

  /** @param {Partial<Script>} changes */
  #change(changes) {
    this.#script = saved.save({ ...this.#script, ...changes });
    this.#updateFields();
  }

  /** Keeps the URL a link to the script as it is now. */
  async #updateFields() {
    const script = this.#script;
    const fields = await fieldsOf(script);
    if (script !== this.#script) return;
    this.#fields = fields;
    this.#playground.viewer.onChange();
  }

  #listScripts() {
    const options = saved.all().map(({ name }) => html("option", { value: name }, name));
    fill(this.#menu, options).value = this.#script.name;
  }

  /** Two tabs with one script show the same text, so neither saves an old one over it. */
  #followOtherTab() {
    if (!this.#script.name) return;
    const [old, script] = [this.#script, saved.find(this.#script.name) ?? this.#script];
    this.#script = script;
    this.#updateFields();
    this.#listScripts();
    if (JSON.stringify(script.settings) !== JSON.stringify(old.settings))
      showSettings(this.#playground.data.settings, script.settings);
    if (script.source === this.editor.text) return;
    this.editor.open(script.source);
    this.#sayIfEdited();
  }

  /** @param {URLSearchParams} [step] where to start, if the script has no fault */
  async #run(step = new URLSearchParams()) {
    const { viewer } = this.#playground;
    const [script, text, mine] = [this.#script, this.editor.text, ++this.#runs];
    byId("stop").hidden = false;
    byId("refusal").textContent = "";
    this.say("Running…");
    try {
      const recording = await this.#playground.run({ name: script.name, source: text, choices: choicesOf(script.settings) });
      if (mine !== this.#runs) return;
      if (!recording || document.body.dataset.mode !== "editor") return this.say("Stopped.");
      this.editor.ran = text;
      expectStory();
      viewer.load(recording);
      const { fault, findings, verdict, last } = recording;
      await (fault && !step.has("call") ? viewer.move(() => ({ call: last })) : followAddress(viewer, step));
      if (text !== this.editor.text) this.#sayIfEdited();
      else this.say(fault?.text ?? verdict, Boolean(fault ?? findings));
    } catch (error) {
      this.editor.ran = undefined;
      viewer.unload();
      this.say((byId("refusal").textContent = /** @type {Error} */ (error).message), true); // the form may cover the status
    } finally {
      if (mine === this.#runs) byId("stop").hidden = true;
    }
  }

  /** @param {File} file */
  async #openFile(file) {
    if (file.size > largestScript) return this.say(`${file.name} is larger than 1 MiB; use heapsim view for it.`, true);
    const source = (await file.text()).replace(/\r\n?/g, "\n");
    if (source.includes("\0")) return this.say(`${file.name} is not text in UTF-8.`, true);
    const known = saved.all().find((script) => script.source === source);
    this.#playground.goToScript(known ?? saved.add({ name: file.name, source, settings: {} }));
  }

  #download() {
    const href = URL.createObjectURL(new Blob([this.editor.text], { type: "application/octet-stream" }));
    html("a", { href, download: this.#script.name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  }

  async #share() {
    const fields = await fieldsOf(this.#script);
    if (!fields) return this.say("This script is too long for a link, so use Download.", true);
    const field = /** @type {HTMLInputElement} */ (byId("link"));
    field.value = new URL(fragmentOf(this.#playground.viewer, { after: fields }), location.href).href;
    byId("sharing").showPopover();
    field.select();
    byId("copied").hidden = !document.execCommand("copy"); // unlike the clipboard's own interface, it works without HTTPS
  }

  #delete() {
    if (this.editor.text.trim() && !confirm(`Delete ${this.#script.name} from this browser?`)) return;
    saved.remove(this.#script);
    this.#playground.goToScript(this.#playground.latestScript());
  }
}
