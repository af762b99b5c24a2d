//! Keeps a run's flags in its advice: a bare `hank` would work on other tasks, or under other limits.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::text::pattern;

/// The start of a quoted command that starts a run, and its end or else its first flag.
static RUN_COMMAND: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"([Rr]un `)hank(?:`| (--(?:verify|known-failures|accept-settings|review|watch|agent|budget|orchestrate))\b)",
    )
});

/// Each item is a flag and its value, if it has one, as a shell reads them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct RunFlags {
    pub lasting: Vec<String>,
    /// Those that ask for a plan, which are wanted only until it has been written.
    pub planning: Vec<String>,
}

impl RunFlags {
    pub fn command(&self) -> String {
        self.command_without("")
    }

    pub fn after_planning(&self) -> Self {
        Self {
            lasting: self.lasting.clone(),
            planning: Vec::new(),
        }
    }

    /// A flag that the advice itself gives replaces the run's.
    pub fn in_advice(&self, advice: &str) -> String {
        let with_flags = |found: &Captures| match found.get(2).map(|flag| flag.as_str()) {
            Some(flag) => format!("{}{} {flag}", &found[1], self.command_without(flag)),
            None => format!("{}{}`", &found[1], self.command()),
        };
        RUN_COMMAND.replace_all(advice, with_flags).into_owned()
    }

    fn command_without(&self, name: &str) -> String {
        let mut command = "hank".to_owned();
        for flag in self.planning.iter().chain(&self.lasting) {
            if flag.split([' ', '=']).next() != Some(name) {
                command += &format!(" {flag}");
            }
        }
        command
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_commands_that_start_a_run_gain_the_flags() {
        let flags = RunFlags {
            lasting: vec!["--plan a.md".to_owned(), "--verify make".to_owned()],
            planning: vec!["--goal '$1 off'".to_owned()],
        };
        assert_eq!(
            flags.in_advice("See `hank --report`, label it `hank`, or run `hank --verify ''`."),
            "See `hank --report`, label it `hank`, or run `hank --goal '$1 off' --plan a.md --verify ''`."
        );
        assert_eq!(
            flags.after_planning().in_advice("Run `hank`."),
            "Run `hank --plan a.md --verify make`."
        );
    }
}
