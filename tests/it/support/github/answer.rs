//! What the stand-in's routes give back.

use std::collections::BTreeMap;

use serde_json::{Value, json};

pub type Parameters = BTreeMap<String, String>;

#[derive(Default)]
pub struct Answer {
    pub status: u16,
    pub body: Value,
    pub headers: Vec<(&'static str, String)>,
}

pub fn ok(body: Value) -> Answer {
    Answer {
        status: 200,
        body,
        ..Answer::default()
    }
}

pub fn refusal(status: u16, message: &str) -> Answer {
    Answer {
        status,
        body: json!({ "message": message }),
        ..Answer::default()
    }
}
