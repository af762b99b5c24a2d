//! Lays flags over the environment, `.hankrc`, the user's config and the defaults, and checks every value.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::{Result, anyhow};

use super::hankrc::{self, Environment};
use super::keys::{self, Key};
use super::secret::{HIDDEN, is_secret};
use super::sources::{Entries, Entry, Source, unknown_key_warning};
use super::value::{Kind, Problem, Value};
use super::{Settings, rules};
use crate::model::text::{count, listing};

const WARNINGS_SHOWN: usize = 10;
/// Bash Hank's range for `--timeout`. It never checked the key, so projects may hold more there.
const TIMEOUT_FLAG_MINUTES: std::ops::RangeInclusive<f64> = 1.0..=120.0;

/// Everything that settings are read from. A file is its name as shown, and its text.
pub struct Inputs<'a> {
    pub root: &'a Path,
    pub working_dir: &'a Path,
    pub user_config: (&'a str, &'a str),
    pub hankrc: (&'a str, &'a str),
    pub environment: &'a Environment,
    /// Each flag as the table spells it, with its value.
    pub flags: &'a [(&'static str, String)],
}

#[derive(Clone, Debug, PartialEq)]
pub struct Resolved {
    pub value: Value,
    pub source: Source,
}

#[derive(Clone, Debug)]
pub struct Config {
    pub settings: Settings,
    pub warnings: Vec<String>,
    values: BTreeMap<&'static str, Resolved>,
    secrets: BTreeSet<String>,
}

/// A flag's value that is wrong usage.
#[derive(Debug)]
pub struct BadFlag(pub String);

impl std::fmt::Display for BadFlag {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for BadFlag {}

impl Config {
    pub fn resolve(inputs: &Inputs) -> Result<Self> {
        let (name, text) = inputs.hankrc;
        let file = hankrc::read(text, inputs.environment).map_err(|error| anyhow!("{name}, {error}"))?;
        let mut entries = Entries::default();
        entries.add_user_config(inputs.user_config.0, inputs.user_config.1)?;
        entries.add_hankrc(name, &file);
        entries.add_environment(inputs.environment);
        entries.add_flags(inputs.flags);

        let default = |key: &Key| match key.default {
            "" => Value::Unset,
            text => key.kind.parse(text).unwrap_or(Value::Unset),
        };
        let mut values: BTreeMap<_, _> = keys::all()
            .map(|key| {
                (
                    key.name,
                    Resolved {
                        value: default(key),
                        source: Source::Default,
                    },
                )
            })
            .collect();
        for entry in &entries.given {
            if let Some(value) = check(entry)? {
                values.insert(
                    entry.key.name,
                    Resolved {
                        value,
                        source: entry.source.clone(),
                    },
                );
            }
        }
        let exports = file
            .exports
            .into_iter()
            .filter(|(name, _)| !keys::find(name).is_some_and(|key| key.personal));
        let settings = Settings::new(&values, exports.collect(), inputs);
        Ok(Self {
            settings,
            warnings: warnings(entries, &values),
            values,
            secrets: file.secrets,
        })
    }

    /// The key of this name, which must be in the table.
    pub fn get(&self, name: &str) -> &Resolved {
        &self.values[name]
    }

    /// Fills in a key that nobody set, for showing. [`Self::settings`] still leaves it to detection.
    pub fn note_detected(&mut self, name: &'static str, value: Value) {
        if self.get(name).source == Source::Default && value != Value::Unset {
            self.values.insert(
                name,
                Resolved {
                    value,
                    source: Source::Detected,
                },
            );
        }
    }

    /// The key's value as JSON, without secrets.
    pub fn shown(&self, key: &Key) -> serde_json::Value {
        let Value::Text(text) = &self.get(key.name).value else {
            return key.kind.json(&self.get(key.name).value);
        };
        self.without_secrets(key.name, text).into()
    }

    /// A key's or an export's text, fit to be shown.
    pub fn without_secrets(&self, name: &str, text: &str) -> String {
        // Hiding a very short secret would garble the rest, and show what it was.
        let holds_one = self
            .secrets
            .iter()
            .any(|secret| secret.len() >= 4 && text.contains(secret));
        if holds_one || is_secret(name, text) {
            HIDDEN
        } else {
            text
        }
        .to_owned()
    }
}

/// `None` when the entry says nothing.
fn check(Entry { key, text, source }: &Entry) -> Result<Option<Value>> {
    if text.trim().is_empty() && !key.kind.can_be_cleared() && !matches!(source, Source::Flag(_)) {
        return Ok(None);
    }
    let out_of_range = text
        .trim()
        .parse()
        .is_ok_and(|minutes| !TIMEOUT_FLAG_MINUTES.contains(&minutes));
    let parsed = match source {
        Source::Flag("--timeout") if out_of_range => Err(Problem::Invalid(
            "Give minutes from 1 to 120, or a time such as 90s.".into(),
        )),
        _ => key.kind.parse(text),
    };
    let shown = if is_secret(key.name, text) { HIDDEN } else { text };
    parsed.map(Some).map_err(|problem| match (source, &problem) {
        (Source::Flag(flag), Problem::Invalid(_)) => BadFlag(problem.explain(flag, shown)).into(),
        (Source::Flag(flag), Problem::OverLimit(_)) => anyhow!(problem.explain(flag, shown)),
        (Source::Environment(name), _) => anyhow!("in the environment, {}", problem.explain(name, shown)),
        _ => anyhow!("{source}: {}", problem.explain(key.name, shown)),
    })
}

fn warnings(entries: Entries, values: &BTreeMap<&str, Resolved>) -> Vec<String> {
    let Entries {
        unknown, mut warnings, ..
    } = entries;
    warnings.truncate(WARNINGS_SHOWN);
    warnings.extend(
        unknown
            .iter()
            .take(WARNINGS_SHOWN)
            .map(|(name, source)| unknown_key_warning(name, source)),
    );
    if unknown.len() > WARNINGS_SHOWN {
        warnings.push(format!(
            "and {}.",
            count(unknown.len() - WARNINGS_SHOWN, "more unknown key")
        ));
    }
    for key in keys::all().filter(|key| key.kind == Kind::Rules) {
        let Resolved {
            value: Value::List(list),
            source,
        } = &values[key.name]
        else {
            continue;
        };
        let strange = listing(list.iter().filter(|rule| !rules::is_known(rule)), 5);
        if !strange.is_empty() {
            warnings.push(format!(
                "{source}: hank knows no tool called {strange}. A command is written Bash(NAME *)."
            ));
        }
    }
    warnings
}
