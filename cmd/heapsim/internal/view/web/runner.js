// Running a script: on the server of `heapsim serve`, or in the worker of `heapsim site`.

/** @import {Recording} from "heapsim/types.js" */

/**
 * @typedef {{name: string, source: string, choices: {name: string, value: string}[]}} Request
 * @typedef {(request: Request, signal: AbortSignal) => Promise<Recording>} Run it rejects with a message for the user
 */

/** A script can get stuck inside one operation, where only the end of its worker stops it. */
const patience = 30_000;

/** @type {Run} */
export async function runOnServer(request, signal) {
  const options = { method: "POST", signal, headers: { "Content-Type": "application/json" }, body: JSON.stringify(request) };
  const response = await fetch("run", options).catch(() => {
    throw new Error("No answer: is heapsim serve still running?");
  });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

/**
 * Returns a function that runs scripts in a worker, one at a time.
 * @param {string} url
 * @returns {Run}
 */
export function workerRunner(url) {
  const { trustedTypes } = /** @type {any} */ (window);
  const trusted = trustedTypes?.createPolicy("worker", { createScriptURL: () => url }).createScriptURL(url) ?? url;
  /** @type {{worker: Worker, isReady: boolean} | undefined} */
  let live;

  return (request, signal) =>
    new Promise((resolve, reject) => {
      if (location.protocol === "file:") throw new Error("A browser runs this site only from a web host, not from a folder.");
      const mine = (live ??= { worker: new Worker(trusted), isReady: false });
      let timer = 0;
      const finish = () => {
        clearTimeout(timer);
        signal.onabort = null;
      };
      /** @param {string} why */
      const kill = (why) => {
        finish();
        mine.worker.terminate();
        live = undefined;
        reject(new Error(why));
      };
      const send = () => {
        mine.isReady = true;
        if (signal.aborted) return;
        mine.worker.postMessage(JSON.stringify(request));
        timer = setTimeout(() => kill(`The script was stopped after ${patience / 1000} seconds in one operation.`), patience);
      };
      // A worker that is still loading is kept, so that its download is not lost.
      signal.onabort = () => (mine.isReady ? kill("Stopped.") : reject(new Error("Stopped.")));
      mine.worker.onerror = (event) => {
        event.preventDefault();
        kill(mine.isReady ? `The script is too much for this browser (${event.message}).` : "The simulator did not load.");
      };
      mine.worker.onmessage = ({ data: { ready, dead, error, recording } }) => {
        if (ready) return send();
        if (dead) return kill(error);
        finish();
        if (error) reject(new Error(error));
        else resolve(JSON.parse(recording));
      };
      if (mine.isReady) send();
    });
}
