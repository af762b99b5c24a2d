// What the views with a list and a chosen item share: their state in the address, a search box, and paging.

import { fill, h, keepingFocus } from "./dom.js";
import { banner, button } from "./parts.js";

const TYPING_PAUSE_MS = 200;
const SIDE_BY_SIDE = matchMedia("(min-width: 981px)");

/** @param {string} name */
export const parameter = (name) => new URLSearchParams(location.search).get(name) ?? "";

/** @param {Record<string, string | number>} changes An empty value removes its parameter. */
export function hereWith(changes) {
  const query = new URLSearchParams(location.search);
  for (const [name, value] of Object.entries(changes)) {
    if (value) query.set(name, String(value));
    else query.delete(name);
  }
  return `/?${query}`;
}

/** @param {string} url Of this same view, which is redrawn in place and so keeps its scroll positions. */
export function go(url) {
  history.pushState(null, "", url);
  dispatchEvent(new Event("popstate"));
}

/**
 * Makes a link change the view in place. A click that asks for a new tab is left to the browser.
 * @param {HTMLElement} link
 * @param {Record<string, string | number>} changes
 * @param {HTMLElement} [target] What the link shows, which on a narrow screen is out of sight below.
 */
export function inPlace(link, changes, target) {
  link.setAttribute("href", hereWith(changes));
  link.addEventListener("click", (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    go(hereWith(changes));
    if (!SIDE_BY_SIDE.matches && event.detail > 0) target?.scrollIntoView();
  });
  return link;
}

/** @param {string} label */
export function searchBox(label) {
  const box = /** @type {HTMLInputElement} */ (
    h("input.field", { type: "search", placeholder: label, "aria-label": label })
  );
  box.value = parameter("search");
  let waiting = 0;
  box.addEventListener("input", () => {
    clearTimeout(waiting);
    waiting = setTimeout(() => {
      history.replaceState(null, "", hereWith({ search: box.value, from: "", task: "" }));
      dispatchEvent(new Event("popstate"));
    }, TYPING_PAUSE_MS);
  });
  addEventListener("popstate", () => {
    if (document.activeElement !== box) box.value = parameter("search");
  });
  return box;
}

/** @param {(from: number) => void} turnTo */
export function pager(turnTo) {
  const element = h("div.pager", { hidden: true });
  /** @type {(page: { from: number, size: number, total: number }) => void} */
  const show = ({ from, size, total }) => {
    const last = Math.floor((total - 1) / size) * size;
    /** @type {(sign: string, label: string, to: number) => HTMLElement} */
    const turn = (sign, label, to) =>
      button(sign, () => to !== from && turnTo(to), {
        "aria-label": label,
        "data-key": label,
        "aria-disabled": String(to === from),
      });
    const [first, end, all] = [from + 1, Math.min(from + size, total), total].map((n) => n.toLocaleString("en"));
    element.hidden = total <= size;
    keepingFocus(element, () =>
      fill(element, [
        turn("«", "First page", 0),
        turn("‹", "Previous page", Math.max(0, from - size)),
        h("span.number.muted", {}, `${first}–${end} of ${all}`),
        turn("›", "Next page", Math.min(last, from + size)),
        turn("»", "Last page", last),
      ]),
    );
  };
  return { element, show };
}

/**
 * Loads and draws one part of a view. Only the newest request is drawn, and a failure takes the part's place.
 * @template T
 * @param {Element} place
 * @param {(answer: T) => void} draw
 * @returns {(request: Promise<T>) => Promise<void>}
 */
export function loader(place, draw) {
  /** @type {Promise<T> | undefined} */
  let newest;
  return async (request) => {
    newest = request;
    try {
      const answer = await request;
      if (newest === request) draw(answer);
    } catch (error) {
      if (newest === request) fill(place, [banner("bad", "Cannot show this", /** @type {Error} */ (error).message)]);
    }
  };
}
