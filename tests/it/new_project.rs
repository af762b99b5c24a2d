//! `hank-setup` and `hank-import`.

use crate::support::*;

#[test]
fn setup_makes_a_committed_repository_of_its_own() {
    let p = Scratch::new();
    p.hank(&["setup", "apps/my app"]).exits(0).says("cd 'apps/my app'");
    let tracked = p.sh("cd 'apps/my app' && test -d .git && git status --porcelain && git ls-files");
    let expected = ".hank/AGENTS.md .hank/IMPLEMENTATION_PLAN.md .hank/PROMPT.md .hank/PROMPT_plan.md \
                    .hank/specs/.gitkeep .hankrc README.md";
    assert_eq!(tracked.replace('\n', " "), expected);
}

#[test]
fn a_folder_that_is_not_empty_needs_force_and_even_then_loses_nothing() {
    let p = Scratch::new();
    p.write(".hankrc", "mine");
    p.hank(&["setup", "."]).exits(1).says("not empty");
    p.hank(&["setup", "README.md", "--force"]).exits(1).says("is a file");
    assert!(!p.path(".hank").exists());
    p.hank(&["setup", ".", "--force"]).exits(0);
    assert_eq!(
        p.sh("cat README.md .hank/backups/*/.hankrc && git rev-list --count HEAD"),
        "hello\nmine1"
    );
}

#[test]
fn a_prd_json_converts_without_the_cli() {
    let mut p = Scratch::new();
    let stories = json!([{"title": "Cart", "passes": true}, {"title": "Pay", "acceptanceCriteria": ["Cards work"]}]);
    p.write("../shop.json", format!("\u{feff}{}", json!({"userStories": stories})));
    p.set("CLAUDE_CODE_CMD", "no-such-claude")
        .hank_in("..", &["import", "shop.json"], "")
        .exits(0)
        .says("2 tasks");
    assert!(
        p.read(&format!("../shop/{PLAN}"))
            .ends_with("- [x] Cart\n- [ ] Pay\n  Done when: Cards work\n")
    );
    assert_eq!(
        p.sh("cd ../shop && git status --porcelain && ls .hank/specs"),
        "shop.json"
    );
}

#[test]
fn an_import_that_cannot_start_creates_nothing() {
    let mut p = Scratch::new();
    p.set("CLAUDE_CODE_CMD", "no-such-claude");
    for (file, content, error) in [
        ("blank.md", " \n", "is empty"),
        ("cut.json", "{\n\"userStories\": [", "line 2"),
        ("none.json", r#"{"userStories": []}"#, "no stories"),
        ("needs.md", "A calculator.", "no-such-claude"),
    ] {
        p.write(file, content);
        p.hank(&["import", file, "new"]).exits(1).says(error);
    }
    p.hank(&["import", "gone.md", "new"]).exits(1).says("gone.md");
    assert!(!p.path("new").exists());
}

#[test]
fn the_agent_converts_a_document_and_an_import_without_tasks_fails_with_its_cost_logged() {
    let p = Scratch::new();
    p.write("../needs.md", "A calculator.\n");
    p.script(&[
        vec![finished()],
        vec![bash(&[&format!("echo '- [ ] Add' > {PLAN}")]), finished()],
    ]);
    p.hank_in("..", &["import", "needs.md", "first"], "").exits(3);
    assert_eq!(p.rows("../first/.hank/cost_log.jsonl").len(), 1);
    p.hank_in("..", &["import", "needs.md", "first"], "").exits(0);
    p.hank_in("..", &["import", "needs.md", "first"], "")
        .exits(1)
        .says("not empty");
    p.hank_in("..", &["import", "needs.md"], "").exits(0).says("1 task");
    assert_eq!(
        p.sh(&format!(
            "cd ../needs && git status --porcelain && git show HEAD:{PLAN}"
        )),
        "- [ ] Add"
    );
}
