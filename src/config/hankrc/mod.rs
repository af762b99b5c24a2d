//! `.hankrc`: assignments as a shell would read them, though nothing is ever run.

mod syntax;

use std::collections::{BTreeMap, BTreeSet, HashMap};

pub use self::syntax::Error;
use self::syntax::Piece;
use super::{keys, secret};
use crate::model::text::digest;

pub const SIZE_LIMIT: u64 = 1024 * 1024;
/// A few lines that each double a variable would otherwise fill the memory.
const EXPANSION_LIMIT: usize = 8 * 1024 * 1024;

pub type Environment = BTreeMap<String, String>;

#[derive(Debug, PartialEq)]
pub struct Assignment {
    pub line: usize,
    pub name: String,
    pub value: String,
}

#[derive(Debug, Default)]
pub struct Hankrc {
    pub assignments: Vec<Assignment>,
    /// With their last values, as in a shell.
    pub exports: BTreeMap<String, String>,
    /// The file's own variables that a later line reads.
    pub helpers: BTreeSet<String>,
    /// The secrets that went into other values.
    pub secrets: BTreeSet<String>,
}

/// The file's values in this environment.
pub fn read(text: &str, environment: &Environment) -> Result<Hankrc, Error> {
    evaluate(text, Some(environment))
}

/// What the file itself says: the environment's variables stay as `${NAME}`, and secrets become digests.
pub fn read_symbolic(text: &str) -> Result<Hankrc, Error> {
    evaluate(text, None)
}

/// `NAME=value`, quoted so that it reads back as this value.
pub fn assignment(name: &str, value: &str) -> String {
    if !value.is_empty() && value.chars().all(|c| c.is_ascii_digit() || c == '.') {
        return format!("{name}={value}");
    }
    let escaped = ['\\', '"', '$', '`']
        .iter()
        .fold(value.to_owned(), |text, c| text.replace(*c, &format!("\\{c}")));
    format!("{name}=\"{escaped}\"")
}

/// The file with a key set: in place of its last assignment, or else on a new last line. No other byte changes.
pub fn with_setting(text: &str, name: &str, value: &str) -> Result<String, Error> {
    let sets_it = |it: &syntax::Statement| it.value.is_some() && keys::find(&it.name).is_some_and(|k| k.name == name);
    let mut text = text.to_owned();
    if let Some(last) = syntax::parse(&text)?.into_iter().rfind(sets_it) {
        text.replace_range(last.span, &assignment(name, value));
        return Ok(text);
    }
    let newline = if text.contains("\r\n") { "\r\n" } else { "\n" };
    if !text.is_empty() && !text.ends_with('\n') {
        text.push_str(newline);
    }
    // A backslash would carry the last line on into the new one.
    if text.ends_with("\\\n") || text.ends_with("\\\r\n") {
        text.push_str(newline);
    }
    Ok(format!("{text}{}{newline}", assignment(name, value)))
}

struct Scope<'a> {
    environment: Option<&'a Environment>,
    variables: HashMap<String, String>,
    file: Hankrc,
    expanded: usize,
}

fn evaluate(text: &str, environment: Option<&Environment>) -> Result<Hankrc, Error> {
    let mut scope = Scope {
        environment,
        variables: HashMap::new(),
        file: Hankrc::default(),
        expanded: 0,
    };
    let mut exported = BTreeSet::new();
    for syntax::Statement {
        line,
        name,
        exported: is_exported,
        value,
        ..
    } in syntax::parse(text)?
    {
        if is_exported {
            exported.insert(name.clone());
        }
        let Some(pieces) = value else { continue };
        let too_large = || Error {
            line,
            message: "the variables expand to over 8 MiB. Shorten them.".into(),
        };
        let mut value = scope.expand(&pieces).ok_or_else(too_large)?;
        if environment.is_none() && secret::is_secret(&name, &value) {
            value = format!("(hidden, {})", digest(&value));
        }
        scope.variables.insert(name.clone(), value.clone());
        scope.file.assignments.push(Assignment { line, name, value });
    }
    let exports = exported
        .into_iter()
        .filter_map(|name| scope.variables.remove_entry(&name))
        .collect();
    Ok(Hankrc { exports, ..scope.file })
}

impl Scope<'_> {
    fn expand(&mut self, pieces: &[Piece]) -> Option<String> {
        let mut value = String::new();
        for piece in pieces {
            let part = match piece {
                Piece::Text(text) if self.environment.is_none() => text.replace("${", "\\${"),
                Piece::Text(text) => text.clone(),
                Piece::Variable { name, default } => self.variable(name, default.as_deref())?,
            };
            self.expanded = Some(self.expanded + part.len()).filter(|&total| total <= EXPANSION_LIMIT)?;
            value.push_str(&part);
        }
        Some(value)
    }

    fn variable(&mut self, name: &str, default: Option<&[Piece]>) -> Option<String> {
        let own = self.variables.get(name).cloned();
        if own.is_some() {
            self.file.helpers.insert(name.to_owned());
        }
        let Some(environment) = self.environment else {
            // Whether a default applies may depend on the environment, so both sides are kept.
            return Some(match (own, default) {
                (Some(value), None) => value,
                (None, None) => format!("${{{name}}}"),
                (own, Some(default)) => format!("${{{}:-{}}}", own.as_deref().unwrap_or(name), self.expand(default)?),
            });
        };
        let value = own.or_else(|| environment.get(name).cloned()).unwrap_or_default();
        if secret::is_secret(name, &value) {
            self.file.secrets.insert(value.clone());
        }
        match default {
            Some(default) if value.is_empty() => self.expand(default),
            _ => Some(value),
        }
    }
}

#[cfg(test)]
mod tests;
