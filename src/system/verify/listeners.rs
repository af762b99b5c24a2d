//! Has test runners tell each test's result, by way of the environment, which reaches them behind `make` or `npm test`.
//!
//! Python and Node load a listener from a temporary folder. Their own options for reports would replace the user's,
//! and a second runner would overwrite the report of the first.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::io::{self, BufReader};
use std::path::{Path, PathBuf};
use std::process::Command;

use super::names::Names;
use crate::model::test_results::{TestOutcome, TestResults};
use crate::policy::test_output::Runner;
use crate::system::files::scratch_folder::ScratchFolder;

/// If the command has this variable, the listeners run only these files' tests: full paths, a line each.
pub const ONLY_FILES: &str = "HANK_TEST_FILES";
/// If the command has this variable, Go runs only these test functions, which are joined by `|`.
pub const ONLY_FUNCTIONS: &str = "HANK_TEST_FUNCTIONS";

const NODE_LISTENER: &str = "hank-results.cjs";
/// pytest finds its plugins by the packages on its path.
const PYTHON_PACKAGE: &str = "hank_results.egg-info";
const FILES: [(&str, &str); 5] = [
    (
        NODE_LISTENER,
        include_str!("../../../templates/runners/hank-results.cjs"),
    ),
    (
        "hank_results.py",
        include_str!("../../../templates/runners/hank_results.py"),
    ),
    (
        "sitecustomize.py",
        include_str!("../../../templates/runners/sitecustomize.py"),
    ),
    (
        "hank_results.egg-info/PKG-INFO",
        "Metadata-Version: 1.0\nName: hank-results\nVersion: 1\n",
    ),
    (
        "hank_results.egg-info/entry_points.txt",
        "[pytest11]\nhank_results = hank_results\n",
    ),
];
/// Lists every test, for a command that sets `PYTHONPATH` anew and so hides the listener. The listener takes it back.
const PYTEST_SUMMARY: &str = "-rpsxXfE";
/// `-json` and `-v` would also change what `go list` and `go vet` do.
const GO_NAMES: &str = "-test.v=true";

pub struct Listeners {
    folder: ScratchFolder,
}

/// What the listeners wrote down.
#[derive(Default)]
pub struct Heard {
    pub results: TestResults,
    pub runners: BTreeSet<Runner>,
}

impl Listeners {
    pub fn attach(command: &mut Command) -> io::Result<Self> {
        let folder = ScratchFolder::new("tests")?;
        fs_err::create_dir(folder.path().join(PYTHON_PACKAGE))?;
        for (name, text) in FILES {
            fs_err::write(folder.path().join(name), text)?;
        }
        let node_listener = serde_json::to_string(&folder.path().join(NODE_LISTENER))?;
        prepend(command, "NODE_OPTIONS", format!("--require {node_listener}"), " ");
        prepend(command, "PYTHONPATH", folder.path(), ":");
        prepend(command, "PYTEST_ADDOPTS", PYTEST_SUMMARY, " ");
        if variable(command, "GOFLAGS").is_none_or(|flags| flags.is_empty()) {
            command.env("GOFLAGS", saved_go_flags(command).unwrap_or_default());
        }
        prepend(command, "GOFLAGS", GO_NAMES, " ");
        if let Some(names) = variable(command, ONLY_FUNCTIONS) {
            prepend(command, "GOFLAGS", format!("-test.run=^({})$", names.display()), " ");
        }
        set_default(command, "NEXTEST_STATUS_LEVEL", "skip");
        command.env_remove("HANK_INSIDE_SUITE");
        Ok(Self { folder })
    }

    /// A line that a kill cut short ends the results.
    pub fn heard(&self, names: &Names) -> Heard {
        let mut heard = Heard::default();
        let Ok(file) = std::fs::File::open(self.folder.path().join("results")) else {
            return heard;
        };
        let lines = serde_json::Deserializer::from_reader(BufReader::new(file));
        for line in lines.into_iter().map_while(Result::ok) {
            let (runner, outcome, file, name): (Runner, TestOutcome, String, String) = line;
            heard.runners.insert(runner);
            names.add(&mut heard.results, &file, &name, outcome);
        }
        heard
    }
}

/// The value that the command would see.
fn variable(command: &Command, name: &str) -> Option<OsString> {
    match command.get_envs().find(|(set, _)| *set == name) {
        Some((_, value)) => value.map(OsStr::to_owned),
        None => std::env::var_os(name),
    }
}

pub fn set_default(command: &mut Command, name: &str, value: &str) {
    if variable(command, name).is_none() {
        command.env(name, value);
    }
}

fn prepend(command: &mut Command, name: &str, first: impl AsRef<OsStr>, separator: &str) {
    let mut value = first.as_ref().to_owned();
    if let Some(rest) = variable(command, name).filter(|rest| !rest.is_empty()) {
        value.push(separator);
        value.push(rest);
    }
    command.env(name, value);
}

/// What `go env -w GOFLAGS=…` saved, which the variable would hide.
fn saved_go_flags(command: &Command) -> Option<String> {
    let path = |name| variable(command, name).filter(|it| !it.is_empty()).map(PathBuf::from);
    let in_home = |folder: &str| Some(path("HOME")?.join(Path::new(folder)));
    let settings = if cfg!(target_os = "macos") {
        in_home("Library/Application Support")
    } else {
        path("XDG_CONFIG_HOME").or_else(|| in_home(".config"))
    };
    let file = path("GOENV").or(settings.map(|folder| folder.join("go/env")))?;
    let saved = std::fs::read_to_string(file).ok()?;
    Some(saved.lines().find_map(|line| line.strip_prefix("GOFLAGS="))?.to_owned())
}
