// A script and its settings as fields of a URL's fragment, which no server sees.

/** @import {Script} from "heapsim/saved.js" */
import { choicesOf } from "heapsim/settings.js";

/** Longer links do not survive mail and chat, nor some browsers. */
const longest = 60_000;

/** A script has at most this many bytes. */
export const largestScript = 1 << 20;

/**
 * Returns the fields that carry a script, or nothing if it is too long for a link.
 * @param {Script} script
 */
export async function fieldsOf({ name, source, settings }) {
  const stream = new Blob([source]).stream().pipeThrough(new CompressionStream("deflate"));
  const packed = new Uint8Array(await new Response(stream).arrayBuffer());
  if (packed.length > (longest * 3) / 4) return;
  const code = btoa(String.fromCharCode(...packed)).replace(/[+/=]/g, (c) => ({ "+": "-", "/": "_" })[c] ?? "");
  const chosen = choicesOf(settings).map(({ name, value }) => [`set.${name}`, value]);
  return new URLSearchParams([["name", name], ...chosen, ["code", code]]).toString();
}

/**
 * Returns the script in a fragment. It throws if the link was cut short, or holds too much.
 * @param {URLSearchParams} given
 * @returns {Promise<Script>}
 */
export async function scriptIn(given) {
  const code = atob((given.get("code") ?? "").replace(/-/g, "+").replace(/_/g, "/"));
  let size = 0;
  const limit = new TransformStream({
    transform(bytes, out) {
      if ((size += bytes.length) > largestScript) throw new Error("too large");
      out.enqueue(bytes);
    },
  });
  const packed = new Blob([Uint8Array.from(code, (c) => c.charCodeAt(0))]);
  const source = await new Response(packed.stream().pipeThrough(new DecompressionStream("deflate")).pipeThrough(limit)).text();
  const keys = [...given.keys()].filter((key) => key.startsWith("set."));
  const settings = Object.fromEntries(keys.map((key) => [key.slice("set.".length), given.getAll(key).join("\n")]));
  // Download uses the name, so a stranger's link does not get to choose the kind of file.
  const stem = given.get("name")?.replace(/\.\w*$/, "") || "script";
  return { name: `${stem.slice(0, 80)}.star`, source, settings, flags: "" };
}
