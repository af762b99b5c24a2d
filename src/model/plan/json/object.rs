//! A JSON object, with the place of each member in the file.

use std::collections::HashMap;
use std::ops::Range;

use serde_json::Value;
use serde_json::value::RawValue;

pub struct Object {
    pub value: Value,
    pub span: Range<usize>,
    /// Where a new member can go, if a comma follows it.
    pub first_member: usize,
    members: HashMap<String, Range<usize>>,
}

impl Object {
    /// `None` if the value at this place is no object.
    pub fn at(text: &str, span: Range<usize>) -> Option<Self> {
        let own = &text[span.clone()];
        let members: HashMap<String, &RawValue> = serde_json::from_str(own).ok()?;
        Some(Self {
            value: serde_json::from_str(own).ok()?,
            first_member: span.end - own[1..].trim_start().len(),
            members: members
                .into_iter()
                .map(|(name, raw)| (name, place(text, raw)))
                .collect(),
            span,
        })
    }

    pub fn has(&self, name: &str) -> bool {
        self.members.contains_key(name)
    }

    pub fn place_of(&self, name: &str) -> Option<Range<usize>> {
        self.members.get(name).cloned()
    }

    pub fn title(&self) -> Option<&str> {
        let texts = ["title", "name", "description"]
            .into_iter()
            .filter_map(|field| self.value[field].as_str());
        texts.map(str::trim).find(|text| !text.is_empty())
    }

    /// The objects in the list under this name.
    pub fn objects_in(&self, text: &str, name: &str) -> Vec<Self> {
        let places = self
            .place_of(name)
            .and_then(|list| elements(text, list))
            .unwrap_or_default();
        places.into_iter().filter_map(|span| Self::at(text, span)).collect()
    }
}

/// The places of a list's elements. `None` if the value at this place is no list.
pub fn elements(text: &str, list: Range<usize>) -> Option<Vec<Range<usize>>> {
    let elements: Vec<&RawValue> = serde_json::from_str(&text[list]).ok()?;
    Some(elements.into_iter().map(|raw| place(text, raw)).collect())
}

/// A borrowed raw value is a slice of the text that it was read from.
pub fn place(text: &str, raw: &RawValue) -> Range<usize> {
    let start = raw.get().as_ptr().addr() - text.as_ptr().addr();
    start..start + raw.get().len()
}
