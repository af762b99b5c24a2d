//! The fields of a cost row, before anything is inferred from them.

use std::borrow::Cow;
use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use crate::model::cost::Purpose;

#[derive(Debug, Default, PartialEq, Deserialize)]
pub struct Row<'a> {
    pub timestamp: Timestamp,
    #[serde(rename = "loop")]
    pub loop_number: Option<u32>,
    #[serde(default, deserialize_with = "present")]
    pub cost_usd: Option<Option<f64>>,
    pub total_cost_usd: Option<f64>,
    pub duration_ms: Option<u64>,
    pub input_tokens: Option<u64>,
    pub output_tokens: Option<u64>,
    pub cache_creation_input_tokens: Option<u64>,
    pub cache_read_input_tokens: Option<u64>,
    #[serde(borrow)]
    pub session_id: Option<Text<'a>>,
    #[serde(default, deserialize_with = "text_or_number")]
    pub issue_number: Option<Text<'a>>,
    pub model: Option<Text<'a>>,
    pub run_id: Option<Text<'a>>,
    pub task: Option<Text<'a>>,
    #[serde(default)]
    pub purpose: Purpose,
    #[serde(default)]
    pub models: BTreeMap<String, f64>,
}

/// A string that is borrowed unless it has escapes.
#[derive(Debug, PartialEq, Deserialize)]
pub struct Text<'a>(#[serde(borrow)] pub Cow<'a, str>);

/// Tells `null` from a missing field.
fn present<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Option<f64>>, D::Error> {
    Option::deserialize(deserializer).map(Some)
}

fn text_or_number<'de, 'a, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Text<'a>>, D::Error> {
    Ok(match Value::deserialize(deserializer)? {
        Value::String(text) => Some(Text(text.into())),
        Value::Number(number) => Some(Text(number.to_string().into())),
        _ => None,
    })
}

impl<'a> Row<'a> {
    /// `None` for a damaged line.
    pub fn parse(line: &'a str) -> Option<Self> {
        Self::in_usual_layout(line).or_else(|| serde_json::from_str(line).ok())
    }

    /// Nearly every row is a build call with its fields in the order written and no escapes. Reading those without
    /// looking each key up is what keeps a report on a long log quick on a single core.
    fn in_usual_layout(line: &'a str) -> Option<Self> {
        let mut rest = Rest(line);
        let mut row = Self {
            timestamp: rest.text("{\"timestamp\":")?.0.parse().ok()?,
            loop_number: Some(rest.integer("\"loop\":")?.try_into().ok()?),
            cost_usd: Some(Some(rest.decimal("\"cost_usd\":")?)),
            total_cost_usd: Some(rest.decimal("\"total_cost_usd\":")?),
            duration_ms: Some(rest.integer("\"duration_ms\":")?),
            input_tokens: Some(
                rest.integer("\"num_turns\":")
                    .and_then(|_| rest.integer("\"input_tokens\":"))?,
            ),
            output_tokens: Some(rest.integer("\"output_tokens\":")?),
            cache_creation_input_tokens: Some(rest.integer("\"cache_creation_input_tokens\":")?),
            cache_read_input_tokens: Some(rest.integer("\"cache_read_input_tokens\":")?),
            session_id: Some(rest.text("\"session_id\":")?),
            issue_number: Some(rest.text("\"issue_number\":")?),
            model: Some(rest.text("\"model\":")?),
            ..Self::default()
        };
        // Bash Hank's rows end here.
        if rest.0 == "}" {
            return Some(row);
        }
        row.run_id = Some(rest.text("\"run_id\":")?);
        rest.text("\"call_id\":")?;
        row.task = Some(rest.text("\"task\":")?);
        (rest.text("\"purpose\":")?.0 == "build" && rest.0 == "}").then_some(row)
    }
}

/// What is left of a line. Each method takes a key and its value off the front.
struct Rest<'a>(&'a str);

impl<'a> Rest<'a> {
    #[inline(always)]
    fn value(&self, key: &str) -> Option<&'a str> {
        let member = if key.starts_with('{') {
            self.0
        } else {
            self.0.strip_prefix(',')?.trim_ascii_start()
        };
        Some(member.strip_prefix(key)?.trim_ascii_start())
    }

    #[inline(always)]
    fn text(&mut self, key: &str) -> Option<Text<'a>> {
        let value = self.value(key)?.strip_prefix('"')?;
        let (text, rest) = value.split_at(memchr::memchr2(b'"', b'\\', value.as_bytes())?);
        self.0 = rest.strip_prefix('"')?;
        Some(Text(text.into()))
    }

    #[inline(always)]
    fn digits(&mut self, key: &str) -> Option<&'a str> {
        let value = self.value(key)?;
        let (digits, rest) = value.split_at(value.bytes().position(|byte| !matches!(byte, b'0'..=b'9' | b'.'))?);
        self.0 = rest;
        Some(digits)
    }

    #[inline(always)]
    fn integer(&mut self, key: &str) -> Option<u64> {
        self.digits(key)?.parse().ok()
    }

    #[inline(always)]
    fn decimal(&mut self, key: &str) -> Option<f64> {
        self.digits(key)?.parse().ok()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::model::cost::CostRow;

    fn written(cost_usd: Option<f64>, task: &str, purpose: Purpose) -> String {
        let row = CostRow {
            cost_usd,
            total_cost_usd: cost_usd,
            task: task.to_owned(),
            purpose,
            ..CostRow::default()
        };
        serde_json::to_string(&row).unwrap()
    }

    #[test]
    fn ordinary_rows_of_hank_and_of_bash_hank_have_the_usual_layout() {
        let own = written(Some(0.25), "Add the cart", Purpose::Build);
        let old = own.split(",\"run_id\"").next().unwrap().to_owned() + "}";
        for line in [own, old] {
            assert_eq!(Row::in_usual_layout(&line), Some(serde_json::from_str(&line).unwrap()));
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn the_shortcut_agrees_with_serde_on_whole_and_torn_rows(
            cost in prop::option::of(prop_oneof![0.0..100.0, 0.0..1e-7]),
            task in r#"[a é"\\,}]{0,6}"#,
            purpose in prop::sample::select(vec![Purpose::Build, Purpose::Review]),
        ) {
            let line = written(cost, &task, purpose);
            for (end, _) in line.char_indices().chain([(line.len(), ' ')]) {
                prop_assert_eq!(Row::parse(&line[..end]), serde_json::from_str(&line[..end]).ok());
            }
        }
    }
}
