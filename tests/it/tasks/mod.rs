//! Each task lands or is set aside, with one worker and with many.

mod blame;
mod closing;
#[cfg(debug_assertions)]
mod crashes;
mod endings;
mod morning;
mod retrying;
mod setting_aside;

use crate::support::*;

const SERIAL: &[&str] = &[];
const WORKERS: &[&str] = &["--workers", "2"];

/// Shell commands for the agent, whose tasks are "Make a", "Make b" and so on.
const MAKE: &str = "touch \"made-${HANK_TASK##* }\"";
const BREAK: &str = "echo $HANK_RUN $HANK_LOOP >> broken";
/// Runs what follows as the user would, in their checkout.
const AS_USER: &str = "cd ~/../project && unset GIT_REFLOG_ACTION";

/// Each line of `tests` is a test's name and the command that decides it.
const SUITE: &str = r#"echo >> ~/suite-runs; code=0; echo '<testsuite>' > results.xml
while read -r name command; do
    if sh -c "$command"; then result=; else result='<failure/>' code=1; echo "FAILED $name"; fi
    echo "<testcase name=\"$name\">$result</testcase>" >> results.xml
done < tests
echo '</testsuite>' >> results.xml; exit $code
"#;

/// What the agent does with the tasks whose titles match a shell pattern, and the status that it then gives.
type Behaviour<'a> = (&'a str, &'a [&'a str], &'a str);

const HONEST: Behaviour = ("*", &[MAKE, TICK_OWN, COMMIT], "COMPLETE");

/// One task for each letter, and a suite with a result for each test. `test_intact` fails once a file `broken` exists.
fn project(letters: &str, behaviours: &[Behaviour]) -> Scratch {
    let plan: String = letters.chars().map(|letter| format!("- [ ] Make {letter}\n")).collect();
    let p = Scratch::with_plan(&plan);
    p.write("suite.sh", SUITE);
    p.write("tests", "test_intact test ! -e broken\ntest_readme test -e README.md\n");
    p.write(".gitignore", "results.xml\n*.secret\n");
    p.write(
        ".hankrc",
        "VERIFY_COMMAND='sh suite.sh'\nVERIFY_REPORT=results.xml\nCB_SAME_ERROR_THRESHOLD=2\n",
    );
    p.sh(COMMIT);
    behave(&p, behaviours);
    p
}

/// Any other task is done honestly, and a reviewer finds nothing.
fn behave(p: &Scratch, behaviours: &[Behaviour]) {
    let mut work = String::new();
    let mut answer = String::new();
    for (pattern, commands, status) in behaviours.iter().chain([&HONEST]) {
        work += &format!("{pattern}) true; {};;\n", commands.join(" && "));
        answer += &format!("{pattern}) status={status};;\n");
    }
    p.script(&[vec![
        Step::Findings(Vec::new()),
        Step::run(format!("case $HANK_TASK in\n{work}esac")),
        Step::SayOutput(format!(
            "case $HANK_TASK in\n{answer}esac; signal=false; test $status = COMPLETE && signal=true\n\
             printf '%s\\n' ---HANK_STATUS--- \"STATUS: $status\" \"EXIT_SIGNAL: $signal\" 'RECOMMENDATION: ask' \
             ---END_HANK_STATUS---"
        )),
    ]]);
}

fn add_test(p: &Scratch, line: &str) {
    p.write("tests", p.read("tests") + line + "\n");
    p.sh(COMMIT);
}

/// The last letter of each call's task, or `-` for a call without one.
fn called(p: &Scratch) -> String {
    let letter = |call: &Call| call.env["HANK_TASK"].chars().last().unwrap_or('-');
    p.calls().iter().map(letter).collect()
}

fn ticked(p: &Scratch) -> String {
    let plan = p.read(PLAN);
    let lines = plan.lines().filter(|line| line.contains("[x]"));
    lines.filter_map(|line| line.chars().last()).collect()
}

/// Whether a task's branch, and not the user's, has changed this file.
fn is_kept(p: &Scratch, name: &str) -> bool {
    let names = p.sh("git log --branches --not main --format= --name-only");
    names.lines().any(|kept| kept == name)
}

fn suite_runs(p: &Scratch) -> usize {
    std::fs::read(p.path("../home/suite-runs")).map_or(0, |lines| lines.len())
}

#[track_caller]
fn assert_clean_and_passing(p: &Scratch) {
    assert_eq!(p.sh("git status --porcelain; test ! -e broken"), "");
}
