// Runs inside the page. It steps through the open lesson by decisions, forwards
// and then backwards, and returns what is wrong.

/** How many of the story's claims have been held against the panels. */
var claims = 0;

/** @param {string} selector */
const all = (selector) => Array.from(document.querySelectorAll(selector));

/** @param {string} selector */
const textOf = (selector) =>
  all(selector)
    .map((element) => element.textContent)
    .join("|");

/** @param {string} key pressed, and waited for until the page has been drawn */
const press = (key) =>
  new Promise((resolve) => {
    const observer = new MutationObserver(() => resolve(observer.disconnect()));
    observer.observe(all("#call")[0], { childList: true });
    document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
  });

const look = () => ({
  where: textOf("#position"),
  sentence: textOf("#lesson li.current"),
  chunks: new Map(all("#rows .chunk").map((chunk) => [chunk.getAttribute("data-chunk"), chunk.getAttribute("title") ?? ""])),
  panels: ["#lesson-text", "#scale", "#cards", "#words"].map(textOf),
});

/**
 * A sentence tells of a chunk as it found it or as it left it.
 * @param {ReturnType<typeof look>} before
 * @param {ReturnType<typeof look>} after
 */
function* falseClaims(before, after) {
  /** @type {[RegExp, (fact: string) => string][]} */
  const patterns = [
    [/(?<addr>0x\w+) \((?<fact>\d+) bytes\)/g, (size) => ` ${Number(size).toLocaleString("en")} bytes at `],
    [/, (?<fact>[\w[\]]+) at (?<addr>0x\w+),/g, (name) => ` ${name} · `],
  ];
  for (const [pattern, wording] of patterns) {
    for (const { groups: { addr, fact } = {} } of after.sentence.matchAll(pattern)) {
      const titles = [before, after].flatMap(({ chunks }) => chunks.get(addr) ?? []);
      claims += Number(titles.length > 0);
      if (titles.length === 2 && !titles.some((title) => ` ${title}`.includes(wording(fact))))
        yield `${after.where}: "${after.sentence}", but memory has ${titles[1]}`;
    }
  }
}

async function walkLesson() {
  const [seen, wrong] = [[look()], []];
  while (all("#next:not([hidden])").length > 0) {
    await press("ArrowDown");
    seen.push(look());
    wrong.push(...falseClaims(seen[seen.length - 2], seen[seen.length - 1]));
    if (textOf("#lesson .fault")) wrong.push(textOf("#lesson .fault"));
    if (all("#lesson pre").some((picture) => picture.scrollWidth > picture.clientWidth))
      wrong.push(`${look().where}: a picture is cut off`);
  }
  for (const { where, panels } of seen.reverse().slice(1)) {
    await press("ArrowUp");
    const now = look();
    const i = panels.findIndex((text, i) => text !== now.panels[i]);
    if (i >= 0) wrong.push(`${where}: "${panels[i]}" on the way there, but at ${now.where} "${now.panels[i]}" on the way back`);
  }
  return wrong.slice(0, 3).join("\n");
}
