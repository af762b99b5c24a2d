// Talks to the server: single requests, and streams that reconnect by themselves.

import { byId, fill } from "./dom.js";
import { pill } from "./parts.js";

/** @import { Data, Update } from "./types.js" */

const RETRY_MS = 1000;

/** @type {(path: string, parameters: Record<string, string>) => string} */
export const address = (path, parameters) => `${path}?${new URLSearchParams(parameters)}`;

/** @type {(path: string, parameters?: Record<string, string>) => Promise<any>} */
export async function get(path, parameters = {}) {
  const response = await fetch(address(path, parameters));
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

/**
 * Listens while the page is visible. A browser allows six connections to a host, so hidden tabs must hold none.
 * @param {string} url
 * @param {(message: any) => void} receive
 */
export function listen(url, receive) {
  /** @type {EventSource | undefined} */
  let source;
  let retry = 0;
  const connect = () => {
    clearTimeout(retry);
    source?.close();
    if (source && document.hidden) return;
    source = new EventSource(url);
    source.onopen = () => fill(byId("connection"), [pill("live", "good")]);
    source.onmessage = (event) => receive(JSON.parse(event.data));
    // EventSource's own retries end for good at the first answer that is not a stream.
    source.onerror = () => {
      source?.close();
      fill(byId("connection"), [pill("offline", "bad")]);
      retry = setTimeout(connect, RETRY_MS);
    };
  };
  document.addEventListener("visibilitychange", connect);
  connect();
}

/**
 * Follows a project. A stream starts with the whole history, and then sends only how each of its lists changed.
 * @param {string} project
 * @param {(data: Data) => void} show
 */
export function follow(project, show) {
  /** @type {any} */
  let history;
  listen(address("/api/events", { project }), (/** @type {Update} */ update) => {
    history = update.history ?? history;
    for (const [name, { drop, keep, add }] of Object.entries(update.changes ?? {})) {
      history[name] = [...history[name].slice(drop, drop + keep), ...add];
    }
    show({ ...update, history });
  });
}
