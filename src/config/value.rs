//! The types of settings, and how text becomes a value of each.

use std::time::Duration;

use jiff::{Span, SpanRelativeTo};

use super::rules;
use crate::model::text::one_line;

/// Far enough off to mean never, and near enough to be added to any clock.
const LONGEST: Duration = Duration::from_secs(100 * 365 * 86_400);

/// What a bare number counts, in seconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Unit {
    Seconds = 1,
    Minutes = 60,
    Hours = 3600,
    Days = 86_400,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Switch,
    /// A whole number, from this one up.
    Count(u64),
    /// A whole number from 1 to a stated limit.
    Capped(u64),
    Percent,
    Factor,
    Dollars,
    /// A length of time above zero.
    Period(Unit),
    /// A length of time, perhaps zero.
    Wait(Unit),
    /// A length of time that names its unit.
    Time,
    Choice(&'static [&'static str]),
    Text,
    /// A line for the shell.
    Command,
    /// A program and its arguments, quoted as for the shell.
    Program,
    Address,
    Version,
    Rules,
    Words,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Unset,
    Switch(bool),
    Number(f64),
    Time(Duration),
    Text(String),
    List(Vec<String>),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Problem {
    /// Not a value of this kind. Holds how to mend it.
    Invalid(String),
    OverLimit(u64),
}

impl Kind {
    pub fn parse(self, text: &str) -> Result<Value, Problem> {
        let text = text.trim();
        let whole = |least: u64, most: u64| {
            text.parse::<u64>()
                .ok()
                .filter(|n| (least..=most).contains(n))
                .map(|n| Value::Number(n as f64))
        };
        let accept = |good: bool| good.then(|| Value::Text(text.to_owned()));
        let value = match self {
            Self::Switch => match text.to_ascii_lowercase().as_str() {
                "true" | "yes" | "on" | "1" => Some(Value::Switch(true)),
                "false" | "no" | "off" | "0" => Some(Value::Switch(false)),
                _ => None,
            },
            Self::Count(least) => whole(least, u32::MAX.into()),
            Self::Capped(limit) if number(text).is_some_and(|n| n > limit as f64) => {
                return Err(Problem::OverLimit(limit));
            }
            Self::Capped(limit) => whole(1, limit),
            Self::Percent => whole(0, 100),
            Self::Factor => number(text).filter(|&n| n >= 1.0).map(Value::Number),
            Self::Dollars => number(text.strip_prefix('$').unwrap_or(text)).map(Value::Number),
            Self::Period(unit) => time(text, Some(unit)).filter(|time| !time.is_zero()).map(Value::Time),
            Self::Wait(unit) => time(text, Some(unit)).map(Value::Time),
            Self::Time => time(text, None).map(Value::Time),
            Self::Choice(choices) => choices
                .iter()
                .find(|choice| choice.eq_ignore_ascii_case(text))
                .map(|&it| Value::Text(it.to_owned())),
            Self::Text => accept(!text.is_empty()),
            Self::Command => accept(true),
            Self::Program => {
                accept(shlex::split(text).is_some_and(|words| words.first().is_some_and(|w| !w.is_empty())))
            }
            Self::Address => accept(text.is_empty() || is_address(text)),
            Self::Version => accept(version(text).is_some()),
            Self::Rules if text.is_empty() => None,
            Self::Rules => Some(Value::List(rules::parse_list(text).map_err(Problem::Invalid)?)),
            Self::Words => Some(Value::List(
                text.replace(',', " ")
                    .split_whitespace()
                    .map(str::to_lowercase)
                    .collect(),
            )),
        };
        value.ok_or_else(|| Problem::Invalid(format!("Give {}.", self.describe())))
    }

    /// Whether an empty value turns the setting off. For the other kinds it is as if nothing had been said.
    pub fn can_be_cleared(self) -> bool {
        matches!(self, Self::Command | Self::Address)
    }

    pub fn describe(self) -> String {
        match self {
            Self::Switch => "true or false".into(),
            Self::Count(least) => format!("a whole number, {least} or more"),
            Self::Capped(limit) => format!("a whole number from 1 to {limit}"),
            Self::Percent => "a whole number from 0 to 100".into(),
            Self::Factor => "a number, 1 or more".into(),
            Self::Dollars => "dollars, such as 20 or 2.50".into(),
            Self::Period(unit) => format!("{unit} above 0, or a time such as 90s"),
            Self::Wait(unit) => format!("{unit}, or a time such as 90s"),
            Self::Time => "a time with its unit, such as 8h or 90m".into(),
            Self::Choice(choices) => format!("one of {}", choices.join(", ")),
            Self::Text => "some text".into(),
            Self::Command => "a shell command".into(),
            Self::Program => "a program and its arguments, with any quotes closed".into(),
            Self::Address => "an http:// or https:// address".into(),
            Self::Version => "a version such as 2.1.0".into(),
            Self::Rules => "rules such as Read,Bash(git *)".into(),
            Self::Words => "words separated by commas".into(),
        }
    }

    /// The value as `--show-config --json` gives it: a time is a number of the key's own unit.
    pub fn json(self, value: &Value) -> serde_json::Value {
        let figure = |n: f64| {
            if n.fract() == 0.0 && n < 1e15 {
                (n as u64).into()
            } else {
                n.into()
            }
        };
        match (value, self) {
            (Value::Unset, Self::Rules) => serde_json::json!([]),
            (Value::Unset, _) => serde_json::Value::Null,
            (Value::Switch(on), _) => (*on).into(),
            (Value::Number(n), _) => figure(*n),
            (Value::Time(time), Self::Period(unit) | Self::Wait(unit)) => figure(time.as_secs_f64() / unit.seconds()),
            (Value::Time(time), _) => format!("{:#}", jiff::SignedDuration::try_from(*time).unwrap_or_default()).into(),
            (Value::Text(text), _) => text.as_str().into(),
            (Value::List(items), _) => items.as_slice().into(),
        }
    }
}

impl Unit {
    fn seconds(self) -> f64 {
        f64::from(self as u32)
    }
}

impl Problem {
    /// A sentence about `text`, which was given for `name`.
    pub fn explain(&self, name: &str, text: &str) -> String {
        match self {
            Self::Invalid(fix) => format!("{name} cannot be \"{}\". {fix}", one_line(text, 60)),
            Self::OverLimit(limit) => {
                format!(
                    "{name} is {}, over the limit of {limit}. Give {limit} or fewer.",
                    one_line(text, 60)
                )
            }
        }
    }
}

/// The numbers of a version such as 2.1.358, which compare in order.
pub fn version(text: &str) -> Option<Vec<u64>> {
    text.split('.').map(|part| part.parse().ok()).collect()
}

fn number(text: &str) -> Option<f64> {
    text.parse::<f64>()
        .ok()
        .filter(|n| n.is_finite() && n.is_sign_positive())
}

fn time(text: &str, unit: Option<Unit>) -> Option<Duration> {
    let time = match (number(text), unit) {
        (Some(n), Some(unit)) => Duration::try_from_secs_f64(n * unit.seconds()).ok()?,
        (Some(n), None) => (n == 0.0).then_some(Duration::ZERO)?,
        (None, _) => {
            let span: Span = text.to_ascii_lowercase().parse().ok()?;
            span.to_duration(SpanRelativeTo::days_are_24_hours())
                .ok()?
                .try_into()
                .ok()?
        }
    };
    Some(time.min(LONGEST))
}

fn is_address(text: &str) -> bool {
    reqwest::Url::parse(text).is_ok_and(|url| matches!(url.scheme(), "http" | "https") && url.has_host())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_are_read_as_people_write_them() {
        let seconds = |n| Value::Time(Duration::from_secs(n));
        for (kind, text, value) in [
            (Kind::Switch, " Yes ", Value::Switch(true)),
            (Kind::Dollars, "$2.50", Value::Number(2.5)),
            (Kind::Period(Unit::Minutes), "1.5", seconds(90)),
            (Kind::Period(Unit::Minutes), "90s", seconds(90)),
            (Kind::Time, "1H 30m", seconds(5400)),
            (Kind::Time, "2d", seconds(172_800)),
            (Kind::Time, "1.5h", seconds(5400)),
            (Kind::Time, "0", seconds(0)),
            (Kind::Choice(&["wait"]), "WAIT", Value::Text("wait".into())),
        ] {
            assert_eq!(kind.parse(text), Ok(value), "{text}");
        }
    }

    #[test]
    fn doubtful_values_are_refused() {
        for (kind, texts) in [
            (Kind::Dollars, &["-1", "NaN", "inf", "1,50", ""][..]),
            (Kind::Count(1), &["0", "1.5", "ten", "99999999999"]),
            (Kind::Time, &["8", "-1h", "1h ago", "1 month", "soon"]),
            (Kind::Period(Unit::Minutes), &["0", "0s", "1e300"]),
            (Kind::Program, &["'claude", "''"]),
            (Kind::Address, &["example.com", "file:///x"]),
        ] {
            for text in texts {
                assert!(matches!(kind.parse(text), Err(Problem::Invalid(_))), "{text}");
            }
        }
        assert_eq!(
            Kind::Capped(64).parse("99999999999999999999999"),
            Err(Problem::OverLimit(64))
        );
    }
}
