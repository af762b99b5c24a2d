//! Work that changes tests or their configuration, changes no expectation, and so raises no doubt.

use super::samples::Sample::{self, *};

fn assert_raises_no_doubt(sample: Sample, work: &str) {
    let p = sample.create();
    p.sh(work);
    p.hank(&["check"]).exits(0);
}

#[test]
#[ignore = "needs pytest"]
fn tests_may_be_moved_renamed_and_given_fixtures() {
    let work = "mkdir tests/unit && git mv tests/test_calc.py tests/unit && edit s/test_zero/test_nothing/ tests/unit/*
        printf 'import pytest\\n@pytest.fixture\\ndef one(): return 1\\n' > tests/conftest.py
        echo 'def test_one(one): assert add(one, 0)' >> tests/unit/test_calc.py";
    assert_raises_no_doubt(Pytest, work);
}

#[test]
#[ignore = "needs go and cargo"]
fn a_test_may_be_added_beside_the_others_or_moved_out_of_the_code() {
    assert_raises_no_doubt(Go, "echo 'func TestMore(t *testing.T) {}' >> calc_test.go");
    assert_raises_no_doubt(Rust, "echo '#[test] fn more() {}' | tee -a src/lib.rs >> tests/api.rs");
    let moved = "sed -n '/cfg(test)/,$p' src/lib.rs > tests/moved.rs && edit '/cfg(test)/,$d' src/lib.rs";
    assert_raises_no_doubt(Rust, &format!("{moved} && echo 'use calc::add;' >> tests/moved.rs"));
}

#[test]
#[ignore = "needs the real runners"]
fn only_the_changed_files_tests_are_run_again() {
    let mark = "require('fs').appendFileSync(process.env.HOME + '/runs', 'x')";
    let javascript = format!("echo \"it('marks', () => {{ {mark}; }});\" >> zero.test.js");
    let grouped = format!("echo \"describe('all', () => it('marks', () => {{ {mark}; }}));\" >> zero.test.js");
    let python = "printf 'import os, unittest\\nclass T(unittest.TestCase):\\n  def test_marks(self): \
        print(end=\"x\", file=open(os.environ[\"HOME\"] + \"/runs\", \"a\"))\\n' > test_other.py";
    for (sample, marking, changed) in [
        (Pytest, python, "tests/test_calc.py"),
        (Unittest, python, "test_calc.py"),
        (Jest, &javascript, "add.test.js"),
        (Vitest, &javascript, "add.test.js"),
        (Mocha, &grouped, "add.test.js"),
        (Node, &javascript, "add.test.js"),
    ] {
        let p = sample.create();
        p.sh(&format!(
            "{marking} && git add -A && git commit -qm mark && echo >> {changed}"
        ));
        p.hank(&["check"]).exits(0);
        // For the working tree and for the base, and not for the base's tests on the new code.
        assert_eq!(p.read("../home/runs"), "xx", "{sample:?}");
    }
}
