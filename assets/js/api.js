// Talks to the server: single requests, and streams that reconnect by themselves.

/** @import { Data, Update } from "./types.js" */

const RETRY_MS = 1000;

/** @type {(path: string, parameters: Record<string, string | number | null | undefined>) => string} */
export function address(path, parameters) {
  const given = Object.entries(parameters).filter(([, value]) => value);
  return `${path}?${new URLSearchParams(given.map(([name, value]) => [name, String(value)]))}`;
}

/** @type {(url: string, options: RequestInit, word?: string | null) => Promise<Response>} */
async function request(url, options, word = localStorage.getItem("secret")) {
  const headers = { "Content-Type": "application/json", ...(word && { Authorization: `Bearer ${word}` }) };
  const response = await fetch(url, { ...options, headers });
  if (!response.ok) throw new Error(await response.text());
  return response;
}

/** @type {(path: string, parameters?: Parameters<typeof address>[1], signal?: AbortSignal) => Promise<any>} */
export const get = async (path, parameters = {}, signal) =>
  (await request(address(path, parameters), { signal })).json();

/** @type {(project: string, action: string, details?: { task?: string, text?: string }) => Promise<string>} */
export async function act(project, action, details = {}) {
  const options = { method: "POST", body: JSON.stringify(details) };
  const response = await request(address(`/api/actions/${action}`, { project }), options);
  return (await response.json()).message;
}

/** Moves the secret out of the page's address, where it could be copied by accident, and into the browser's storage. */
export async function takeSecret() {
  const [, kind, word] = location.hash.match(/^#(secret|ticket)=(\w+)$/) ?? [];
  if (!kind) return;
  history.replaceState(null, "", location.pathname + location.search);
  if (kind === "secret") return localStorage.setItem("secret", word);
  // A ticket that has been used leaves the page as it would be without one.
  const response = await request("/api/secret", { method: "POST" }, word).catch(() => null);
  if (response) localStorage.setItem("secret", await response.text());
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
    source.onmessage = (event) => receive(JSON.parse(event.data));
    // EventSource's own retries end for good at the first answer that is not a stream.
    source.onerror = () => {
      source?.close();
      dispatchEvent(new Event("streamerror"));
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
