// Node loads this into each process of the verify command. It writes down, beside this file, the result of each test
// of jest, vitest, mocha or `node --test`. It only listens, so the project's own reporters work as they always do.
"use strict";

const childProcess = require("child_process");
const { EventEmitter } = require("events");
const { openSync, readFileSync, realpathSync, writeSync } = require("fs");
const Module = require("module");
const path = require("path");
const { pathToFileURL } = require("url");

/** Set while a suite runs, so that a runner which one of its tests starts is not taken for a part of it. */
const INSIDE = "HANK_INSIDE_SUITE";
const program = process.argv[1] || "";
const { stringify } = JSON;

/** @typedef {"passed" | "failed" | "skipped"} Outcome */
/** @typedef {(outcome: Outcome, file: string, titles: string[]) => void} Recorder */

/**
 * @param {string} runner
 * @returns {Recorder} one that does nothing inside another suite
 */
function beginSuite(runner) {
  if (process.env[INSIDE]) return () => {};
  process.env[INSIDE] = "1";
  const results = openSync(path.join(__dirname, "results"), "a");
  return (outcome, file, titles) => {
    const name = Buffer.from(titles.join("::")).toString();
    writeSync(results, `${stringify([runner, outcome, file, name])}\n`);
  };
}

/** @param {string} file */
function isSelected(file) {
  const selected = process.env.HANK_TEST_FILES;
  return !selected || selected.split("\n").includes(realpathSync(file));
}

/**
 * Has a sequencer of jest or vitest leave out the files that are not selected. It keeps one if none is, since a
 * runner with no tests fails, and the selected ones may belong to a runner that comes later.
 * @param {any} sequencer
 * @param {(entry: any) => string} fileOf
 */
function sortOnlySelected(sequencer, fileOf) {
  before(sequencer.prototype, "sort", (_, args) => {
    const selected = args[0].filter((/** @type {unknown} */ entry) => isSelected(fileOf(entry)));
    args[0] = selected.length > 0 ? selected : args[0].slice(0, 1);
  });
}

/**
 * @param {any} target
 * @param {string} method
 * @param {(self: any, args: any[]) => void} action
 */
function before(target, method, action) {
  const original = target[method];
  target[method] = function (/** @type {any[]} */ ...args) {
    action(this, args);
    return original.apply(this, args);
  };
}

/** @param {any} exported the module `@jest/test-result` */
function watchJest(exported) {
  /** @type {Recorder | undefined} */
  let record;
  const watched = { ...exported, __esModule: true };
  before(watched, "makeEmptyAggregatedTestResult", () => {
    record = record || beginSuite("jest");
  });
  before(watched, "addResult", (_, [, file]) => {
    if (!record) return;
    if (file.testExecError) record("failed", file.testFilePath, []);
    for (const { status, ancestorTitles, title } of file.testResults) {
      const outcome = status === "passed" || status === "failed" ? status : "skipped";
      record(outcome, file.testFilePath, [...ancestorTitles, title]);
    }
  });
  return watched;
}

function watchMocha() {
  /** @type {Recorder} */
  let record;
  /** @type {unknown} */
  let runner;
  /** @type {Map<string, Outcome>} */
  const outcomes = new Map([
    ["pass", "passed"],
    ["fail", "failed"],
    ["pending", "skipped"],
  ]);
  before(EventEmitter.prototype, "emit", (emitter, [event, test]) => {
    if (!runner && event === "start" && emitter.constructor.name.endsWith("Runner")) {
      runner = emitter;
      record = beginSuite("mocha");
      emitter.suite.suites = emitter.suite.suites.filter((/** @type {any} */ it) => !it.file || isSelected(it.file));
    }
    const outcome = emitter === runner && outcomes.get(event);
    if (outcome) record(outcome, test.file || "", test.titlePath());
  });
}

/** Every reporter of vitest's own is handed the run, which holds the results. */
async function watchVitest() {
  const manifest = Module.createRequire(realpathSync(program)).resolve("vitest/package.json");
  const { exports } = JSON.parse(readFileSync(manifest, "utf8"));
  const load = (/** @type {string} */ name) => import(pathToFileURL(path.join(manifest, "../dist", name)).href);
  const exported = await load(exports["./reporters"] ? "reporters.js" : "node.js");
  let isWatched = false;
  /** @type {(reporter: unknown, args: any[]) => void} */
  const watch = (_, [run]) => {
    if (isWatched) return;
    isWatched = true;
    const record = beginSuite("vitest");
    process.on("exit", () => {
      for (const file of run.state.getFiles()) recordVitestTask(record, file, file.filepath, []);
    });
  };
  for (const [name, reporter] of Object.entries(exported)) {
    if (name.endsWith("Reporter") && reporter.prototype.onInit) before(reporter.prototype, "onInit", watch);
  }
  if (process.env.HANK_TEST_FILES) sortOnlySelected((await load("node.js")).BaseSequencer, (it) => it.moduleId || it[1]);
}

/**
 * @param {Recorder} record
 * @param {any} task a file, a group or a test
 * @param {string} file
 * @param {string[]} titles
 */
function recordVitestTask(record, task, file, titles) {
  const { state, errors } = task.result || {};
  if (!task.tasks) {
    record(state === "pass" ? "passed" : state === "fail" ? "failed" : "skipped", file, titles);
    return;
  }
  if (state === "fail" && errors && errors.length > 0) record("failed", file, titles);
  for (const inner of task.tasks) recordVitestTask(record, inner, file, [...titles, inner.name]);
}

/** `node --test` runs each file in a process of its own, whose results pass through a stream. */
function watchNodeTest() {
  if (program && !isSelected(program)) process.exit(0);
  const record = beginSuite("node");
  /** @type {string[]} */
  const titles = [];
  let hasFailed = false;
  before(require("stream").Readable.prototype, "push", (stream, [event]) => {
    if (!event || stream.constructor.name !== "TestsStream") return;
    const { name, nesting, details, skip, todo, file } = event.data;
    if (event.type === "test:start") titles.splice(nesting, Infinity, name);
    if (event.type !== "test:pass" && event.type !== "test:fail") return;
    const isGroup = details.type === "suite";
    if (isGroup && (!details.error || details.error.failureType === "subtestsFailed")) return;
    const outcome = skip || todo ? "skipped" : event.type === "test:pass" ? "passed" : "failed";
    hasFailed = hasFailed || outcome === "failed";
    record(outcome, process.env.NODE_TEST_CONTEXT ? program : file, [...titles.slice(0, nesting), name]);
  });
  process.on("exit", (code) => {
    if (code !== 0 && !hasFailed) record("failed", program, []);
  });
}

/** A script such as `NODE_OPTIONS=--experimental-vm-modules jest` would drop this file. */
function stayInScripts() {
  const option = `--require ${stringify(__filename)} `.replace(/'/g, "'\\''");
  before(childProcess, "spawn", (_, [, args]) => {
    if (!Array.isArray(args) || args[0] !== "-c" || typeof args[1] !== "string") return;
    args[1] = args[1].replace(/(^|[;&|] *|env +|export +)NODE_OPTIONS=/g, (setting) => `${setting}'${option}'`);
  });
}

function watchImports() {
  const loader = /** @type {any} */ (Module);
  const load = loader._load;
  loader._load = function (/** @type {any[]} */ ...args) {
    const exported = load.apply(this, args);
    if (process.env.HANK_TEST_FILES && /@jest\/test-sequencer(\/build\/index\.js)?$/.test(args[0])) {
      sortOnlySelected(exported.default, (test) => test.path);
    }
    return args[0] === "@jest/test-result" ? watchJest(exported) : exported;
  };
}

if (!process.env[INSIDE]) {
  const isUnisolated = /test-isolation[= ]none/.test(process.execArgv.join(" "));
  if (process.env.NODE_TEST_CONTEXT || isUnisolated) watchNodeTest();
  else if (/\/_?mocha(\.js)?$|\/mocha\/lib\/cli\//.test(program)) watchMocha();
  // A vitest that cannot be watched runs as it would, and its totals are read from its output.
  else if (/\/vitest(\.mjs)?$/.test(program)) watchVitest().catch(() => {});
  else {
    watchImports();
    stayInScripts();
  }
}
