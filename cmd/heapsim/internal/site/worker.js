// Runs scripts for the page, off its thread. Go's loader comes before this in
// the same file, and defines Go; wasm/main.go defines heapsimRun.

const scope = /** @type {any} */ (globalThis);

/** @param {string} error why this worker can run no more scripts */
const die = (error) => postMessage({ error, dead: true });

async function start() {
  // The program is unpacked here, since not every host would compress it. The
  // query is its version, so that no cache gives an old one.
  const response = await fetch("heapsim.bin" + location.search);
  if (!response.ok || !response.body) throw new Error(`heapsim.bin: ${response.status} ${response.statusText}`);
  const program = await new Response(response.body.pipeThrough(new DecompressionStream("gzip"))).arrayBuffer();
  const go = new scope.Go();
  const { instance } = await WebAssembly.instantiate(program, go.importObject);
  go.run(instance).finally(() => die("The script took more memory than the browser has for it."));
  postMessage({ ready: true });
}

start().catch((error) => die(`The simulator did not load (${error.message}).`));
addEventListener("message", ({ data }) => scope.heapsimRun(data, (/** @type {object} */ answer) => postMessage(answer)));
