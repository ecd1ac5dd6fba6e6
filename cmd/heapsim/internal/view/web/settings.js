// The form of the heap's settings. Settings are kept by name, with one value on each line.

/** @import {Setting} from "heapsim/types.js" */
import { byId, fill, html } from "heapsim/dom.js";

export const form = /** @type {HTMLFormElement} */ (byId("choices"));

/** @param {Record<string, string>} settings */
export const choicesOf = (settings) =>
  Object.entries(settings).flatMap(([name, lines]) =>
    lines.split("\n").flatMap((value) => (value.trim() ? [{ name, value }] : [])),
  );

/** @param {Setting} setting @param {string} value */
function control({ name, argument, menu, repeats }, value) {
  if (repeats) return html("textarea", { name, rows: 2, placeholder: `a ${argument} on each line` }, value);
  if (argument && !menu) return html("input", { name, placeholder: argument, value, autocapitalize: "off" });
  const options = [...new Set(["", ...(menu ?? ["true", "false"]), value])].map((choice) =>
    html("option", { value: choice, selected: choice === value && "" }, choice || "as in the script"),
  );
  return html("select", { name }, ...options);
}

/**
 * @param {Setting[]} table
 * @param {Record<string, string>} settings
 */
export function showSettings(table, settings) {
  const fields = table.map((setting) => {
    const parts = [html("b", {}, setting.name), control(setting, settings[setting.name] ?? ""), html("small", {}, setting.help)];
    return html("label", { "data-allocators": setting.allocators?.join(" ") }, ...parts);
  });
  fill(byId("fields"), fields);
  readSettings();
}

/** Returns the form's settings, and hides those that are not for its allocator. */
export function readSettings() {
  const allocator = String(new FormData(form).get("allocator") ?? "");
  for (const label of form.querySelectorAll("label")) {
    label.hidden = Boolean(allocator) && label.dataset.allocators?.split(" ").includes(allocator) === false;
    label.control?.toggleAttribute("disabled", label.hidden);
  }
  return Object.fromEntries([...new FormData(form)].flatMap(([name, value]) => (value ? [[name, String(value)]] : [])));
}
