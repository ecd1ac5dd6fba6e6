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
function control({ name, argument, repeats }, value) {
  if (repeats) return html("textarea", { name, rows: 2, placeholder: `a ${argument} on each line` }, value);
  if (argument) return html("input", { name, placeholder: argument, value, autocapitalize: "off" });
  const chosen = value && String(/^[1t]/i.test(value));
  const options = Object.entries({ default: "", on: "true", off: "false" }).map(([label, choice]) =>
    html("option", { value: choice, selected: choice === chosen && "" }, label),
  );
  return html("select", { name }, ...options);
}

/**
 * @param {Setting[]} table
 * @param {Record<string, string>} settings
 */
export function showSettings(table, settings) {
  const fields = table.map((setting) =>
    html("label", {}, html("b", {}, setting.name), control(setting, settings[setting.name] ?? ""), html("small", {}, setting.help)),
  );
  fill(byId("fields"), fields);
}

export const readSettings = () =>
  Object.fromEntries([...new FormData(form)].flatMap(([name, value]) => (value ? [[name, String(value)]] : [])));
