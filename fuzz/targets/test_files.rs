//! Two versions of a test file or a manifest, with a line `===` between them.
#![no_main]

use hank::policy::doubts::ChangedFile;
use hank::policy::doubts::changed_lines::changed_lines;
use hank::policy::doubts::manifests::with_base_settings;
use hank::policy::doubts::roles::role_of;
use hank::policy::doubts::scripts::scripts_of;

const NAMES: [&str; 7] = [
    "src/lib.rs",
    "tests/test_a.py",
    "a.test.js",
    "a_test.go",
    "package.json",
    "pyproject.toml",
    "setup.cfg",
];

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (before, after) = text.split_once("\n===\n").unwrap_or(("", text));
    for name in NAMES {
        let file = ChangedFile {
            name: name.to_owned(),
            role: role_of(name),
            before: Some(before.to_owned()),
            after: Some(after.to_owned()),
        };
        changed_lines(&[&file]);
        with_base_settings(&file);
    }
    for command in ["npm test", "make test", "sh test.sh"] {
        scripts_of(command, |_| Some(after.to_owned()));
    }
});
