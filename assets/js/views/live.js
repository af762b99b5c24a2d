// One project's latest run, as it happens.

import { follow } from "../api.js";
import { breaker } from "../panels/breaker.js";
import { controls } from "../panels/controls.js";
import { alerts, headline, welcome } from "../panels/headline.js";
import { plan } from "../panels/plan.js";
import { processes } from "../panels/processes.js";
import { repos } from "../panels/repos.js";
import { issues, spendCharts } from "../panels/spend.js";
import { tiles } from "../panels/tiles.js";
import { timeline } from "../panels/timeline.js";
import { activity, events, workers } from "../panels/work.js";

/** @import { Data } from "../types.js" */

/** @type {(main: HTMLElement, project: string) => void} */
export function showLive(main, project) {
  const panels = [
    ...[headline(), alerts(), controls(project), welcome(), tiles(), repos(), workers()],
    ...[plan(), activity(), events(), timeline(), ...spendCharts(), issues(), breaker(), processes(project)],
  ];
  /** @type {Data | undefined} */
  let latest;
  const draw = (/** @type {Data} */ data) => {
    if (!latest) main.replaceChildren(...panels.map((panel) => panel.element));
    latest = data;
    // All are laid out before any is drawn, since a chart measures its box.
    for (const { element, shown } of panels) if (shown) element.hidden = !shown(data);
    for (const { shown, update } of panels) if (shown?.(data) ?? true) update?.(data);
  };
  follow(project, draw);
  addEventListener("server", () => latest && draw(latest));
  // The timeline's running loops grow between events, and the cost velocity falls.
  setInterval(() => latest?.pid && !document.hidden && draw(latest), 1000);
}
