//! A JUnit report.
#![no_main]

use hank::system::verify::{Names, Reports};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let folder = tempfile::tempdir().unwrap();
    let reports = Reports::before_run(folder.path(), "report.xml");
    std::fs::write(folder.path().join("report.xml"), bytes).unwrap();
    reports.read(&Names::new(folder.path()));
});
