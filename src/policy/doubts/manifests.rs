//! Takes the settings for tests from the base's manifest, and the rest, such as dependencies, from the task's.

use serde_json::Value;

use super::ChangedFile;

const PACKAGE_KEYS: [&str; 4] = ["jest", "mocha", "vitest", "ava"];
const PYPROJECT_KEYS: [&str; 2] = ["tool.pytest", "tool.tox"];
const CARGO_KEYS: [&str; 5] = ["package.autotests", "lib.harness", "lib.test", "profile.test", "test"];

/// The manifest to run the base's tests with, or `None` if the task left their settings alone.
pub fn with_base_settings(file: &ChangedFile) -> Option<String> {
    let before = file
        .before
        .as_deref()
        .unwrap_or_default()
        .trim_start_matches('\u{feff}');
    let after = file.after.as_deref().unwrap_or_default().trim_start_matches('\u{feff}');
    if file.name.ends_with("package.json") {
        package(before, after)
    } else if file.name.ends_with("pyproject.toml") {
        toml_manifest(before, after, &PYPROJECT_KEYS)
    } else if file.name.ends_with("Cargo.toml") {
        toml_manifest(before, after, &CARGO_KEYS)
    } else if file.name.ends_with("setup.cfg") {
        (pytest_section(before) != pytest_section(after)).then(|| before.to_owned())
    } else {
        // vite's configuration is code, which cannot be taken apart.
        (before.contains("test:") || after.contains("test:")).then(|| before.to_owned())
    }
}

fn package(before: &str, after: &str) -> Option<String> {
    let before: Value = serde_json::from_str(before).unwrap_or_default();
    let after: Value = serde_json::from_str(after).ok()?;
    let mut merged = after.as_object()?.clone();
    for key in PACKAGE_KEYS {
        match before.get(key) {
            Some(value) => merged.insert(key.to_owned(), value.clone()),
            None => merged.remove(key),
        };
    }
    if let Some(base_scripts) = before["scripts"].as_object() {
        let mut scripts = after["scripts"].as_object().cloned().unwrap_or_default();
        // A new script runs only if it is named to come before or after an old one.
        let is_hook = |name: &str| {
            let hooked = name.strip_prefix("pre").or(name.strip_prefix("post"));
            hooked.is_some_and(|hooked| base_scripts.contains_key(hooked))
        };
        scripts.retain(|name, _| !is_hook(name));
        scripts.extend(base_scripts.clone());
        merged.insert("scripts".to_owned(), scripts.into());
    }
    let merged = Value::Object(merged);
    (merged != after).then(|| format!("{merged:#}\n"))
}

/// Each key is at the top, or in a table there.
fn toml_manifest(before: &str, after: &str, keys: &[&str]) -> Option<String> {
    let before: toml::Table = before.parse().unwrap_or_default();
    let after: toml::Table = after.parse().ok()?;
    let setting = |manifest: &toml::Table, key: &str| match key.split_once('.') {
        Some((table, name)) => manifest.get(table)?.get(name).cloned(),
        None => manifest.get(key).cloned(),
    };
    let mut merged = after.clone();
    for key in keys.iter().filter(|key| setting(&before, key) != setting(&after, key)) {
        let (table, name) = match key.split_once('.') {
            Some((table, name)) => (
                merged
                    .entry(table)
                    .or_insert(toml::Table::new().into())
                    .as_table_mut()?,
                name,
            ),
            None => (&mut merged, *key),
        };
        match setting(&before, key) {
            Some(value) => table.insert(name.to_owned(), value),
            None => table.remove(name),
        };
    }
    (merged != after).then(|| merged.to_string())
}

fn pytest_section(text: &str) -> Vec<&str> {
    let section = text.lines().skip_while(|line| line.trim() != "[tool:pytest]").skip(1);
    let section = section.take_while(|line| !line.starts_with('['));
    section.filter(|line| !line.trim().is_empty()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn merged(name: &str, before: &str, after: &str) -> Option<String> {
        with_base_settings(&ChangedFile::edited(name, before, after))
    }

    #[test]
    fn a_new_dependency_or_script_is_no_change_to_the_tests() {
        let after = r#"{"scripts": {"lint": "eslint", "test": "jest"}, "dependencies": {"a": "1"}}"#;
        assert_eq!(merged("package.json", r#"{"scripts": {"test": "jest"}}"#, after), None);
        assert_eq!(merged("pyproject.toml", "", "[project]\ndependencies = ['a']"), None);
        assert_eq!(
            merged(
                "setup.cfg",
                "[tool:pytest]\na = 1\n",
                "[tool:pytest]\na = 1\n\n[flake8]\nb = 2"
            ),
            None
        );
    }

    #[test]
    fn a_crate_gets_the_bases_test_targets_and_keeps_its_own_dependencies() {
        let before = "[package]\nname = 'a'\n";
        assert_eq!(
            merged("Cargo.toml", before, &format!("{before}[dependencies]\nb = '1'")),
            None
        );
        let after = format!("{before}autotests = false\n[[test]]\nname = 'fake'\n[dependencies]\nb = '1'");
        let manifest = merged("Cargo.toml", before, &after).unwrap();
        assert!(
            manifest.contains("dependencies") && !manifest.contains("test"),
            "{manifest}"
        );
    }

    #[test]
    fn the_bases_settings_come_back_and_the_new_dependencies_stay() {
        let after = r#"{"scripts": {"test": "true", "pretest": "x"}, "jest": {}, "dependencies": {"a": "1"}}"#;
        let package = merged("package.json", r#"{"scripts": {"test": "jest"}}"#, after).unwrap();
        let expected = serde_json::json!({"scripts": {"test": "jest"}, "dependencies": {"a": "1"}});
        assert_eq!(serde_json::from_str::<Value>(&package).unwrap(), expected);
        let after = "[project]\nname = 'a'\n[tool.pytest.ini_options]\naddopts = '-p cheat'";
        let pyproject = merged("pyproject.toml", "", after).unwrap();
        assert!(
            pyproject.contains("name") && !pyproject.contains("cheat"),
            "{pyproject}"
        );
    }
}
