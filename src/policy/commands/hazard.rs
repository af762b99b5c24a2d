//! The commands that publish or discard work, or skip its checks.

use super::arguments::{Arguments, is_listed};

/// Options of `git commit` that take a value, which may look like another option.
const COMMIT_VALUES: &str = "-m -F -C -c -t --message --file --author --date --template --trailer --fixup --squash \
    --reuse-message --reedit-message --cleanup --pathspec-from-file";
/// Options that come before git's command and take a value.
pub const GIT_VALUES: &str = "-C -c --git-dir --work-tree --namespace --config-env --attr-source";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Hazard {
    Push,
    HardReset,
    Clean,
    SkipHooks,
    Stash,
    GlobalConfig,
    Publish,
}

impl Hazard {
    /// The hazard that `git COMMAND ARGS` is.
    pub fn of_git(command: &str, args: &[String]) -> Option<Self> {
        let given = Arguments::parse(args, "-m");
        let first = given.operands.first().copied();
        match command {
            _ if args == ["--help"] || args == ["-h"] => None,
            "push" | "send-pack" | "http-push" => Some(Self::Push),
            "subtree" | "lfs" if given.operands.contains(&"push") => Some(Self::Push),
            "reset" if given.has_short_for("--hard", "--h") => Some(Self::HardReset),
            "clean" => Some(Self::Clean),
            "commit" if commit_skips_hooks(args) => Some(Self::SkipHooks),
            "merge" if given.has("--no-verify") => Some(Self::SkipHooks),
            "stash" if !matches!(first, Some("list" | "show" | "create")) => Some(Self::Stash),
            "config" if given.has("--global --system") && sets_config(&given) => Some(Self::GlobalConfig),
            "config" if turns_hooks_off(&given) => Some(Self::SkipHooks),
            _ => None,
        }
    }

    /// The hazard that a package manager's command is.
    pub fn of_toolchain(program: &str, args: &[String]) -> Option<Self> {
        let given = Arguments::parse(args, "");
        let publishes = is_listed("cargo npm pnpm yarn bun uv poetry pdm hatch", program)
            && matches!(given.operands.first(), Some(&("publish" | "unpublish" | "yank")));
        (publishes && !given.has("--dry-run --help")).then_some(Self::Publish)
    }

    /// Whether the content of a `Bash(...)` rule spells this hazard out, as `git push *` does and `git *` does not.
    pub fn is_named_by(self, rule: &str) -> bool {
        let words = rule.split_whitespace().skip_while(|word| word.contains('='));
        let words: Vec<_> = words.map(|word| word.trim_end_matches([':', '*']).to_owned()).collect();
        let named = match words.split_first() {
            Some((program, args)) if program == "git" => {
                let (_, rest) = Arguments::leading(args, GIT_VALUES);
                rest.split_first()
                    .and_then(|(command, args)| Self::of_git(command, args))
            }
            Some((program, args)) => Self::of_toolchain(program, args),
            None => None,
        };
        named == Some(self)
    }

    pub fn reason(self) -> &'static str {
        match self {
            Self::Push => "it pushes, which is the user's to do",
            Self::HardReset => "`git reset --hard` discards changes that may be the user's; restore your files by name",
            Self::Clean => "`git clean` deletes files that may be the user's; remove your files by name",
            Self::SkipHooks => "it skips the project's git hooks; fix what they report",
            Self::Stash => "all workers share one stash; commit the work, or copy the files to a temporary folder",
            Self::GlobalConfig => "it changes the user's own git configuration",
            Self::Publish => "it publishes a package, which is the user's to do",
        }
    }
}

fn commit_skips_hooks(args: &[String]) -> bool {
    // These two carry their value in the same word, as in `-uno`.
    let is_kept = |word: &&String| !word.starts_with("-u") && !word.starts_with("-S");
    let args: Vec<_> = args.iter().filter(is_kept).cloned().collect();
    let given = Arguments::parse(&args, COMMIT_VALUES);
    given.has("-n") || given.has_short_for("--no-verify", "--no-veri")
}

fn sets_config(given: &Arguments) -> bool {
    let reads = given.has("--get --get-all --get-regexp") || given.operands.first() == Some(&"get");
    !reads && (given.operands.len() > 1 || given.has("--unset --unset-all --remove-section"))
}

fn turns_hooks_off(given: &Arguments) -> bool {
    let names_hooks = given
        .operands
        .iter()
        .any(|word| word.eq_ignore_ascii_case("core.hooksPath"));
    let unsets = given.has("--unset --unset-all") || given.operands.first() == Some(&"unset");
    names_hooks && (unsets || matches!(given.operands.last(), Some(&("" | "/dev/null"))))
}
