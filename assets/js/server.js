// Whether the server is there, and what it serves. A stream cannot tell a quiet server from a hung one, so this asks.

import { get, takeSecret } from "./api.js";
import { useTimeZone } from "./format.js";

/** @import { ServerInfo } from "./types.js" */

const ASK_EVERY_MS = 2000;
const ANSWER_WITHIN_MS = 4000;

/** A change of `online` or `hasSecret` is announced as a `server` event on the window. */
export const server = {
  online: true,
  hasSecret: false,
  lastHeard: Date.now(),
  /** @type {ServerInfo["projects"]} */
  projects: [],
};

/** The present, or the last moment of which the page knows anything. Every clock on the page reads this. */
export const now = () => (server.online ? Date.now() : server.lastHeard);

/** @type {(projects: ServerInfo["projects"]) => string} */
const identity = (projects) => JSON.stringify(projects.map(({ id, name }) => [id, name]));

async function check() {
  /** @type {ServerInfo | null} */
  const info = await get("/api/server", {}, AbortSignal.timeout(ANSWER_WITHIN_MS)).catch(() => null);
  if (info && identity(info.projects) !== identity(server.projects)) return location.reload();
  const hasSecret = info?.has_secret ?? server.hasSecret;
  const changed = server.online !== Boolean(info) || server.hasSecret !== hasSecret;
  server.online = Boolean(info);
  server.hasSecret = hasSecret;
  if (info) server.lastHeard = Date.now();
  if (changed) dispatchEvent(new Event("server"));
}

export async function connect() {
  await takeSecret();
  /** @type {ServerInfo} */
  const info = await get("/api/server");
  server.projects = info.projects;
  server.hasSecret = info.has_secret;
  useTimeZone(info.time_zone, info.utc_offset);

  let asking = false;
  const ask = async () => {
    if (asking || document.hidden) return;
    asking = true;
    await check();
    asking = false;
  };
  setInterval(ask, ASK_EVERY_MS);
  addEventListener("streamerror", ask);
  document.addEventListener("visibilitychange", ask);
  addEventListener("hashchange", () => takeSecret().then(check));
}
