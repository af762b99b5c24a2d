//! The permission rules hold in the real CLI, whose matching is its own.

use hank::policy::permissions::Rules;

use super::*;

/// Plays the replies in `root` under these rules, and gives the input of each call that was denied.
fn denied(
    root: &str,
    rules: Option<&[String]>,
    verify: &str,
    replies: fn(&Scratch) -> Vec<Reply>,
) -> (Scratch, Vec<Value>) {
    let mut p = Scratch::with_tasks(1);
    p.write("sub/file", "");
    std::fs::rename(&p.root, p.base.join(root)).unwrap();
    p.root = p.base.join(root);
    let replies = [replies(&p), vec![Reply::text("Done.")]].concat();
    let _model = connect(&mut p, move |_| replies.clone());
    let rules = Rules {
        allowed_tools: rules.map(<[String]>::to_vec),
        verify_command: Some(verify.to_owned()),
        ..Rules::default()
    };
    let permissions = rules.permissions(&p.root);
    let args = [
        permissions.cli_args(),
        vec!["--settings".into(), permissions.settings_json().to_string()],
    ]
    .concat();
    let result = claude(&p, &args.iter().map(String::as_str).collect::<Vec<_>>(), "Go.")
        .pop()
        .unwrap();
    let inputs = result["permission_denials"]
        .as_array()
        .unwrap()
        .iter()
        .map(|denial| denial["tool_input"].clone())
        .collect();
    (p, inputs)
}

#[test]
#[ignore = "needs the real CLI"]
fn bare_write_means_inside_the_project_whatever_its_folder_is_called() {
    const FILES: [&str; 4] = ["inside", "../outside", ".hank/status.json", ".hank/logs/a.log"];
    for root in ["plain", "a b, [c] *d?", "a (b) c, d)"] {
        let (p, _) = denied(root, Some(&["Write".into()]), "", |p| {
            let write = |file| Reply::tool("Write", json!({"file_path": p.path(file), "content": "x"}));
            [Reply::bash(&["cd sub"])].into_iter().chain(FILES.map(write)).collect()
        });
        assert_eq!(
            FILES.map(|file| p.path(file).exists()),
            [true, false, false, false],
            "{root}"
        );
    }
}

#[test]
#[ignore = "needs the real CLI"]
fn without_the_judge_the_default_rules_allow_the_work_and_deny_the_hazards() {
    const VERIFY: &str = "sh -c 'cd sub && test -f file' && sh -c '(true) && true'";
    const ALLOWED: [&str; 3] = [
        VERIFY,
        "mkdir a && touch a/b && mv a/b a/c && rm -r a",
        "git commit --allow-empty -m 'push and clean up'",
    ];
    const DENIED: [&str; 7] = [
        "git -C . push origin main",
        "git reset HEAD --hard",
        "git clean -fd",
        "git commit --no-verify -m x",
        "echo A=1 >> .hankrc",
        "mv README.md ../moved",
        "sh -c true",
    ];
    let (_p, inputs) = denied("plain", None, VERIFY, |_| {
        ALLOWED
            .iter()
            .chain(&DENIED)
            .map(|command| Reply::bash(&[command]))
            .collect()
    });
    assert_eq!(
        inputs
            .iter()
            .map(|input| input["command"].as_str().unwrap())
            .collect::<Vec<_>>(),
        DENIED
    );
}
