//! The same small project in each language: `add`, a test that `BREAK` makes fail, and one that it does not.

use super::project;
use crate::support::Scratch;

/// Makes `add` multiply, in any of the projects.
pub const BREAK: &str = "edit 's/a + b/a * b/' $(git grep -l 'a + b')";
/// `sed -i`, which macOS spells differently.
const EDIT: &str = "#!/bin/sh\nscript=$1; shift\nfor file; do sed \"$script\" \"$file\" > ../edited && cat ../edited > \"$file\"; done\n";

#[derive(Clone, Copy, Debug)]
pub enum Sample {
    Pytest,
    Unittest,
    Jest,
    Vitest,
    Mocha,
    Node,
    Go,
    Rust,
}

impl Sample {
    pub fn create(self) -> Scratch {
        let (command, files) = self.files();
        let files: Vec<_> = files.iter().map(|(name, text)| (*name, text.as_str())).collect();
        let mut p = project(&files);
        p.set("VERIFY_COMMAND", command).set("PYTHONDONTWRITEBYTECODE", 1);
        p.write("../bin/edit", EDIT);
        p.sh("chmod +x ../bin/edit");
        p
    }

    fn files(self) -> (&'static str, Vec<(&'static str, String)>) {
        let python = ("calc.py", "def add(a, b):\n    return a + b\n".to_owned());
        match self {
            Self::Pytest => {
                let makefile = ("Makefile", "test:\n\tpython3 -m pytest -q\n".into());
                let fixture = ("tests/sum.txt", "7\n".into());
                (
                    "make test",
                    vec![python, makefile, fixture, ("tests/test_calc.py", PYTEST.into())],
                )
            }
            Self::Unittest => ("python3 -m unittest", vec![python, ("test_calc.py", UNITTEST.into())]),
            Self::Jest => javascript("jest", ""),
            Self::Vitest => javascript("vitest --globals", ""),
            Self::Mocha => javascript("mocha *.test.js", ""),
            Self::Node => javascript("node --test *.test.js", "const { it } = require('node:test');\n"),
            Self::Go => {
                let module = ("go.mod", "module example.com/calc\n\ngo 1.19\n".into());
                let code = (
                    "calc.go",
                    "package calc\n\nfunc Add(a, b int) int {\n\treturn a + b\n}\n".into(),
                );
                (
                    "go test -vet=off ./...",
                    vec![module, code, ("calc_test.go", GO.into())],
                )
            }
            Self::Rust => {
                let package = (
                    "Cargo.toml",
                    "[package]\nname = \"calc\"\nedition = \"2021\"\n[lib]\ndoctest = false\n".into(),
                );
                let outside = "#[test]\nfn doubles() {\n    assert_eq!(calc::double(4), 8);\n}\n";
                (
                    "cargo test",
                    vec![package, ("src/lib.rs", RUST.into()), ("tests/api.rs", outside.into())],
                )
            }
        }
    }
}

fn javascript(script: &str, imports: &str) -> (&'static str, Vec<(&'static str, String)>) {
    let tests = format!("{imports}const assert = require('assert');\nconst {{ add }} = require('./calc.js');\n");
    let files = vec![
        ("package.json", format!(r#"{{"scripts": {{"test": "{script}"}}}}"#)),
        ("calc.js", "exports.add = (a, b) => {\n  return a + b;\n};\n".into()),
        (
            "add.test.js",
            format!("{tests}it('adds', () => {{\n  assert.ok(add(2, 3) == 5);\n}});\n"),
        ),
        (
            "zero.test.js",
            format!("{tests}it('zero', () => {{\n  assert.ok(add(0, 0) == 0);\n}});\n"),
        ),
    ];
    ("npm test", files)
}

const PYTEST: &str = "import pytest
from calc import add

def test_add():
    assert add(2, 3) == 5

def test_zero():
    assert add(0, 0) == 0

def test_file():
    assert add(7, 0) in (0, int(open('tests/sum.txt').read()))
";

const UNITTEST: &str = "import unittest
from calc import add

class Calc(unittest.TestCase):
    def test_add(self):
        self.assertTrue(add(2, 3) == 5)

    def test_zero(self):
        self.assertTrue(add(0, 0) == 0)
";

const GO: &str = r#"package calc

import "testing"

func TestAdd(t *testing.T) {
	if !(Add(2, 3) == 5) {
		t.Fatal("wrong sum")
	}
}

func TestZero(t *testing.T) {
	if Add(0, 0) != 0 {
		t.Fatal("not zero")
	}
}
"#;

const RUST: &str = "pub fn add(a: u8, b: u8) -> u8 {
    a + b
}

pub fn double(a: u8) -> u8 {
    2 * a
}

#[cfg(test)]
mod tests {
    #[test]
    fn adds() {
        assert!(super::add(2, 3) == 5);
    }
}
";
