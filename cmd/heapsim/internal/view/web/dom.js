// Building elements, and writing numbers. Text only ever enters the page as
// text nodes, so nothing in a name or a script can become markup.

/** @typedef {Node | string | false | undefined} Child */
/** @typedef {Record<string, string | number | false | undefined>} Attributes */

/**
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
function withContent(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== false && value !== undefined) element.setAttribute(name, String(value));
  }
  return fill(element, children);
}

/**
 * Replaces an element's children, leaving out those that are false.
 * @template {Element} E
 * @param {E} element
 * @param {Child[]} children
 */
export function fill(element, children) {
  const fragment = document.createDocumentFragment();
  for (const child of children) if (child) fragment.append(child);
  const focused = document.activeElement;
  element.replaceChildren(fragment);
  // The keyboard stays in its pane when what it was on is drawn anew.
  if (focused && !focused.isConnected)
    /** @type {HTMLElement | null} */ (element.closest(".pane"))?.focus({ preventScroll: true });
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} T
 * @param {T} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export const html = (tag, attributes = {}, ...children) => withContent(document.createElement(tag), attributes, children);

/**
 * @param {keyof SVGElementTagNameMap} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export const svg = (tag, attributes = {}, ...children) =>
  withContent(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/**
 * Sets styles through the object model, since the page's policy forbids the attribute.
 * @template {HTMLElement} E
 * @param {E} element
 * @param {Record<string, string>} styles
 */
export function styled(element, styles) {
  for (const [name, value] of Object.entries(styles)) element.style.setProperty(name, value);
  return element;
}

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {(string | false | undefined)[]} names */
export const classes = (...names) => names.filter(Boolean).join(" ");

/** Returns the page's unit of length, in pixels. It grows with the screen. */
export const rem = () => parseFloat(getComputedStyle(document.documentElement).fontSize);

/**
 * Scrolls a pane, and nothing around it, until an element shows.
 * @param {HTMLElement} pane
 * @param {Element | null} element
 */
export function reveal(pane, element) {
  if (!element) return;
  const [outer, inner] = [pane.getBoundingClientRect(), element.getBoundingClientRect()];
  if (inner.top < outer.top || inner.bottom > outer.bottom) {
    pane.scrollTop += inner.top - outer.top - Math.max(0, (outer.height - inner.height) / 2);
  }
}

/** @param {number} n */
export const hex = (n) => "0x" + n.toString(16);

const english = new Intl.NumberFormat("en", { maximumFractionDigits: 1 });

/** @param {number} n */
export const comma = (n) => english.format(n);

/**
 * @param {number} n
 * @param {string} noun
 */
export const count = (n, noun) => `${comma(n)} ${noun}${n === 1 ? "" : "s"}`;

/** @param {number} n */
export function bytes(n) {
  const power = Math.floor(Math.log2(Math.max(n, 1)) / 10);
  return `${comma(n / 1024 ** power)} ${["B", "KiB", "MiB", "GiB", "TiB"][power]}`;
}

/** @param {number} part of one */
export const percent = (part) => `${100 * part}%`;

/**
 * Returns how many items of a sorted list are at most a value.
 * @param {ArrayLike<number>} sorted
 * @param {number} value
 */
export function countUpTo(sorted, value) {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (sorted[middle] <= value) low = middle + 1;
    else high = middle;
  }
  return low;
}
