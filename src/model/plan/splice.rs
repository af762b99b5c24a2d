//! A replacement of some bytes of a file. Edits are made of these, so that no other byte can change.

use std::ops::Range;

#[derive(Clone, Debug, PartialEq)]
pub struct Splice {
    pub range: Range<usize>,
    pub text: String,
}

impl Splice {
    pub fn replace(range: Range<usize>, text: impl Into<String>) -> Self {
        let text = text.into();
        Self { range, text }
    }

    pub fn insert(at: usize, text: impl Into<String>) -> Self {
        Self::replace(at..at, text)
    }
}

/// Splices at one place are made in the order given.
pub fn apply(bytes: &[u8], mut splices: Vec<Splice>) -> Vec<u8> {
    splices.sort_by_key(|splice| splice.range.start);
    let mut result = Vec::with_capacity(bytes.len());
    let mut copied = 0;
    for splice in splices {
        result.extend(bytes.get(copied..splice.range.start).unwrap_or_default());
        result.extend(splice.text.as_bytes());
        copied = copied.max(splice.range.end);
    }
    result.extend(&bytes[copied..]);
    result
}

pub fn apply_to_text(text: &str, splices: Vec<Splice>) -> String {
    String::from_utf8_lossy(&apply(text.as_bytes(), splices)).into_owned()
}
