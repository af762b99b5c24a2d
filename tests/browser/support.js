// Scratch projects, a dashboard that serves them, and Chromium looking at it.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import readline from "node:readline";
import { after } from "node:test";
import { fileURLToPath } from "node:url";

import { chromium } from "playwright-core";

const HANK = path.resolve(process.env.HANK ?? fileURLToPath(new URL("../../target/debug/hank", import.meta.url)));
assert(fs.existsSync(HANK), `There is no ${HANK}. Run \`cargo build\`, or set HANK.`);

function findChromium() {
  const names = ["chromium", "chromium-browser", "google-chrome"];
  const candidates = process.env.PATH.split(path.delimiter).flatMap((dir) => names.map((name) => path.join(dir, name)));
  return process.env.CHROMIUM ?? candidates.find(fs.existsSync) ?? assert.fail("Install Chromium, or set CHROMIUM.");
}

const browser = await chromium.launch({ executablePath: findChromium(), args: ["--disable-gpu", "--disable-quic"] });
after(() => browser.close());

/** Everything that one test makes. It is ended and removed with the test. */
export class Scratch {
  #cleanups = [];
  #problems = [];

  constructor(test) {
    this.base = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "hank-browser-")));
    this.env = {
      PATH: process.env.PATH,
      HOME: this.base,
      GIT_CONFIG_NOSYSTEM: "1",
      ANTHROPIC_API_KEY: "dummy-key",
      CLAUDE_CODE_CMD: `'${HANK}' scripted-agent '${this.base}/agent'`,
    };
    this.write(".gitconfig", "[user]\nname = Test\nemail = test@example.com\n");
    test.after(async () => {
      for (const cleanup of this.#cleanups.reverse()) await cleanup();
      fs.rmSync(this.base, { recursive: true });
      assert.deepEqual(this.#problems, [], "the console has errors");
    });
  }

  write(name, text, flag = "w") {
    fs.mkdirSync(path.dirname(path.join(this.base, name)), { recursive: true });
    fs.writeFileSync(path.join(this.base, name), text, { flag });
  }

  project(name, plan) {
    this.write(`${name}/.hankrc`, "VERIFY_COMMAND=true\n");
    this.write(`${name}/.hank/IMPLEMENTATION_PLAN.md`, plan);
    this.sh(name, "git init -q && git add -A && git commit -qm start");
  }

  sh(folder, line) {
    const options = { cwd: path.join(this.base, folder), env: this.env, stdio: "pipe", encoding: "utf8" };
    return execFileSync("sh", ["-c", line], options);
  }

  /** What the scripted agent has been told, call by call. */
  prompts() {
    const lines = fs.readFileSync(path.join(this.base, "agent/calls.jsonl"), "utf8").split("\n").slice(0, -1);
    return lines.map((line) => JSON.parse(line).prompt);
  }

  async until(condition) {
    for (let tries = 0; !condition(); tries++) {
      assert(tries < 600, `gave up waiting for ${condition}`);
      await new Promise((resolve) => setTimeout(resolve, 50));
    }
  }

  /** Call N of the scripted agent plays turn N. */
  script(turns) {
    fs.mkdirSync(path.join(this.base, "agent/sessions"), { recursive: true });
    this.write("agent/script.json", JSON.stringify(turns));
  }

  /** Appends events, each a type and its details, to a project's journal. */
  record(name, ...events) {
    const row = ([event_type, details]) => ({ timestamp: new Date(), event_type, session_id: "run-1", details });
    this.append(`${name}/.hank/audit_log.jsonl`, events.map(row));
  }

  append(name, rows) {
    this.write(name, rows.map((row) => `${JSON.stringify(row)}\n`).join(""), "a");
  }

  hank(folder, ...args) {
    const child = spawn(HANK, args, {
      cwd: path.join(this.base, folder),
      env: this.env,
      stdio: ["ignore", "pipe", "ignore"],
    });
    const exited = once(child, "exit").then(([code]) => code);
    const stop = () => {
      child.kill("SIGCONT");
      child.kill();
      return exited;
    };
    this.#cleanups.push(stop);
    return { output: child.stdout, exited, stop, signal: (name) => child.kill(name) };
  }

  async dashboard(projects, port = "0") {
    const server = this.hank(".", "dash", "--no-open", "--port", port, ...projects);
    const printed = once(readline.createInterface(server.output), "line");
    const [url] = await Promise.race([printed, server.exited.then((code) => assert.fail(`exit ${code}`))]);
    return { ...server, url, origin: new URL(url).origin };
  }

  /** Any error in the page fails the test, unless its text matches `expected`. */
  async open(url, { expected, ...options } = {}) {
    const context = await browser.newContext({ viewport: { width: 1280, height: 900 }, ...options });
    this.#cleanups.push(() => context.close());
    const page = await context.newPage();
    const note = (text) => expected?.test(text) || this.#problems.push(text);
    page.on("pageerror", (error) => note(error.stack));
    page.on("console", (message) => message.type() === "error" && note(message.text()));
    page.on("request", (request) => request.url().startsWith(new URL(url).origin) || note(`fetched ${request.url()}`));
    await page.goto(url);
    return page;
  }
}

export const panel = (page, title) => page.getByRole("region", { name: title, exact: true });

export const button = (place, name) => place.getByRole("button", { name, exact: true });

/** Waits until the element holds the text. */
export const shows = (locator, text) => locator.filter({ hasText: text }).first().waitFor();

/** What a chart has drawn. */
export const picture = (page, title) =>
  panel(page, title)
    .locator("canvas")
    .evaluate((canvas) => canvas.toDataURL());
