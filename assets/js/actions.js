// Buttons and forms that act on a project, and say what came of it.

import { fill, h } from "./dom.js";
import { banner, button, withCode } from "./parts.js";

export const secretHint = () =>
  h(
    "p.muted.hint",
    {},
    ...withCode("Diffs and actions need the whole address that `hank dash` printed when it started."),
  );

/** A place for the answer to an action. `run` resolves to whether the action succeeded, and does one at a time. */
export function outcome() {
  const element = h("div.outcome", { role: "status" });
  let busy = false;
  /** @type {(action: () => Promise<string>, meanwhile?: string) => Promise<boolean>} */
  const run = async (action, meanwhile = "Sending…") => {
    if (busy) return false;
    busy = true;
    fill(element, [h("p.muted", {}, meanwhile)]);
    try {
      fill(element, [banner("good", "Done", ...withCode(await action()))]);
      return true;
    } catch (error) {
      fill(element, [banner("bad", "Not done", ...withCode(/** @type {Error} */ (error).message))]);
      return false;
    } finally {
      busy = false;
    }
  };
  return { element, run };
}

/**
 * A button that asks before it acts.
 * @param {{ label: string, question: string, confirm: string }} words
 * @param {() => unknown} action
 */
export function askingButton({ label, question, confirm }, action) {
  const element = h("div.buttons");
  const start = button(label, () => {
    fill(element, [h("span", {}, question), yes, no]);
    no.focus();
  });
  const reset = () => {
    fill(element, [start]);
    start.focus();
  };
  const no = button("Cancel", reset);
  const yes = button(confirm, () => {
    reset();
    action();
  });
  yes.classList.add("danger");
  fill(element, [start]);
  return element;
}

/**
 * A text field with its button. The text is cleared only once it has been taken.
 * @param {{ label: string, submit: string, required: boolean }} words
 * @param {(text: string) => Promise<boolean>} send
 */
export function noteForm({ label, submit, required }, send) {
  const field = /** @type {HTMLTextAreaElement} */ (
    h("textarea.field", { rows: 1, placeholder: label, "aria-label": label, required: required && "" })
  );
  const form = /** @type {HTMLFormElement} */ (
    h("form.note", {}, field, h("button.button", { type: "submit" }, submit))
  );
  field.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    form.requestSubmit();
  });
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (await send(field.value)) field.value = "";
  });
  return form;
}
