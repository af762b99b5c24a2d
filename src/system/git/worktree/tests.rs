use super::Worktree;
use crate::system::git::kept_folders;
use crate::system::git::plan_paths::PlanPaths;
use crate::system::git::scratch::Scratch;
use crate::system::git::snapshot::Scanner;
use crate::system::project::Project;

/// A task in a worktree. Whatever it leaves in the user's state folder is removed.
struct Task {
    repo: Scratch,
    project: Project,
    worktree: Worktree,
}

impl Task {
    fn after(committed: &str, uncommitted: &str) -> Self {
        let repo = Scratch::with(committed);
        repo.sh(&format!("git branch task\n{uncommitted}"));
        let project = Project::at(&repo.git.dir).unwrap();
        let worktree = Worktree::named(&project, "1", &PlanPaths::new([".hank/fix_plan.md".to_owned()]));
        let mut task = Self {
            repo,
            project,
            worktree,
        };
        task.take_up();
        task
    }

    fn take_up(&mut self) {
        self.worktree.switch(&self.project, "task").unwrap();
        self.worktree.note_branch("task").unwrap();
        self.worktree.complete(&self.project).unwrap();
        self.worktree.git.uncommit_unfinished().unwrap();
    }

    fn sh(&self, script: &str) -> String {
        self.repo
            .sh(&format!("cd '{}'\n{script}", self.worktree.root.display()))
    }

    fn park_and_remove(&mut self) {
        if self.worktree.holds_work() {
            let dirty = Scanner::new(&self.worktree.git.dir).scan(&|_| true).unwrap().dirty;
            let unfinished: Vec<_> = dirty.into_keys().filter(|name| !name.starts_with(".hank")).collect();
            self.worktree.park(&unfinished, None).unwrap();
        }
        let fresh = Worktree::named(&self.project, "1", &PlanPaths::default());
        std::mem::replace(&mut self.worktree, fresh)
            .remove(&self.project)
            .unwrap();
    }
}

impl Drop for Task {
    fn drop(&mut self) {
        let _ = std::fs::remove_dir_all(Worktree::home(&self.project));
        let _ = std::fs::remove_dir_all(kept_folders::home(&self.project));
    }
}

#[test]
fn unfinished_work_of_every_kind_comes_back_uncommitted() {
    let submodule = "git init -q ../lib; (cd ../lib; echo 1 > code; git add -A
        git -c user.name=T -c user.email=t@example.com commit -qm lib); git clone -q ../lib sub
        git submodule -q add $PWD/../lib sub";
    let mut cases = vec![
        ("", "echo WORK > new"),
        ("", "git init -q nested; echo WORK > nested/code"),
        (
            "touch file",
            "git update-index --assume-unchanged file; echo WORK > file",
        ),
        ("touch file", "rm file; mkdir file; echo WORK > file/inner"),
        (submodule, "echo WORK > sub/code"),
    ];
    if cfg!(target_os = "linux") {
        cases.push(("", "echo WORK > $(printf '\\376'); touch $(printf '\\377')"));
    }
    for (committed, work) in cases {
        let mut task = Task::after(committed, "");
        task.sh(work);
        task.park_and_remove();
        task.take_up();
        assert_eq!(
            task.sh("grep -rhx WORK .; git log --format=%s"),
            "WORK\nstart",
            "{work}"
        );
        assert!(kept_folders::all(&task.project).is_empty(), "{work}");
    }
}

#[test]
fn work_halfway_through_a_rebase_is_kept_and_the_branch_keeps_its_commits() {
    let mut task = Task::after("echo 1 > file", "echo 2 > file; git commit -qam main");
    task.sh("echo 3 > file; git commit -qam task; git rebase main || echo WORK > file");
    task.park_and_remove();
    let kept = task.repo.sh("git for-each-ref --format='%(refname)' refs/hank/kept");
    assert_eq!(task.repo.sh(&format!("git show {kept}:file task:file")), "WORK\n3");
}

#[test]
fn a_worktree_that_its_agent_broke_keeps_its_folder() {
    let mut task = Task::after("", "");
    task.sh("rm .git; echo WORK > new");
    task.park_and_remove();
    assert!(kept_folders::all(&task.project)[0].join("new").exists());
}

#[test]
fn notes_reach_the_checkout_and_ticks_and_prompts_do_not() {
    let mut task = Task::after(
        "",
        "mkdir .hank; cd .hank; echo old | tee AGENTS.md PROMPT.md fix_plan.md",
    );
    task.sh("cd .hank; echo worker | tee -a AGENTS.md PROMPT.md fix_plan.md new.md");
    task.repo.sh("echo user >> .hank/AGENTS.md");
    task.park_and_remove();
    let files = task
        .repo
        .sh("cd .hank; cat AGENTS.md PROMPT.md fix_plan.md new.md | xargs");
    assert_eq!(files, "old user worker old old worker");
    assert_eq!(
        task.repo.sh("git for-each-ref --format='%(subject)' refs/hank/kept"),
        "Work on task changed .hank/PROMPT.md, which cannot land"
    );
}

#[test]
fn copies_that_only_the_checkout_ignores_never_land() {
    let uncommitted = "echo .env > .gitignore; mkdir venv; touch .env venv/pyvenv.cfg";
    let mut task = Task::after("", uncommitted);
    task.sh("ls .env venv/pyvenv.cfg; touch work; git add -A; git commit -qm work");
    task.park_and_remove();
    task.worktree.switch(&task.project, "main^0").unwrap();
    task.worktree.replay("HEAD", "task", Default::default()).unwrap();
    assert_eq!(task.sh("git ls-files"), "work");
}
