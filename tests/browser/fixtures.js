// Journals and cost logs that the tests share.

export const START = ["session_start", { format: 1, mode: "build", source: "plan" }];
export const END = ["session_end", { exit_reason: "budget", message: "The budget is spent.", next: "Run `hank`." }];
export const HOSTILE = `<img src=x onerror="window.hacked=1"><script>window.hacked=1</script>`;

export const costRows = (loops, more = {}) =>
  Array.from({ length: loops }, (_, index) => ({
    timestamp: new Date(),
    loop: index + 1,
    cost_usd: 0.5,
    duration_ms: 60_000,
    input_tokens: 100,
    cache_read_input_tokens: 900,
    session_id: "session",
    run_id: "run-1",
    ...more,
  }));

/** A project whose one run, of three loops on this task, is over. */
export function finished(scratch, name, task) {
  scratch.project(name, `## \`${task}\`\n- [ ] ${task}\n`);
  const loop = [
    ["loop_start", { loop: 1, worker: 1, task }],
    ["error_detected", { category: "test_failure", signature: "a", message: task, loop: 1 }],
    ["task_blocked", { task, reason: task }],
    ["loop_complete", { worker: 1, progress: false }],
  ];
  scratch.record(name, START, ...loop, ...loop, ...loop, END);
  scratch.append(`${name}/.hank/cost_log.jsonl`, costRows(3, { task, issue_number: "7" }));
  scratch.append(`${name}/.hank/logs/live.jsonl`, [{ timestamp: new Date(), worker: 1, tool: "Bash", text: task }]);
}

/** The scripted agent's last words in a turn. */
export const status = (word, note = "carry on") => ({
  say: `---HANK_STATUS---\nSTATUS: ${word}\nEXIT_SIGNAL: ${word === "COMPLETE"}\nRECOMMENDATION: ${note}\n---END_HANK_STATUS---`,
});

/** A turn that runs a command, commits, and calls its task done. */
export const finishing = (command) => [{ run: `${command} && git add -A && git commit -qm work` }, status("COMPLETE")];
