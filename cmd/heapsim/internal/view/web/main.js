// The page's start. It holds either a recording or, under `heapsim serve`, a
// playground in which to make some.

import { followFragment, wireControls } from "heapsim/controls.js";
import { byId } from "heapsim/dom.js";
import { startEditor } from "heapsim/editor.js";
import { Viewer } from "heapsim/viewer.js";

const { recording, playground } = JSON.parse(byId("data").textContent ?? "");
const viewer = new Viewer();
const { hash } = location;
wireControls(viewer);
await (playground ? startEditor(viewer, playground) : viewer.load(recording));
if (hash || !playground) {
  history.replaceState(null, "", hash);
  await followFragment(viewer);
}
