use std::time::Duration;

use super::head::{checked_out, has_ref_tables, operation_in_progress};
use super::scratch::{REF_FORMATS, Scratch};
use super::snapshot::Scanner;
use super::{Locked, Supervision, locks};
use crate::system::process::signals::interruption;
use crate::system::process::stop::{Stop, Stopped};
use crate::system::project::Project;

const COMMIT: [&str; 5] = ["commit", "-q", "--allow-empty", "-m", "next"];

fn supervise(repo: &Scratch, stop: &Stop, hook_limit: Duration) -> std::sync::Arc<Supervision> {
    let supervision = Supervision {
        folders: vec![repo.git.dir.clone()],
        stop: stop.clone(),
        hook_limit,
        hook_stand_ins: None,
    };
    supervision.begin()
}

#[test]
fn a_hook_has_no_terminal_and_its_background_job_holds_nothing() {
    let repo = Scratch::with("");
    repo.hook("pre-commit", "sleep 1000 & head -c 200000 /dev/zero; ! (: < /dev/tty)");
    repo.git.with_hooks(COMMIT).text().unwrap();
}

#[test]
fn a_hook_that_hangs_is_ended_at_the_limit_and_leaves_no_lock() {
    let repo = Scratch::with("echo 1 > file");
    repo.sh("echo 2 > file");
    repo.hook("pre-commit", "sleep 1000");
    let _run = supervise(&repo, &Stop::default(), Duration::from_millis(300));
    let error = repo.git.with_hooks(COMMIT).args(["-a"]).text().unwrap_err();
    assert!(
        format!("{error:#}").starts_with("`git commit` was ended: no answer"),
        "{error:#}"
    );
    assert!(!repo.git.dir.join(".git/index.lock").exists());
}

#[test]
fn a_stop_ends_a_hook_and_git_still_works_after_it() {
    let repo = Scratch::with("");
    repo.hook("pre-commit", "sleep 1000");
    let stop = Stop::default();
    let _run = supervise(&repo, &stop, Duration::MAX);
    stop.request(interruption(15, ""));
    assert!(repo.git.with_hooks(COMMIT).text().unwrap_err().is::<Stopped>());
    assert_eq!(repo.git.run(["log", "--format=%s"]).unwrap(), "start");
}

#[test]
fn a_lock_is_waited_for_and_a_stale_one_is_named() {
    for format in REF_FORMATS {
        let repo = Scratch::in_ref_format(format, "");
        let project = Project::at(&repo.git.dir).unwrap();
        let branch_lock = if has_ref_tables(project.git_dir()) {
            ".git/reftable/tables.list.lock"
        } else {
            ".git/refs/heads/main.lock"
        };
        for lock in [".git/index.lock", branch_lock] {
            repo.sh(&format!("touch {lock}; (sleep 0.5; rm {lock}) > /dev/null 2>&1 &"));
            repo.git.with_hooks(COMMIT).text().unwrap();
            repo.sh(&format!("touch -t 200001010000 {lock}"));
            assert_eq!(locks::held(&project), [repo.git.dir.join(lock)]);
            let error = repo.git.with_hooks(COMMIT).text().unwrap_err();
            assert!(error.is::<Locked>() && error.to_string().contains(lock), "{error}");
            repo.sh(&format!("rm {lock}"));
        }
    }
}

#[test]
fn the_branch_or_the_commit_that_is_checked_out_is_read_in_either_ref_format() {
    for format in REF_FORMATS {
        let repo = Scratch::in_ref_format(format, "");
        let project = Project::at(&repo.git.dir).unwrap();
        repo.sh("git checkout -qb other");
        assert_eq!(checked_out(&project), "refs/heads/other", "{format}");
        repo.sh("git checkout -q --detach");
        assert_eq!(checked_out(&project), repo.sh("git rev-parse HEAD"), "{format}");
    }
}

#[test]
fn an_operation_that_stopped_halfway_is_named_in_either_ref_format() {
    for format in REF_FORMATS {
        let repo = Scratch::in_ref_format(format, "echo start > file");
        repo.sh("git checkout -qb side; echo side > file; git commit -qam side
            git checkout -q main; echo main > file; git commit -qam main");
        for operation in ["merge", "rebase", "cherry-pick", "revert"] {
            repo.sh(&format!("! git {operation} side"));
            assert_eq!(operation_in_progress(&repo.git.dir), Some(operation), "{format}");
            repo.sh(&format!("git {operation} --abort"));
            assert_eq!(operation_in_progress(&repo.git.dir), None, "{format}");
        }
    }
}

#[test]
fn an_index_with_a_nameless_entry_is_an_error_whose_advice_works() {
    let repo = Scratch::with("echo 1 > a");
    let index = repo.git.dir.join(".git/index");
    repo.sh("git update-index --index-version 2");
    let mut bytes = std::fs::read(&index).unwrap();
    // The name follows its length.
    let name = memchr::memmem::rfind(&bytes, b"\0\x01a\0").unwrap();
    bytes[name..name + 4].fill(0);
    std::fs::write(&index, bytes).unwrap();
    let scan = || Scanner::new(&repo.git.dir).scan(&|_| true);
    assert!(scan().unwrap_err().to_string().contains("`git read-tree HEAD`"));
    repo.sh("git read-tree HEAD");
    assert!(scan().unwrap().dirty.is_empty());
}

#[test]
fn a_fast_forward_is_one_whatever_the_merge_options() {
    for options in ["--squash", "--no-ff", "--no-commit", "--verify-signatures"] {
        let repo = Scratch::with("");
        repo.sh("git checkout -qb task; touch made; git add -A; git commit -qm task; git checkout -q main");
        repo.sh(&format!("git config branch.main.mergeoptions {options}"));
        repo.git.fast_forward("task").unwrap();
        assert_eq!(repo.git.resolve("main"), repo.git.resolve("task"), "{options}");
    }
}

#[test]
fn a_file_and_a_folder_of_one_name_conflict() {
    let repo = Scratch::with("");
    repo.sh("git checkout -qb file; touch a; git add -A; git commit -qm file
        git checkout -qb folder main; mkdir a; touch a/b; git add -A; git commit -qm folder");
    for (ours, theirs, conflict) in [("file", "folder", "a/b"), ("folder", "file", "a")] {
        let changes = repo.git.tree_changes("main", theirs).unwrap();
        let merged = repo.git.merge_changes(ours, "main", changes).unwrap();
        assert_eq!(merged, Err(vec![conflict.to_owned()]));
    }
}
