//! Turns each place where settings are written into entries of one form.

use std::collections::BTreeMap;
use std::fmt;

use anyhow::{Result, anyhow};
use toml::de::{DeTable, DeValue};

use super::hankrc::{Environment, Hankrc};
use super::hints::meant_key;
use super::keys::{self, Key};
use crate::model::text::one_line;

/// How many edits from a key an exported name may be, and still be taken for a slip.
const SLIP: usize = 2;

#[derive(Clone, Debug, PartialEq)]
pub enum Source {
    Default,
    Detected,
    UserConfig { file: String, line: usize },
    Hankrc { file: String, line: usize },
    Environment(&'static str),
    Flag(&'static str),
}

impl Source {
    /// The layer's name.
    pub fn layer(&self) -> &'static str {
        match self {
            Self::Default => "default",
            Self::Detected => "detected",
            Self::UserConfig { .. } => "config.toml",
            Self::Hankrc { .. } => ".hankrc",
            Self::Environment(_) => "environment",
            Self::Flag(_) => "flag",
        }
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::UserConfig { file, line } | Self::Hankrc { file, line } => write!(f, "{file}, line {line}"),
            Self::Environment(name) => write!(f, "environment variable {name}"),
            Self::Flag(flag) => write!(f, "flag {flag}"),
            Self::Default | Self::Detected => f.write_str(self.layer()),
        }
    }
}

/// One value given for one key, not yet checked.
pub struct Entry {
    pub key: &'static Key,
    pub text: String,
    pub source: Source,
}

/// Entries from the weakest to the strongest, and what was passed over on the way.
#[derive(Default)]
pub struct Entries {
    pub given: Vec<Entry>,
    pub unknown: Vec<(String, Source)>,
    pub warnings: Vec<String>,
}

impl Entries {
    pub fn add_user_config(&mut self, file: &str, text: &str) -> Result<()> {
        let breaks: Vec<_> = text.match_indices('\n').map(|(offset, _)| offset).collect();
        let at = |offset| Source::UserConfig {
            file: file.into(),
            line: breaks.partition_point(|&b| b < offset) + 1,
        };
        let table = DeTable::parse(text).map_err(|error| {
            let place = at(error.span().unwrap_or_default().start);
            anyhow!(
                "{place}: {}. Write TOML, such as max_loops = 20 or claude_model = \"opus\".",
                error.message()
            )
        })?;
        for (name, value) in table.get_ref() {
            let (source, name) = (at(name.span().start), name.get_ref());
            let Some(key) = keys::find(name) else {
                self.unknown.push((name.to_string(), source));
                continue;
            };
            let text = toml_text(value.get_ref())
                .ok_or_else(|| anyhow!("{source}: {name} has the wrong type. Give {}.", key.kind.describe()))?;
            self.given.push(Entry { key, text, source });
        }
        Ok(())
    }

    pub fn add_hankrc(&mut self, file: &str, hankrc: &Hankrc) {
        let mut last = BTreeMap::new();
        for assignment in &hankrc.assignments {
            let (name, source) = (
                &assignment.name,
                Source::Hankrc {
                    file: file.into(),
                    line: assignment.line,
                },
            );
            match keys::find(name) {
                Some(key) if key.personal => self.warnings.push(format!(
                    "{source}: {name} is ignored here, since it decides where your token goes. \
                     Set it in the environment or in ~/.config/hank/config.toml."
                )),
                Some(key) => drop(last.insert(
                    key.name,
                    Entry {
                        key,
                        text: assignment.value.clone(),
                        source,
                    },
                )),
                None if hankrc.helpers.contains(name) || hankrc.exports.contains_key(name) && !is_slip(name) => {}
                None => self.unknown.push((name.clone(), source)),
            }
        }
        self.given.extend(last.into_values());
    }

    pub fn add_environment(&mut self, environment: &Environment) {
        for key in keys::all() {
            // Coding agents set this one to tell their commands who runs them, as in AGENT=1.
            if key.name == "AGENT" && environment.get(key.name).is_some_and(|name| !names_an_agent(name)) {
                continue;
            }
            let set = key
                .names()
                .rev()
                .filter_map(|name| Some((name, environment.get(name)?.clone())));
            self.given.extend(set.map(|(name, text)| Entry {
                key,
                text,
                source: Source::Environment(name),
            }));
        }
    }

    pub fn add_flags(&mut self, flags: &[(&'static str, String)]) {
        for (flag, text) in flags {
            let key = keys::all()
                .find(|key| key.flag == Some(flag))
                .expect("each flag of a setting is in the table");
            self.given.push(Entry {
                key,
                text: text.clone(),
                source: Source::Flag(flag),
            });
        }
    }
}

pub fn unknown_key_warning(name: &str, source: &Source) -> String {
    if let Some((_, advice)) = keys::INERT.iter().find(|(inert, _)| inert.eq_ignore_ascii_case(name)) {
        return format!("{source}: {name} has no effect. {advice}");
    }
    let unknown = format!("{source}: unknown key {}.", one_line(name, 60));
    match (meant_key(name), source) {
        (Some(key), Source::UserConfig { .. }) => format!("{unknown} Did you mean {}?", key.to_lowercase()),
        (Some(key), _) => format!("{unknown} Did you mean {key}?"),
        (None, Source::UserConfig { .. }) => format!("{unknown} `hank --show-config` lists the keys."),
        (None, _) => format!("{unknown} `hank --show-config` lists the keys. If it is for the agent, `export` it."),
    }
}

/// A slip counts, so that it is reported.
fn names_an_agent(text: &str) -> bool {
    let text = text.trim().to_lowercase();
    let is_meant = |name: &&str| *name == text || name.len() > 4 && strsim::osa_distance(name, &text) <= SLIP;
    keys::AGENTS.iter().any(is_meant)
}

fn is_slip(name: &str) -> bool {
    let near = |known: &str| known.len().abs_diff(name.len()) <= SLIP && strsim::osa_distance(known, name) <= SLIP;
    keys::all()
        .flat_map(Key::names)
        .filter(|known| known.get(..2) == name.get(..2))
        .any(near)
}

fn toml_text(value: &DeValue) -> Option<String> {
    Some(match value {
        DeValue::String(text) => text.to_string(),
        DeValue::Integer(number) => i64::from_str_radix(number.as_str(), number.radix()).ok()?.to_string(),
        DeValue::Float(number) => number.as_str().to_owned(),
        DeValue::Boolean(on) => on.to_string(),
        DeValue::Array(items) => items
            .iter()
            .map(|item| item.get_ref().as_str())
            .collect::<Option<Vec<_>>>()?
            .join(","),
        DeValue::Datetime(_) | DeValue::Table(_) => return None,
    })
}
