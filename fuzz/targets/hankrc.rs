//! A setting that is written into a valid `.hankrc` reads back.
#![no_main]

use hank::config::hankrc::{self, Environment};
use hank::config::{guard, rules};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let _ = guard::guarded(text);
    let _ = rules::parse_list(text);
    let environment = Environment::new();
    if hankrc::read(text, &environment).is_ok() {
        let value = "make \"$a\" `b` \\";
        let changed = hankrc::with_setting(text, "VERIFY_COMMAND", value).unwrap();
        let file = hankrc::read(&changed, &environment).unwrap();
        assert!(file.assignments.iter().any(|assignment| assignment.value == value));
    }
});
