use std::ffi::OsString;
use std::path::PathBuf;

use super::relocation::Relocation;
use super::{IgnoredFiles, environment, reaches_checkout};
use crate::system::git::scratch::Scratch;
use crate::system::process::stop::Stop;
use crate::system::project::Project;

const SITE: &str = "lib/python3.12/site-packages";

/// Makes `../copy`, and returns it.
fn copy_of(repo: &Scratch) -> PathBuf {
    repo.sh("git worktree add -q --detach ../copy");
    let top = repo.git.dir.with_file_name("copy");
    let ignored = IgnoredFiles::of(&Project::at(&repo.git.dir).unwrap()).unwrap();
    ignored.copy_into(&top, &Stop::default()).unwrap();
    top
}

fn reason(repo: &Scratch, command: &str) -> Option<String> {
    let project = Project::at(&repo.git.dir).unwrap();
    reaches_checkout(
        &project,
        &repo.git.dir.with_file_name("copy"),
        command,
        &Default::default(),
    )
    .unwrap()
}

#[test]
fn settings_dependencies_hooks_and_named_files_are_copied_and_output_is_not() {
    let repo = Scratch::with("printf '.env*\\nnode_modules\\ndata\\ndist\\n' > .gitignore");
    repo.sh("printf '\\357\\273\\277data/small\\r\\n' > .worktreeinclude; git config core.hooksPath ./hooks/_");
    repo.sh("mkdir -p app/node_modules/a data dist hooks/_ env; echo '*' > hooks/_/.gitignore; mkfifo env/pipe");
    repo.sh("touch .env.local app/node_modules/a/i.js data/small data/big dist/o hooks/_/pre-commit env/pyvenv.cfg");
    copy_of(&repo);
    let files = repo.sh("cd ../copy; find . ! -type d ! -name '.git*' | LC_ALL=C sort | xargs");
    assert_eq!(
        files,
        "./.env.local ./app/node_modules/a/i.js ./data/small ./env/pyvenv.cfg ./hooks/_/pre-commit"
    );
}

#[test]
fn links_lead_to_the_copys_code_and_still_to_what_is_outside() {
    let repo = Scratch::with("echo node_modules > .gitignore; mkdir lib; touch lib/i.js");
    repo.sh(
        "mkdir node_modules ../sibling; ln -s $PWD/lib ../global; cd node_modules
         ln -s ../lib relative; ln -s ${PWD%/*}/lib absolute; ln -s ../../global linked; ln -s ../../sibling outside",
    );
    let top = copy_of(&repo);
    let target = |name: &str| top.join("node_modules").join(name).canonicalize().unwrap();
    for name in ["relative", "absolute", "linked"] {
        assert_eq!(target(name), top.join("lib"), "{name}");
    }
    assert_eq!(target("outside"), top.with_file_name("sibling"));
}

#[test]
fn a_linked_virtual_environment_becomes_the_copys_own() {
    let repo = Scratch::with("echo .venv > .gitignore; mkdir src; touch src/a.py");
    repo.sh(&format!(
        "mkdir -p ../v/{SITE} ../v/bin; touch ../v/pyvenv.cfg; ln -s ../v .venv
         printf '%s\\n' $PWD/src ${{PWD}}2/src > ../v/{SITE}/a.pth; echo \"#!${{PWD%/*}}/v/bin/python\" > ../v/bin/pytest"
    ));
    let top = copy_of(&repo).display().to_string();
    let checkout = repo.git.dir.display();
    assert_eq!(
        repo.sh(&format!("cd ../copy/.venv; cat {SITE}/a.pth bin/pytest")),
        format!("{top}/src\n{checkout}2/src\n#!{top}/.venv/bin/python")
    );
    assert_eq!(reason(&repo, ".venv/bin/pytest"), None);
}

#[test]
fn each_way_back_to_the_checkout_is_named() {
    let repo = Scratch::with("mkdir src; touch src/a.py; echo \"cd $PWD; make\" > test.sh");
    repo.sh(&format!(
        "mkdir -p ../v/{SITE}; touch ../v/pyvenv.cfg; echo $PWD/src > ../v/{SITE}/a.pth"
    ));
    copy_of(&repo);
    let cases = [
        (format!("make -C {}", repo.git.dir.display()), "the verify command"),
        ("./test.sh".to_owned(), "test.sh"),
        ("../v/bin/pytest".to_owned(), "a.pth"),
    ];
    for (command, named) in cases {
        assert!(reason(&repo, &command).unwrap().contains(named), "{command}");
    }
    let fetches = format!(
        "if true; then cp {0}/.env .; fi; (cd {0} && git fetch)",
        repo.git.dir.display()
    );
    assert_eq!(reason(&repo, &fetches), None);
}

#[test]
fn variables_that_lead_into_the_checkout_lead_into_the_copy() {
    let repo = Scratch::with("mkdir bin; touch bin/tool");
    let top = copy_of(&repo);
    let checkout = repo.git.dir.display();
    let variables = [
        ("PATH", format!("{checkout}/bin:/usr/bin")),
        ("HOME", format!("{checkout}")),
        ("DATA", format!("{checkout}/not-copied")),
    ];
    let variables = variables.into_iter().map(|(name, value)| (name.into(), value.into()));
    let path = OsString::from(format!("{}/bin:/usr/bin", top.display()));
    assert_eq!(
        environment::relocate(variables, &Relocation::new(&repo.git.dir, &top)),
        [("PATH".into(), path)]
    );
}
