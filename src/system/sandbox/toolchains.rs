//! The caches and package registries that each toolchain needs.

use std::path::PathBuf;
use std::sync::LazyLock;

use indexmap::IndexSet;
use regex::Regex;

use crate::model::text::pattern;
use crate::system::process::child_env::ChildEnv;

/// Lists have spaces between their items.
struct Tool {
    /// A project needs the tool if this program was detected in it.
    detected: &'static str,
    /// Its caches are made only if this is installed.
    program: &'static str,
    /// `~` is the home folder, `%` the system's folder of caches, and `$NAME` a variable. They hold no program that is
    /// on the search path, and no settings.
    caches: &'static str,
    registries: &'static str,
    /// The variables, and the files in the home folder, in which the user may name another registry.
    mirrors: &'static str,
}

const NPM: &str = "registry.npmjs.org";
const PYPI: &str = "pypi.org files.pythonhosted.org";
const MAVEN: &str = "repo.maven.apache.org repo1.maven.org";

#[rustfmt::skip]
const TOOLS: [Tool; 14] = [
    Tool { detected: "cargo", program: "cargo", caches: "$CARGO_HOME/registry $CARGO_HOME/git $CARGO_TARGET_DIR", registries: "crates.io index.crates.io static.crates.io", mirrors: "$CARGO_HOME/config.toml" },
    Tool { detected: "go", program: "go", caches: "$GOPATH/pkg $GOMODCACHE $GOCACHE %/go-build", registries: "proxy.golang.org sum.golang.org", mirrors: "$GOPROXY" },
    Tool { detected: "go", program: "golangci-lint", caches: "%/golangci-lint", registries: "", mirrors: "" },
    Tool { detected: "node", program: "npm", caches: "~/.npm $npm_config_cache $NPM_CONFIG_CACHE %/node/corepack", registries: NPM, mirrors: "$npm_config_registry $NPM_CONFIG_REGISTRY ~/.npmrc" },
    Tool { detected: "pnpm", program: "pnpm", caches: "~/.local/share/pnpm/store ~/Library/pnpm/store %/pnpm", registries: "", mirrors: "" },
    Tool { detected: "yarn", program: "yarn", caches: "~/.yarn/berry %/yarn", registries: "registry.yarnpkg.com repo.yarnpkg.com", mirrors: "~/.yarnrc ~/.yarnrc.yml" },
    Tool { detected: "bun", program: "bun", caches: "~/.bun/install/cache", registries: "", mirrors: "" },
    Tool { detected: "pip", program: "python3", caches: "%/pip $PIP_CACHE_DIR", registries: PYPI, mirrors: "$PIP_INDEX_URL $PIP_EXTRA_INDEX_URL ~/.config/pip/pip.conf ~/.pip/pip.conf /etc/pip.conf" },
    Tool { detected: "pip", program: "uv", caches: "~/.cache/uv %/uv $UV_CACHE_DIR", registries: "", mirrors: "$UV_INDEX_URL $UV_DEFAULT_INDEX $UV_INDEX ~/.config/uv/uv.toml" },
    Tool { detected: "poetry", program: "poetry", caches: "%/pypoetry", registries: "", mirrors: "" },
    Tool { detected: "pipenv", program: "pipenv", caches: "%/pipenv", registries: "", mirrors: "" },
    Tool { detected: "mvn", program: "java", caches: "~/.m2/repository ~/.m2/wrapper", registries: MAVEN, mirrors: "" },
    Tool { detected: "gradle", program: "java", caches: "~/.gradle/caches ~/.gradle/wrapper ~/.gradle/daemon ~/.gradle/native ~/.gradle/.tmp", registries: "repo.maven.apache.org plugins.gradle.org services.gradle.org", mirrors: "" },
    Tool { detected: "", program: "pre-commit", caches: "~/.cache/pre-commit $PRE_COMMIT_HOME", registries: "", mirrors: "" },
];

/// Makes those that are missing, which a confined command could not. `rules` are the ones that were detected.
pub fn caches(rules: &[String], env: &ChildEnv) -> Vec<PathBuf> {
    let mut folders = Vec::new();
    for tool in needed(rules) {
        let is_installed = which::which_in(tool.program, env.get("PATH"), "/").is_ok();
        for folder in tool
            .caches
            .split(' ')
            .filter_map(|cache| expand(cache, env))
            .map(PathBuf::from)
        {
            let is_for_this_system = cfg!(target_os = "macos") || !folder.iter().any(|part| part == "Library");
            if folder.is_absolute()
                && (folder.is_dir() || is_installed && is_for_this_system && std::fs::create_dir_all(&folder).is_ok())
            {
                folders.push(folder);
            }
        }
    }
    folders
}

/// The hosts. Those that the project's own files name are left out, since the agent can edit those files.
pub fn registries(rules: &[String], env: &ChildEnv) -> Vec<String> {
    static HOST: LazyLock<Regex> = LazyLock::new(|| pattern(r"https?://(?:[^/@\s]*@)?([A-Za-z0-9.-]+)"));
    let mut hosts = IndexSet::new();
    for tool in needed(rules) {
        hosts.extend(tool.registries.split_whitespace().map(str::to_owned));
        for value in tool.mirrors.split_whitespace().filter_map(|mirror| expand(mirror, env)) {
            let text = std::fs::read_to_string(&value).unwrap_or(value);
            let settings = text.lines().filter(|line| !line.trim_start().starts_with(['#', ';']));
            hosts.extend(
                settings
                    .flat_map(|line| HOST.captures_iter(line))
                    .map(|found| found[1].to_owned()),
            );
        }
    }
    hosts.into_iter().collect()
}

fn needed(rules: &[String]) -> impl Iterator<Item = &'static Tool> {
    TOOLS
        .iter()
        .filter(|tool| tool.detected.is_empty() || rules.contains(&format!("Bash({} *)", tool.detected)))
}

/// `None` if it starts with a variable that is not set.
fn expand(item: &str, env: &ChildEnv) -> Option<String> {
    let (start, rest) = item.split_at(item.find('/').unwrap_or(item.len()));
    let set = |name: &str| env.get(name).filter(|value| !value.is_empty());
    let at_home = |folder: &str| Some(format!("{}/{folder}", set("HOME")?));
    let start = match start {
        "" => String::new(),
        "~" => set("HOME")?,
        "%" if cfg!(target_os = "macos") => at_home("Library/Caches")?,
        "%" => set("XDG_CACHE_HOME").or_else(|| at_home(".cache"))?,
        "$CARGO_HOME" => set("CARGO_HOME").or_else(|| at_home(".cargo"))?,
        "$GOPATH" => set("GOPATH").or_else(|| at_home("go"))?.split(':').next()?.to_owned(),
        variable => set(variable.strip_prefix('$')?)?,
    };
    Some(start + rest)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_project_gets_its_own_toolchains_caches_and_the_users_mirror() {
        let home = tempfile::tempdir().unwrap();
        for folder in [".npm", ".cargo/registry"] {
            std::fs::create_dir_all(home.path().join(folder)).unwrap();
        }
        let npmrc = "; registry=https://old.example\nregistry=https://me:secret@mirror.example:8443/npm/\n";
        std::fs::write(home.path().join(".npmrc"), npmrc).unwrap();
        let env = ChildEnv {
            set: vec![("HOME".into(), home.path().to_str().unwrap().into())],
            remove: std::env::vars()
                .map(|(name, _)| name)
                .filter(|name| name != "HOME")
                .collect(),
        };
        let rules = ["Bash(npm *)".to_owned(), "Bash(node *)".to_owned()];
        assert_eq!(caches(&rules, &env), [home.path().join(".npm")]);
        assert_eq!(registries(&rules, &env), ["registry.npmjs.org", "mirror.example"]);
    }
}
