//! Keeps what the manual says about the code true.

use std::path::Path;

use hank::model::ending::ExitReason;
use strum::IntoEnumIterator;
use walkdir::WalkDir;

/// Each file's path and text.
fn files(folder: &str, extension: &str) -> Vec<(String, String)> {
    let paths = WalkDir::new(folder).into_iter().map(|entry| entry.unwrap().into_path());
    let paths = paths.filter(|path| path.extension().is_some_and(|found| found == extension));
    paths
        .map(|path| (path.display().to_string(), std::fs::read_to_string(path).unwrap()))
        .collect()
}

fn is_test(path: &str) -> bool {
    path.ends_with("tests.rs") || path.contains("/tests/")
}

fn without_tests(source: &str) -> &str {
    source.split("#[cfg(test)]").next().unwrap()
}

#[test]
fn imports_point_down_the_table_of_layers() {
    let manual = std::fs::read_to_string("docs/architecture.md").unwrap();
    let rows = manual.lines().filter(|line| line.starts_with('|')).skip(2).take(7);
    let layers: Vec<_> = rows.map(|row| row.split('|').nth(2).unwrap()).collect();
    let layer = |module: &str| layers.iter().position(|layer| layer.contains(&format!("`{module}`")));
    let import = regex::Regex::new(r"crate::(\w+)").unwrap();
    for (path, source) in files("src", "rs") {
        let Some(own) = layer(path.split('/').nth(1).unwrap()).filter(|_| !is_test(&path)) else {
            continue;
        };
        let code = without_tests(&source)
            .lines()
            .filter(|line| !line.trim_start().starts_with("//"));
        for used in code.flat_map(|line| import.captures_iter(line)) {
            assert!(layer(&used[1]) >= Some(own), "{path} imports {}", &used[1]);
        }
    }
}

#[test]
fn data_and_decisions_touch_no_io_and_no_clock() {
    for (path, source) in ["src/model", "src/policy", "src/config"]
        .into_iter()
        .flat_map(|folder| files(folder, "rs"))
    {
        for forbidden in [
            "::now()",
            "std::fs",
            "fs_err",
            "std::process",
            "std::env",
            "std::thread",
            ".exists()",
        ] {
            assert!(
                is_test(&path) || !without_tests(&source).contains(forbidden),
                "{path} has {forbidden}"
            );
        }
    }
}

#[test]
fn troubleshooting_has_every_exit_reason_with_its_code() {
    let manual = std::fs::read_to_string("docs/troubleshooting.md").unwrap();
    for reason in ExitReason::iter() {
        let row = manual
            .lines()
            .find(|line| line.starts_with(&format!("| `{reason}` |")))
            .unwrap();
        assert!(
            row.split('|').nth(2).unwrap().contains(&reason.exit_code().to_string()),
            "{row}"
        );
    }
}

#[test]
fn links_within_the_manual_lead_somewhere() {
    let link = regex::Regex::new(r"\]\(([\w./-]*)(?:#([\w-]+))?\)").unwrap();
    let anchor = |heading: &str| {
        let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        words.replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), "")
    };
    for (path, text) in ["docs", "README.md", "CHANGELOG.md"]
        .into_iter()
        .flat_map(|place| files(place, "md"))
    {
        for found in link.captures_iter(&text) {
            let target = if found[1].is_empty() {
                path.clone().into()
            } else {
                Path::new(&path).with_file_name(&found[1])
            };
            assert!(target.exists(), "{path} links to {}", &found[0]);
            let Some(wanted) = found.get(2) else { continue };
            let page = std::fs::read_to_string(target).unwrap();
            let mut headings = page.lines().filter(|line| line.starts_with('#'));
            assert!(
                headings.any(|heading| anchor(heading) == wanted.as_str()),
                "{path} links to {}",
                &found[0]
            );
        }
    }
}
