// The student's scripts, kept in the browser. Each has a key of its own, and
// nothing that is opened ever takes the place of one that was typed.

/**
 * @typedef {object} Script
 * @property {string} name
 * @property {string} source
 * @property {Record<string, string>} settings
 * @property {string} [served] the file as the server offered it, if it came from there
 * @property {string} [flags] the settings that the command last offered for it; "" if it takes none
 */

const prefix = "heapsim script ";

/** @type {Map<string, string>} what the browser would not keep, which lasts while the page does */
const unkept = new Map();

/**
 * A browser may refuse storage altogether, or be out of room.
 * @template T
 * @param {(storage: Storage) => T} use
 */
function withStorage(use) {
  try {
    return use(localStorage);
  } catch {
    return undefined;
  }
}

/** @param {string} key */
function read(key) {
  return JSON.parse(unkept.get(key) ?? withStorage((storage) => storage.getItem(key)) ?? "null") ?? undefined;
}

/** @param {string} key @param {object} value */
function write(key, value) {
  const text = JSON.stringify(value);
  unkept.set(key, text);
  withStorage((storage) => {
    storage.setItem(key, text);
    unkept.delete(key);
  });
}

/** Reports whether closing the page would lose a script. */
export const isAtRisk = () => [...unkept.keys()].some((key) => key.startsWith(prefix));

/** @type {(name: string | undefined) => Script | undefined} */
export const find = (name) => (name ? read(prefix + name) : undefined);

/** @returns {Script[]} */
export function all() {
  const keys = new Set([...(withStorage(Object.keys) ?? []), ...unkept.keys()]);
  return [...keys]
    .filter((key) => key.startsWith(prefix))
    .sort()
    .map(read);
}

/** @param {Script} script */
export function save(script) {
  write(prefix + script.name, script);
  return script;
}

/** @param {Script} script */
export function remove({ name }) {
  unkept.delete(prefix + name);
  withStorage((storage) => storage.removeItem(prefix + name));
}

/**
 * Saves a script under a name that no other has: a second hw-1.star is hw-1(2).star.
 * @param {Script} script
 */
export function add(script) {
  let { name } = script;
  for (let n = 2; find(name); n++) name = script.name.replace(/(\.\w+)?$/, `(${n})$1`);
  return save({ ...script, name });
}

/**
 * Returns the saved script that is the same as this one, which is added if need be.
 * @param {Script} script
 */
export function adopt(script) {
  const settings = (/** @type {Script} */ s) => JSON.stringify(Object.entries(s.settings).sort());
  return all().find((saved) => saved.source === script.source && settings(saved) === settings(script)) ?? add(script);
}

/**
 * Returns the student's copy of the file that the server offers.
 * @param {{name: string, source: string}} file
 */
export function copyOf({ name, source }) {
  const [old, fresh] = [find(name), { name, source, settings: {}, served: source }];
  const isUntouched = old && old.source === old.served;
  return all().find((saved) => saved.served === source) ?? (isUntouched ? save({ ...old, source, served: source }) : add(fresh));
}

/** @typedef {{script?: string, lesson?: string, inLesson?: boolean}} Latest */

/** @returns {Latest} where the student was last */
export const latest = () => read("heapsim latest") ?? {};

/** @param {Latest} place */
export const noteLatest = (place) => write("heapsim latest", { ...latest(), ...place });
