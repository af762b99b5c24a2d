// One run's steps, a page at a time. Each has an address of its own.

import { get } from "../api.js";
import { go, hereWith, inPlace, loader, pager } from "../browse.js";
import { h, keepingFocus } from "../dom.js";
import { clock, count, date, joined } from "../format.js";
import { card, entryText } from "../parts.js";

/** @import { ReplayPage, Step } from "../types.js" */

/** @type {(step: Step, run: string, chosen: boolean) => HTMLElement} */
function row(step, run, chosen) {
  const attributes = { "data-key": step.step, "aria-label": `Step ${step.step}, ${clock(step.timestamp)}` };
  const link = inPlace(h("a", attributes, h("time", { datetime: step.timestamp }, clock(step.timestamp))), {
    run,
    step: step.step,
    loop: "",
  });
  const who = joined(step.loop && `loop ${step.loop}`, step.worker && `w${step.worker}`);
  return h("li", { "aria-current": chosen && "step" }, link, h("span.who", {}, who), entryText(step));
}

/** @param {string} project */
export function replay(project) {
  const { element, body, show } = card("Replay");
  const pages = pager((from) => go(hereWith({ step: from + 1, loop: "" })));
  body.before(pages.element);
  const load = loader(body, (/** @type {ReplayPage} */ page) => {
    const days = Map.groupBy(page.events, (step) => date(step.timestamp));
    const lists = [...days].flatMap(([name, steps]) => [
      h("h3.date", {}, name),
      h("ol.feed.steps", {}, ...steps.map((step) => row(step, page.id, step.step === page.step))),
    ]);
    keepingFocus(body, () => show(count(page.total, "event"), ...lists));
    pages.show(page);
    // A reader who is at work in the replay is already looking at the right place.
    if (!element.contains(document.activeElement))
      body.querySelector("[aria-current]")?.scrollIntoView({ block: "center" });
  });
  /** @type {(id: string, step: string, loop: string) => void} */
  const draw = (id, step, loop) => load(get("/api/replay", { project, id, step, loop }));
  return { element, draw };
}
