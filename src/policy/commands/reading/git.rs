//! git: its hazards however they are written, its aliases, and the commands that it runs.

use std::path::Path;

use super::reader::Reader;
use super::shell::Shell;
use crate::policy::commands::arguments::{Arguments, is_listed};
use crate::policy::commands::effect::{Effect, Run};
use crate::policy::commands::hazard::{GIT_VALUES, Hazard};
use crate::policy::commands::machine::{UNKNOWN, work_tree};

/// These may be used in any repository.
const READING: &str = "annotate archive blame cat-file check-attr check-ignore check-ref-format cherry count-objects \
    describe diff diff-files diff-index diff-tree for-each-ref fsck grep help log ls-files ls-remote ls-tree merge-base \
    name-rev range-diff rev-list rev-parse shortlog show show-branch show-ref status var verify-commit verify-tag \
    version whatchanged";
const CHANGING: &str = "add am apply bisect branch bundle checkout checkout-index cherry-pick clean clone commit \
    commit-tree config fetch filter-branch format-patch gc hash-object hook http-push init interpret-trailers lfs merge \
    merge-file merge-tree mktree mv notes pack-refs patch-id prune pull push read-tree rebase reflog remote repack \
    replace rerere reset restore revert rm send-pack sparse-checkout stage stash stripspace submodule subtree switch \
    symbolic-ref tag update-index update-ref worktree write-tree";
const NEW_FOLDER_VALUES: &str = "-b -B -o -c --branch --depth --origin --filter --initial-branch --template";

impl Reader<'_> {
    /// Returns what it prints.
    pub fn git(&mut self, args: &[String], shell: &Shell) -> String {
        let (options, rest) = Arguments::leading(args, GIT_VALUES);
        let Some((command, args)) = rest.split_first() else {
            return UNKNOWN.to_owned();
        };
        let mut shell = shell.subshell();
        for folder in options.values("-C") {
            shell.folder = shell.absolute(folder);
        }
        let plain = format!("git {}", rest.join(" "));
        let skips_hooks = is_listed("commit merge", command) && self.hooks_are_off(&options, &shell);
        if let Some(hazard) = Hazard::of_git(command, args).or(skips_hooks.then_some(Hazard::SkipHooks)) {
            self.note(Effect::Hazard(hazard, plain));
        }
        if is_listed(CHANGING, command) {
            self.git_change(command, args, &options, &shell);
        } else if is_listed(READING, command) {
            let names = if command == "archive" {
                "-o --output"
            } else {
                "--output"
            };
            self.write(Arguments::parse(args, names).value(names).unwrap_or_default(), &shell);
        } else {
            self.git_alias(command, args, &options, shell.clone());
        }
        self.git_output(command, args, &shell)
    }

    fn hooks_are_off(&self, options: &Arguments, shell: &Shell) -> bool {
        let names_hooks = |setting: &str| setting.to_lowercase().starts_with("core.hookspath");
        let is_set_to = |name: &str, value: &str| shell.variables.get(name).is_some_and(|values| values == &[value]);
        let sets_hooks = |(name, values): (&String, &Vec<String>)| {
            name.starts_with("GIT_CONFIG_KEY_") && values.iter().any(|value| names_hooks(value))
        };
        options.values("-c --config-env").into_iter().any(names_hooks)
            || shell.variables.iter().any(sets_hooks)
            // pre-commit's list of hooks to leave out.
            || shell.variables.contains_key("SKIP")
            || is_set_to("HUSKY", "0")
            || is_set_to("LEFTHOOK", "0")
    }

    fn git_change(&mut self, command: &str, args: &[String], options: &Arguments, shell: &Shell) {
        let given = Arguments::parse(args, NEW_FOLDER_VALUES);
        match (command, &given.operands[..]) {
            ("init", [folder]) | ("clone", [_, folder]) => return self.write(folder, shell),
            ("init" | "clone", _) => return self.write(".", shell),
            // Without an operand, these only list.
            ("branch" | "tag" | "remote" | "reflog", []) => return,
            ("worktree", ["add", folder, ..]) | ("bundle", ["create", folder, ..]) => self.write(folder, shell),
            ("worktree", ["remove", folder]) => self.remove(folder, shell),
            ("format-patch", _) => self.write(given.value("-o --output-directory").unwrap_or_default(), shell),
            ("rebase", _) => {
                for script in Arguments::parse(args, "-x --exec").values("-x --exec") {
                    self.script(script, shell.subshell());
                }
            }
            ("bisect", ["run", ..]) => drop(self.start(&args[1..], shell)),
            ("submodule", ["foreach", ..]) => {
                let after = args.iter().position(|word| word == "foreach").map_or(0, |at| at + 1);
                self.script(&Arguments::leading(&args[after..], "").1.join(" "), shell.subshell());
            }
            _ => {}
        }
        let from_variables = ["GIT_DIR", "GIT_WORK_TREE"]
            .iter()
            .filter_map(|name| shell.variables.get(*name)?.first());
        let named = options
            .values("--git-dir --work-tree")
            .into_iter()
            .chain(from_variables.map(String::as_str));
        for folder in named.chain(["."]) {
            self.note(Effect::ChangeRepository(self.target(folder, shell)));
        }
    }

    fn git_alias(&mut self, name: &str, args: &[String], options: &Arguments, shell: Shell) {
        let prefix = format!("alias.{name}=");
        let given = options
            .values("-c")
            .into_iter()
            .find_map(|setting| setting.strip_prefix(&prefix));
        let alias = given
            .map(str::to_owned)
            .or_else(|| self.machine.git_alias(Path::new(&shell.folder), name));
        let Some(alias) = alias else {
            // git would look for a program of this name.
            return self.note(Effect::Run(Run {
                words: [&[format!("git {name}")], args].concat(),
                typed: self.typed.clone(),
                ..Run::default()
            }));
        };
        let args = shlex::try_join(args.iter().map(String::as_str)).unwrap_or_default();
        match alias.strip_prefix('!') {
            Some(script) => self.script(&format!("{script} {args}"), shell),
            None => self.script(&format!("git {alias} {args}"), shell),
        };
    }

    fn git_output(&self, command: &str, args: &[String], shell: &Shell) -> String {
        let given = Arguments::parse(args, "");
        let line = match command {
            "rev-parse" if given.has("--show-toplevel") => {
                work_tree(Path::new(&shell.folder), self.machine).and_then(Path::to_str)
            }
            "ls-files" => Some("*"),
            "diff" | "grep" if given.has("--name-only") || command == "grep" && given.has("-l") => Some("*"),
            _ => None,
        };
        format!("{}\n", line.unwrap_or(UNKNOWN))
    }
}
