// Pause, stop and say.

import { askingButton, noteForm, outcome, secretHint } from "../actions.js";
import { act } from "../api.js";
import { h } from "../dom.js";
import { button } from "../parts.js";
import { server } from "../server.js";

/** @import { Panel } from "../types.js" */

/** @type {(project: string) => Panel} */
export function controls(project) {
  const answer = outcome();
  let pauseRequested = false;
  const pause = button("Pause", () => answer.run(() => act(project, pauseRequested ? "unpause" : "pause")));
  const stop = askingButton({ label: "Stop", question: "Stop the run? Its work is kept.", confirm: "Stop it" }, () =>
    answer.run(() => act(project, "stop")),
  );
  const say = noteForm({ label: "Say something to the agent", submit: "Say", required: true }, (text) =>
    answer.run(() => act(project, "say", { text })),
  );
  const row = h("div.buttons", {}, pause, stop, say);
  const hint = secretHint();
  return {
    element: h("section.controls", { "aria-label": "Controls" }, row, hint, answer.element),
    shown: (data) => data.pid !== null && server.online,
    update(data) {
      pauseRequested = data.pause_requested;
      pause.textContent = pauseRequested ? "Carry on" : "Pause";
      row.hidden = !server.hasSecret;
      hint.hidden = server.hasSecret;
    },
  };
}
