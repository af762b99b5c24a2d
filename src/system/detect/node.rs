//! JavaScript and TypeScript, with npm, pnpm, yarn or bun.

use serde_json::Value;

use super::folder::{Folder, read};
use super::part::{Part, words};

const MANAGERS: [(&str, &str); 7] = [
    ("pnpm-lock.yaml", "pnpm"),
    ("pnpm-workspace.yaml", "pnpm"),
    ("bun.lock", "bun"),
    ("bun.lockb", "bun"),
    ("yarn.lock", "yarn"),
    (".yarnrc.yml", "yarn"),
    ("package-lock.json", "npm"),
];

pub fn detect(folder: &Folder) -> Option<Part> {
    folder.has("package.json").then_some(())?;
    let package = manifest(&folder.read("package.json"));
    let manager = manager(folder);
    let is_typescript = folder.has("tsconfig.json")
        || ["dependencies", "devDependencies"]
            .iter()
            .any(|list| package[list].get("typescript").is_some());
    let test = match manager {
        // `bun test` is bun's own runner, not the script.
        "bun" if has_tests(&package) => Some("bun run test".into()),
        _ if has_tests(&package) => Some(format!("{manager} test")),
        "bun" => folder.find(is_test_file).next().map(|_| "bun test".into()),
        _ => workspace_test(folder, &package, manager),
    };
    Some(Part {
        kind: if is_typescript { "typescript" } else { "javascript" },
        name: package["name"].as_str().map(str::to_owned),
        programs: words(&format!(
            "{manager} {} node",
            if manager == "bun" { "bunx" } else { "npx" }
        )),
        test,
        build: package["scripts"]["build"]
            .is_string()
            .then(|| format!("{manager} run build")),
        stands_alone: false,
    })
}

fn manifest(text: &str) -> Value {
    serde_json::from_str(text).unwrap_or_default()
}

/// The nearest word on it: a package in a workspace uses the root's.
fn manager(folder: &Folder) -> &'static str {
    let named_in = |above: &std::path::Path| {
        let package = manifest(&read(&above.join("package.json")));
        let declared = package["packageManager"]
            .as_str()
            .and_then(|text| text.split('@').next());
        let by_name = MANAGERS.iter().find(|(_, manager)| declared == Some(manager));
        by_name.or_else(|| MANAGERS.iter().find(|(file, _)| above.join(file).exists()))
    };
    folder
        .path
        .ancestors()
        .take(folder.depth + 1)
        .find_map(named_in)
        .map_or("npm", |(_, manager)| manager)
}

/// A script that only prints and exits, like the one from `npm init`, tests nothing.
fn has_tests(package: &Value) -> bool {
    let does_nothing = |step: &str| {
        matches!(
            step.split_whitespace().next(),
            None | Some("echo" | "exit" | "true" | ":")
        )
    };
    package["scripts"]["test"]
        .as_str()
        .is_some_and(|script| !script.split(['&', ';', '|']).all(does_nothing))
}

fn is_test_file(name: &str) -> bool {
    name.contains(".test.") || name.contains(".spec.")
}

/// One command for all of a workspace's packages. Without it, each package that has tests is run in turn.
fn workspace_test(folder: &Folder, package: &Value, manager: &str) -> Option<String> {
    let command = match manager {
        "pnpm" if folder.has("pnpm-workspace.yaml") => "pnpm -r test",
        "npm" if package.get("workspaces").is_some() => "npm test --workspaces --if-present",
        _ => return None,
    };
    let members = folder
        .find(|name| name == "package.json")
        .filter(|path| path.parent() != Some(&folder.path));
    let scripted: Vec<_> = members
        .map(|path| manifest(&read(&path)))
        .filter(|it| it["scripts"]["test"].is_string())
        .collect();
    // A placeholder in one package would fail them all.
    (!scripted.is_empty() && scripted.iter().all(has_tests)).then(|| command.to_owned())
}
