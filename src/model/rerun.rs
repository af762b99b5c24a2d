//! Keeps a run's flags in its advice: a bare `hank` would work on other tasks, or in another way.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::text::pattern;

/// The start of a quoted command that starts a run.
static RUN_COMMAND: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"([Rr]un `hank)(`| --(?:verify|known-failures|accept-settings|review|watch|agent|budget)\b)")
});

/// Each is a command line's words, quoted for a shell, with a space before them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Rerun {
    pub flags: String,
    /// The flags that ask for a plan, which are wanted only until it has been written.
    pub planning: String,
}

impl Rerun {
    pub fn command(&self) -> String {
        format!("hank{}{}", self.planning, self.flags)
    }

    pub fn after_planning(&self) -> Self {
        Self {
            flags: self.flags.clone(),
            planning: String::new(),
        }
    }

    /// Of two values for one flag the later stands, so the advice's own come last.
    pub fn in_advice(&self, advice: &str) -> String {
        let with_flags = |found: &Captures| format!("{}{}{}{}", &found[1], self.planning, self.flags, &found[2]);
        RUN_COMMAND.replace_all(advice, with_flags).into_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_commands_that_start_a_run_gain_the_flags() {
        let rerun = Rerun {
            flags: " --plan a.md".to_owned(),
            planning: " --goal '$1 off'".to_owned(),
        };
        assert_eq!(
            rerun.in_advice("See `hank --report`, label it `hank`, or run `hank --verify ''`."),
            "See `hank --report`, label it `hank`, or run `hank --goal '$1 off' --plan a.md --verify ''`."
        );
        assert_eq!(
            rerun.after_planning().in_advice("Run `hank`."),
            "Run `hank --plan a.md`."
        );
    }
}
