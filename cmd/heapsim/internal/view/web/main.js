// The page's start. It holds either one recording, or a playground in which to make some.

import { followAddress, keepAddress, onAddress } from "heapsim/address.js";
import { wireControls } from "heapsim/controls.js";
import { byId } from "heapsim/dom.js";
import { Playground } from "heapsim/playground.js";
import { Viewer } from "heapsim/viewer.js";

const { recording, playground } = JSON.parse(byId("data").textContent ?? "");
const viewer = new Viewer();
wireControls(viewer);
if (playground) {
  new Playground(viewer, playground);
} else {
  viewer.load(recording);
  keepAddress(viewer, () => ({}));
  onAddress((given) => followAddress(viewer, given));
}
