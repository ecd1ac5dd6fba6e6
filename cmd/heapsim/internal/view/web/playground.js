// What `heapsim serve` and `heapsim site` add: two places to be, a lesson or
// one of the student's scripts, and the way between them.

/** @import {LessonData, PlaygroundData, Recording} from "heapsim/types.js" */
/** @import {Request} from "heapsim/runner.js" */
/** @import {Script} from "heapsim/saved.js" */
/** @import {Viewer} from "heapsim/viewer.js" */
import { followAddress, keepAddress, onAddress } from "heapsim/address.js";
import { byId } from "heapsim/dom.js";
import { Lesson, listLessons } from "heapsim/lesson.js";
import { scriptIn } from "heapsim/link.js";
import { bringForward, enlarge } from "heapsim/panels.js";
import { runOnServer, workerRunner } from "heapsim/runner.js";
import * as saved from "heapsim/saved.js";
import { ScriptPanel } from "heapsim/script-panel.js";

const wasReloaded = () => /** @type {PerformanceNavigationTiming} */ (performance.getEntriesByType("navigation")[0])?.type === "reload";

export class Playground {
  #run;
  #running = new AbortController();
  /** @type {LessonData | undefined} */ #lesson;

  /**
   * @param {Viewer} viewer
   * @param {PlaygroundData} data
   */
  constructor(viewer, data) {
    this.viewer = viewer;
    this.data = data;
    this.#run = data.worker ? workerRunner(data.worker) : runOnServer;
    this.panel = new ScriptPanel(this);
    viewer.program = this.panel.editor;

    listLessons(data.lessons);
    byId("to-editor").addEventListener("click", () => this.#lesson && this.goToScript(this.latestScript()));
    byId("edit-lesson").addEventListener("click", () => {
      const { name, source } = /** @type {LessonData} */ (this.#lesson);
      this.goToScript(saved.adopt({ name: `${name}.star`, source, settings: {}, flags: "" }));
    });
    keepAddress(viewer, () => (this.#lesson ? { before: `lesson=${this.#lesson.name}` } : this.panel.address));
    onAddress((given) => this.#follow(given));
  }

  /**
   * Runs a script in place of any that is running. The result is undefined if it was stopped.
   * @param {Request} request
   * @returns {Promise<Recording | undefined>}
   */
  async run(request) {
    this.stop();
    const { signal } = this.#running;
    try {
      const recording = await this.#run(request, signal);
      return signal.aborted ? undefined : recording;
    } catch (error) {
      if (!signal.aborted) throw error;
    }
  }

  stop() {
    this.#running.abort();
    this.#running = new AbortController();
  }

  /** Returns the script that was open last, or else the first, or else an example. */
  latestScript() {
    const example = { name: "script.star", source: this.data.example, settings: {} };
    return saved.find(saved.latest().script) ?? saved.all()[0] ?? saved.add(example);
  }

  /** @param {Script} script opened as a new entry of the browser's history */
  goToScript(script) {
    history.pushState({ script: script.name }, "", "#script");
    this.#openScript(script);
  }

  /** @param {URLSearchParams} given */
  async #follow(given) {
    const { viewer, data, panel } = this;
    const [isOpen, latest] = [document.body.dataset.mode !== "recording", saved.latest()];
    const lesson = this.#lessonCalled(given.get("lesson"));
    // After a reload the saved script is newer than the one in the URL, but a file that the server now offers is newer still.
    // Chromium can drop the history's state when a reload comes just as the URL changes.
    const own = saved.find(history.state?.script ?? (!isOpen && wasReloaded() ? given.get("name") : undefined));
    const file = data.file && { ...data.file, source: data.file.source.replace(/\r\n?/g, "\n") };
    const isFileNew = file && !isOpen && !saved.all().some(({ served }) => served === file.source);
    if (lesson && lesson === this.#lesson && viewer.frame) return followAddress(viewer, given);
    if (lesson) return this.#openLesson(lesson, given);
    if (own && isFileNew) return this.#openScript(saved.copyOf(file));
    if (own) return this.#openScript(own, given);
    if (given.has("code")) {
      const script = await scriptIn(given).then(saved.adopt, () => undefined);
      if (script) return this.#openScript(script, given);
      await this.#openScript(this.latestScript());
      return panel.say("That link is cut short or damaged, so this is your own script.", true);
    }
    if (isOpen && !given.has("script")) return followAddress(viewer, given);
    const startsInLesson = !data.file && given.size === 0 && (latest.inLesson ?? Boolean(data.worker));
    if (startsInLesson) return this.#openLesson(this.#lessonCalled(latest.lesson) ?? data.lessons[0], given);
    return this.#openScript(file ? saved.copyOf(file) : this.latestScript(), given);
  }

  /** @param {string | null | undefined} wanted a name or a number */
  #lessonCalled(wanted) {
    return this.data.lessons.find(({ name, number }) => name === wanted || String(number) === wanted);
  }

  /**
   * Gives a script the command's flags, once, so that later changes in the form last.
   * @param {Script} script
   */
  #withFlags(script) {
    const offered = Object.fromEntries(this.data.settings.flatMap(({ name, value }) => (value ? [[name, value]] : [])));
    const [flags, before] = [JSON.stringify(offered), JSON.parse(script.flags || "{}")];
    if (script.flags === flags || script.flags === "") return script;
    const own = Object.entries(script.settings).filter(([name, value]) => before[name] !== value);
    return saved.save({ ...script, flags, settings: { ...Object.fromEntries(own), ...offered } });
  }

  /** @param {LessonData | undefined} lesson where the student is now; none for the editor */
  #enter(lesson) {
    this.stop();
    this.viewer.unload();
    this.#lesson = lesson;
    document.body.dataset.mode = lesson ? "lesson" : "editor";
    enlarge("");
    byId("to-lessons").setAttribute("aria-current", String(Boolean(lesson)));
    byId("to-editor").setAttribute("aria-current", String(!lesson));
    for (const link of byId("lesson-list").querySelectorAll("a"))
      link.setAttribute("aria-current", String(link.hash === `#lesson=${lesson?.name}`));
    if (document.activeElement instanceof HTMLElement) document.activeElement.blur(); // so that the keys step
  }

  /**
   * @param {Script} script
   * @param {URLSearchParams} [step]
   */
  #openScript(script, step = new URLSearchParams()) {
    this.#enter(undefined);
    saved.noteLatest({ script: script.name, inLesson: false });
    history.replaceState({ script: script.name }, "");
    bringForward(Number(step.get("call")) ? "story" : "source");
    return this.panel.open(this.#withFlags(script), step);
  }

  /**
   * A lesson runs with no settings but its own, since others could make its text false.
   * @param {LessonData} data
   * @param {URLSearchParams} step
   */
  async #openLesson(data, step) {
    this.#enter(data);
    saved.noteLatest({ lesson: data.name, inLesson: true });
    const lesson = new Lesson(data, this.data.lessons);
    try {
      const recording = await this.run({ name: `${data.name}.star`, source: data.source, choices: [] });
      if (!recording) return;
      this.viewer.load(recording, lesson);
      followAddress(this.viewer, step);
    } catch (error) {
      lesson.say(/** @type {Error} */ (error).message);
    }
  }
}
