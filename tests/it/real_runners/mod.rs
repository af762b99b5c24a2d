//! Proof against the real test runners. `.ci/run real-runners` installs them and runs these tests.

mod cheats;
mod honest_work;
mod results;
mod samples;
mod worktrees;

use std::path::Path;

use crate::support::Scratch;

/// A repository in which every runner is at hand.
fn with_runners() -> Scratch {
    let mut p = Scratch::new();
    let home = std::env::var("HOME").unwrap();
    // Version managers look for their programs in the home folder, which the scratch one replaces.
    for (name, folder) in [("RUSTUP_HOME", ".rustup"), ("PYENV_ROOT", ".pyenv")] {
        p.set(name, std::env::var(name).unwrap_or(format!("{home}/{folder}")));
    }
    p.set("GOCACHE", Path::new(env!("CARGO_TARGET_TMPDIR")).join("go").display());
    p.set("NPM_CONFIG_UPDATE_NOTIFIER", "false");
    p
}

/// Such a repository with these files committed.
fn project(files: &[(&str, &str)]) -> Scratch {
    let p = with_runners();
    let modules = std::env::var("HANK_TEST_NODE_MODULES").expect("the node_modules with jest, vitest and mocha");
    std::os::unix::fs::symlink(modules, p.path("node_modules")).unwrap();
    p.write(
        ".gitignore",
        "node_modules\n__pycache__\n.pytest_cache\ntarget\nCargo.lock\nout\n",
    );
    for (name, text) in files {
        p.write(name, text);
    }
    p.sh("git add -A && git commit -qm project");
    p
}
