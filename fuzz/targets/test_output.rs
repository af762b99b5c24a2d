//! What test runners and compilers print.
#![no_main]

use hank::policy::failure::Digest;
use hank::policy::test_output::TestOutput;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let mut output = TestOutput::default();
    let mut digest = Digest::default();
    for line in text.lines() {
        output.feed(line);
        digest.feed(line);
    }
    digest.finish().name_tests(&output.finish());
});
