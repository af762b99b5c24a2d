// A task's changes, file by file. A long file is folded, and drawn only once it is opened.

import { h } from "../dom.js";
import { count } from "../format.js";
import { nothing, withCode } from "../parts.js";

/** @import { Diff, FileDiff } from "../types.js" */

const LONG_FILE_LINES = 150;
const MOST_LINES_UNFOLDED = 1000;
/** @type {Record<string, string>} */
const KINDS = { "+": "added", "-": "removed", "@": "hunk", "\\": "hunk" };

/** @param {string} patch Each line with its numbers in the old file and the new. */
function lines(patch) {
  const rows = [];
  let [before, after] = [0, 0];
  let inHeader = true;
  for (const line of patch.split("\n").slice(0, -1)) {
    const hunk = line.match(/^@@ -(\d+)\S* \+(\d+)/);
    if (hunk) [before, after] = [Number(hunk[1]), Number(hunk[2])];
    inHeader = !hunk && (inHeader || line.startsWith("diff --git "));
    // The summary above says what these do.
    if (inHeader && /^(diff --git|index|---|\+\+\+) /.test(line)) continue;
    const kind = inHeader ? "hunk" : (KINDS[line[0]] ?? "same");
    const attributes = {
      "data-before": (kind === "same" || kind === "removed") && before++,
      "data-after": (kind === "same" || kind === "added") && after++,
    };
    rows.push(h(`div.line.${kind}`, attributes, h("span", {}, line)));
  }
  return rows;
}

/** @type {(file: FileDiff, open: boolean, task: string) => HTMLElement} */
function fileView({ path, moved_from, added, removed, patch, is_cut }, open, task) {
  const size = h("span.number", {}, h("span.toned.good", {}, `+${added}`), " ", h("span.toned.bad", {}, `−${removed}`));
  const name = h("span.mono", {}, moved_from ? `${moved_from} → ${path}` : path);
  const details = h("details.file", { open: open && "" }, h("summary", {}, name, " ", size));
  const draw = () => {
    const content = h("div.patch.mono");
    for (const line of lines(patch)) content.append(line);
    details.append(content, is_cut ? theRest("This file is cut short", task) : "");
  };
  if (open) draw();
  else details.addEventListener("toggle", draw, { once: true });
  return details;
}

/** @type {(what: string, task: string) => HTMLElement} */
const theRest = (what, task) => h("p.muted.rest", {}, ...withCode(`${what}. \`hank --diff ${task}\` prints all.`));

/** @param {Diff} diff */
export function diffView({ id, total, files }) {
  if (!total) return [nothing("It changed no project content.")];
  let room = MOST_LINES_UNFOLDED;
  const views = files.map((file) => {
    const length = file.patch.split("\n").length;
    const open = !file.is_cut && length <= Math.min(LONG_FILE_LINES, room) && file.patch.length < LONG_FILE_LINES * 200;
    if (open) room -= length;
    return fileView(file, open, id);
  });
  return total > files.length ? [...views, theRest(`${count(total - files.length, "more file")} changed`, id)] : views;
}
