// Light or dark: the system's choice, until the user makes their own.

import { byId, h, styled } from "./dom.js";

const SYSTEM_IS_DARK = matchMedia("(prefers-color-scheme: dark)");
/** @type {Map<string, string>} Asking for a colour makes the browser work out the page's styles, so each is kept. */
const resolved = new Map();

/** Applies the remembered choice, and announces every change as a `theme` event on the window. */
export function startTheme() {
  const root = document.documentElement;
  const announce = () => {
    resolved.clear();
    dispatchEvent(new Event("theme"));
  };
  root.dataset.theme = localStorage.getItem("theme") ?? "";
  SYSTEM_IS_DARK.addEventListener("change", announce);
  byId("theme").addEventListener("click", () => {
    const [system, other] = SYSTEM_IS_DARK.matches ? ["dark", "light"] : ["light", "dark"];
    root.dataset.theme = (root.dataset.theme || system) === system ? other : "";
    localStorage.setItem("theme", root.dataset.theme);
    announce();
  });
}

/**
 * One of the style sheet's colours as it is now, in a form that a canvas takes.
 * @param {string} name
 * @param {number} [opacity]
 */
export function colour(name, opacity = 1) {
  if (!resolved.has(name)) {
    const probe = document.body.appendChild(styled(h("span"), { color: `var(--${name})` }));
    resolved.set(name, getComputedStyle(probe).color);
    probe.remove();
  }
  return String(resolved.get(name)).replace(")", `, ${opacity})`);
}
