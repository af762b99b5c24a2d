//! The `HANK_STATUS` block with which the agent ends its turn.

const OPENING: &str = "HANK_STATUS";
const CLOSING: &str = "END_HANK_STATUS";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Progress {
    #[default]
    InProgress,
    Complete,
    Blocked,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct StatusBlock {
    pub status: Progress,
    pub exit_signal: bool,
    pub tests_failing: bool,
    pub recommendation: String,
    /// Uncommitted paths that the agent says are not its work.
    pub not_mine: Vec<String>,
}

impl StatusBlock {
    /// The last whole block in the text, and the prose around it.
    pub fn find(text: &str) -> Option<(Self, String)> {
        let (mut open, mut whole, mut offset) = (None, None, 0);
        for line in text.split_inclusive('\n') {
            match (delimiter(line), &mut open) {
                (Some(OPENING), _) => open = Some((offset, Self::default())),
                (Some(_), _) => {
                    whole = open
                        .take()
                        .map(|(start, block)| (block, start, offset + line.len()))
                        .or(whole)
                }
                (None, Some((_, block))) => block.read_field(line),
                (None, None) => {}
            }
            offset += line.len();
        }
        whole.map(|(block, start, end)| (block, format!("{}{}", &text[..start], &text[end..])))
    }

    /// The agent says that its task, or everything, is done.
    pub fn claims_done(&self) -> bool {
        self.status != Progress::Blocked && (self.exit_signal || self.status == Progress::Complete)
    }

    fn read_field(&mut self, line: &str) {
        let Some((name, value)) = line.split_once(':') else {
            return;
        };
        let name = name
            .trim_matches(|c: char| !c.is_ascii_alphabetic())
            .to_ascii_uppercase()
            .replace(' ', "_");
        let value = value.trim().trim_start_matches("** ").trim();
        // "true | false" is the form, copied instead of filled in.
        let choice = if value.contains('|') {
            ""
        } else {
            value.trim_start_matches(['*', '`', '"', '\''])
        };
        let choice = choice
            .split(|c: char| !c.is_ascii_alphabetic() && c != '_')
            .next()
            .unwrap_or_default();
        match (name.as_str(), choice.to_ascii_uppercase().as_str()) {
            ("STATUS", "COMPLETE" | "COMPLETED") => self.status = Progress::Complete,
            ("STATUS", "BLOCKED") => self.status = Progress::Blocked,
            ("STATUS", _) => self.status = Progress::InProgress,
            ("EXIT_SIGNAL", choice) => self.exit_signal = choice == "TRUE",
            ("TESTS_STATUS", choice) => self.tests_failing = choice.starts_with("FAIL"),
            ("RECOMMENDATION", _) => self.recommendation = super::text::one_line(value, 500),
            ("NOT_MINE", _) => {
                // Only commas part the paths: a word of a sentence must not be taken for a folder.
                let paths = value.split(',');
                let paths = paths.map(|path| path.trim().trim_matches(['`', '"', '\'']).trim_start_matches("./"));
                self.not_mine
                    .extend(paths.filter(|path| !path.is_empty()).map(str::to_owned));
                self.not_mine.sort();
                self.not_mine.dedup();
            }
            _ => {}
        }
    }
}

/// A delimiter stands alone on its line, so one that is mentioned in a sentence is none.
fn delimiter(line: &str) -> Option<&'static str> {
    let inner = line.trim_matches(|c: char| c.is_whitespace() || matches!(c, '`' | '*' | '~'));
    let word = inner.strip_prefix("--")?.trim_matches(['-', ' ']);
    [OPENING, CLOSING]
        .into_iter()
        .find(|delimiter| word.eq_ignore_ascii_case(delimiter))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn block(fields: &str) -> String {
        format!("---HANK_STATUS---\n{fields}\n---END_HANK_STATUS---")
    }

    #[test]
    fn only_the_last_whole_block_gives_the_exit_signal() {
        let (yes, no) = (block("EXIT_SIGNAL: true"), block("EXIT_SIGNAL: false"));
        let cases = [
            (yes.clone(), Some(true)),
            (format!("Done.\n```text\n{yes}\n```\nBye"), Some(true)),
            (format!("```{yes}```"), Some(true)),
            (yes.to_lowercase().replace('\n', "\r\n    "), Some(true)),
            (block("- **EXIT_SIGNAL:** TRUE (all done)"), Some(true)),
            (format!("{yes}\n{no}"), Some(false)),
            (format!("{no}\n---HANK_STATUS---\nEXIT_SIGNAL: true"), Some(false)),
            (format!("EXIT_SIGNAL: true\n{}", block("STATUS: COMPLETE")), Some(false)),
            (block("EXIT_SIGNAL: true | false"), Some(false)),
            (block("RECOMMENDATION: then set EXIT_SIGNAL: true"), Some(false)),
            (
                "I will write ---HANK_STATUS--- and EXIT_SIGNAL: true and ---END_HANK_STATUS--- later".into(),
                None,
            ),
            (format!("> {}", yes.replace('\n', "\n> ")), None),
        ];
        for (text, expected) in cases {
            assert_eq!(
                StatusBlock::find(&text).map(|(block, _)| block.exit_signal),
                expected,
                "{text}"
            );
        }
    }

    #[test]
    fn fields_and_prose_are_read() {
        let fields = "Status: blocked\nTESTS_STATUS: FAILING\nRECOMMENDATION: needs a key: ask\nNOT_MINE: `./a b`, c";
        let (found, prose) = StatusBlock::find(&format!("Before\n{}\nAfter", block(fields))).unwrap();
        assert_eq!((found.status, found.tests_failing), (Progress::Blocked, true));
        assert_eq!(
            (found.recommendation.as_str(), prose.as_str()),
            ("needs a key: ask", "Before\nAfter")
        );
        assert_eq!(found.not_mine, ["a b", "c"]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn whatever_comes_before_a_block_does_not_change_it(
            noise in "(\\PC{0,12}|\n|\r|---HANK_STATUS---|---END_HANK_STATUS---|EXIT_SIGNAL: true|NOT_MINE:){0,30}"
        ) {
            let (found, _) = StatusBlock::find(&format!("{noise}\n{}", block("STATUS: COMPLETE"))).unwrap();
            prop_assert_eq!(found, StatusBlock { status: Progress::Complete, ..StatusBlock::default() });
        }
    }
}
