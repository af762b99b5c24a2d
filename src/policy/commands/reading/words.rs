//! Expands words: quotes, braces, `~`, variables and substitutions. Wildcards stay as they are.

use brush_parser::word::{Parameter, ParameterExpr, SpecialParameter, TildeExpr, WordPiece, WordPieceWithSource};

use super::reader::Reader;
use super::shell::{ARGUMENTS, LONGEST_VALUE, Shell, output_of};
use crate::policy::commands::effect::Effect;
use crate::policy::commands::machine::UNKNOWN;
use crate::policy::commands::pattern::wildcard;
use crate::policy::commands::syntax;

/// Marks where a word falls apart into several. No argument can hold it.
const BREAK: &str = "\0";
const UNREADABLE: Effect = Effect::Unreadable("one of its words could not be read");

#[derive(Clone, Copy, PartialEq)]
enum Spaces {
    Split,
    Kept,
}

impl Reader<'_> {
    /// The arguments that a word becomes.
    pub fn fields(&mut self, word: &str, shell: &Shell) -> Vec<String> {
        let Some(words) = syntax::brace_words(word) else {
            self.note(UNREADABLE);
            return vec![UNKNOWN.to_owned()];
        };
        let mut fields = Vec::new();
        for word in words {
            let text = self.word(&word, Spaces::Split, shell);
            if text.is_empty() && !word.contains('@') {
                // A variable that seems to be empty may be one that the shell's own start-up files set.
                fields.push(if word.contains('$') { UNKNOWN.to_owned() } else { text });
            } else {
                fields.extend(text.split(BREAK).filter(|field| !field.is_empty()).map(str::to_owned));
            }
        }
        fields
    }

    /// A word that stays one, as in an assignment.
    pub fn text(&mut self, word: &str, shell: &Shell) -> String {
        self.word(word, Spaces::Kept, shell).replace(BREAK, " ")
    }

    /// A here-document, or other text in which quotes mean nothing.
    pub fn document(&mut self, text: &str, shell: &Shell) -> String {
        if !text.contains(['$', '`']) {
            return text.to_owned();
        }
        self.expand(text, syntax::document(text), Spaces::Kept, shell)
            .replace(BREAK, " ")
    }

    fn word(&mut self, word: &str, spaces: Spaces, shell: &Shell) -> String {
        if !word.contains(['$', '`', '\\', '\'', '"', '~']) {
            return word.to_owned();
        }
        self.expand(word, syntax::word(word), spaces, shell)
    }

    fn expand(
        &mut self,
        source: &str,
        pieces: Option<Vec<WordPieceWithSource>>,
        spaces: Spaces,
        shell: &Shell,
    ) -> String {
        let Some(pieces) = pieces else {
            self.note(UNREADABLE);
            return UNKNOWN.to_owned();
        };
        pieces
            .iter()
            .map(|piece| self.piece(source, piece, spaces, shell))
            .collect()
    }

    fn piece(&mut self, source: &str, piece: &WordPieceWithSource, spaces: Spaces, shell: &Shell) -> String {
        let value = match &piece.piece {
            WordPiece::Text(text) | WordPiece::SingleQuotedText(text) => return text.clone(),
            WordPiece::AnsiCQuotedText(text) => return unescaped(text),
            WordPiece::EscapeSequence(text) => return text.strip_prefix('\\').unwrap_or(text).replace('\n', ""),
            WordPiece::DoubleQuotedSequence(inner) | WordPiece::GettextDoubleQuotedSequence(inner) => {
                return inner
                    .iter()
                    .map(|piece| self.piece(source, piece, Spaces::Kept, shell))
                    .collect();
            }
            WordPiece::TildeExpansion(tilde) => return self.tilde(tilde, shell),
            WordPiece::CommandSubstitution(script) | WordPiece::BackquotedCommandSubstitution(script) => {
                self.note(Effect::Construct);
                output_of(&self.script(script, shell.subshell()))
                    .trim_end_matches('\n')
                    .to_owned()
            }
            WordPiece::ArithmeticExpression(arithmetic) => {
                self.document(&arithmetic.value, shell);
                "0".to_owned()
            }
            WordPiece::ParameterExpansion(expression) => {
                // Whatever stands between the braces may hold a substitution.
                let typed = source.get(piece.start_index..piece.end_index).unwrap_or_default();
                if let Some(inner) = typed.strip_prefix("${").and_then(|typed| typed.strip_suffix('}')) {
                    self.document(inner, shell);
                }
                self.expression(expression, shell)
            }
        };
        match spaces {
            _ if value.len() > LONGEST_VALUE => UNKNOWN.to_owned(),
            Spaces::Split => value.replace([' ', '\t', '\n'], BREAK),
            Spaces::Kept => value,
        }
    }

    fn tilde(&self, tilde: &TildeExpr, shell: &Shell) -> String {
        match tilde {
            TildeExpr::Home => self.text_of("HOME", shell),
            TildeExpr::UserHome(user) => format!("/home/{user}"),
            TildeExpr::WorkingDir => shell.folder.clone(),
            TildeExpr::OldWorkingDir => self.text_of("OLDPWD", shell),
            _ => UNKNOWN.to_owned(),
        }
    }

    fn expression(&mut self, expression: &ParameterExpr, shell: &Shell) -> String {
        use ParameterExpr::*;
        let (parameter, operand) = match expression {
            Parameter {
                parameter,
                indirect: false,
            }
            | IndicateErrorIfNullOrUnset { parameter, .. } => {
                return self.parameter(parameter, shell);
            }
            ParameterLength { .. } => return "0".to_owned(),
            ReplaceSubstring {
                parameter,
                pattern,
                replacement,
                ..
            } => {
                let pattern = self.text(pattern, shell);
                let replacement = self.text(replacement.as_deref().unwrap_or_default(), shell);
                return self.parameter(parameter, shell).replacen(&pattern, &replacement, 1);
            }
            UseDefaultValues {
                parameter,
                default_value: operand,
                ..
            }
            | AssignDefaultValues {
                parameter,
                default_value: operand,
                ..
            }
            | RemoveSmallestSuffixPattern {
                parameter,
                pattern: operand,
                ..
            }
            | RemoveLargestSuffixPattern {
                parameter,
                pattern: operand,
                ..
            }
            | RemoveSmallestPrefixPattern {
                parameter,
                pattern: operand,
                ..
            }
            | RemoveLargestPrefixPattern {
                parameter,
                pattern: operand,
                ..
            } => (parameter, operand),
            _ => return UNKNOWN.to_owned(),
        };
        let value = self.parameter(parameter, shell);
        let operand = self.text(operand.as_deref().unwrap_or_default(), shell);
        let mut cuts = (0..=value.len()).filter_map(|at| value.split_at_checked(at));
        let kept = match expression {
            RemoveSmallestSuffixPattern { .. } => cuts.rfind(|cut| wildcard(&operand, cut.1)).map(|cut| cut.0),
            RemoveLargestSuffixPattern { .. } => cuts.find(|cut| wildcard(&operand, cut.1)).map(|cut| cut.0),
            RemoveSmallestPrefixPattern { .. } => cuts.find(|cut| wildcard(&operand, cut.0)).map(|cut| cut.1),
            RemoveLargestPrefixPattern { .. } => cuts.rfind(|cut| wildcard(&operand, cut.0)).map(|cut| cut.1),
            _ => value.is_empty().then_some(operand.as_str()),
        };
        kept.unwrap_or(&value).to_owned()
    }

    fn parameter(&self, parameter: &Parameter, shell: &Shell) -> String {
        let all = |name: &str| self.variable(name, shell).unwrap_or_default();
        let nth = |name: &str, index: usize| all(name).get(index).cloned().unwrap_or_default();
        match parameter {
            Parameter::Named(name) => nth(name, 0),
            Parameter::Positional(number @ 1..) => nth(ARGUMENTS, *number as usize - 1),
            Parameter::NamedWithIndex { name, index } => {
                index.parse().map_or(UNKNOWN.to_owned(), |index| nth(name, index))
            }
            Parameter::NamedWithAllIndices { name, .. } => all(name).join(BREAK),
            Parameter::Special(SpecialParameter::AllPositionalParameters { .. }) => all(ARGUMENTS).join(BREAK),
            Parameter::Positional(0) | Parameter::Special(SpecialParameter::ShellName) => nth("0", 0),
            Parameter::Special(_) => "0".to_owned(),
        }
    }
}

/// Text with backslash escapes, as in `$'…'` and `printf`.
pub fn unescaped(text: &str) -> String {
    text.replace("\\n", "\n")
        .replace("\\t", "\t")
        .replace("\\'", "'")
        .replace('\\', UNKNOWN)
}
