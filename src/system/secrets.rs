//! Keeps the tokens that hank knows out of everything that it logs or posts.

use std::borrow::Cow;
use std::sync::{PoisonError, RwLock};

use crate::config::secret::{HIDDEN, is_secret};

/// Anything shorter is no real secret, and hiding it would garble ordinary text.
const SHORTEST: usize = 8;

static SECRETS: RwLock<Vec<String>> = RwLock::new(Vec::new());

pub fn register(secret: &str) {
    let mut secrets = SECRETS.write().unwrap_or_else(PoisonError::into_inner);
    if secret.len() >= SHORTEST && !secrets.iter().any(|known| known == secret) {
        secrets.push(secret.to_owned());
    }
}

pub fn hide(text: &str) -> Cow<'_, str> {
    let secrets = SECRETS.read().unwrap_or_else(PoisonError::into_inner);
    let found = secrets.iter().filter(|secret| text.contains(*secret));
    found.fold(Cow::Borrowed(text), |text, secret| text.replace(secret, HIDDEN).into())
}

/// For text that others will read: also hides whatever in the environment looks like a secret.
pub fn hide_with_environment(text: &str) -> String {
    let variables =
        std::env::vars_os().filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)));
    let secrets = variables.filter(|(name, value)| value.len() >= SHORTEST && is_secret(name, value));
    secrets.fold(hide(text).into_owned(), |text, (_, secret)| {
        text.replace(&secret, HIDDEN)
    })
}

/// Hides secrets in a stream, even where two reads divide one.
#[derive(Default)]
pub struct Redactor {
    /// The end of the last read, if a secret begins that way.
    held: Vec<u8>,
}

impl Redactor {
    pub fn pass<'a>(&mut self, bytes: &'a [u8]) -> Cow<'a, [u8]> {
        let secrets = SECRETS.read().unwrap_or_else(PoisonError::into_inner);
        if secrets.is_empty() {
            return Cow::Borrowed(bytes);
        }
        let mut passed = [&self.held, bytes].concat();
        for secret in secrets.iter().map(String::as_bytes) {
            let mut parts = Vec::new();
            let mut rest = &passed[..];
            while let Some(at) = memchr::memmem::find(rest, secret) {
                parts.extend([&rest[..at], HIDDEN.as_bytes()]);
                rest = &rest[at + secret.len()..];
            }
            parts.push(rest);
            passed = parts.concat();
        }
        let starts = secrets
            .iter()
            .flat_map(|secret| (1..secret.len()).map(|length| &secret.as_bytes()[..length]));
        let unsure = starts
            .filter(|start| passed.ends_with(start))
            .map(<[u8]>::len)
            .max()
            .unwrap_or(0);
        self.held = passed.split_off(passed.len() - unsure);
        Cow::Owned(passed)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_is_hidden_wherever_the_stream_is_cut() {
        register("zzyzx-secret");
        let stream = b"zzyzx zzzyzx-secretzzyzx-secret zzyzx-secre\n";
        for size in 1..=stream.len() {
            let mut redactor = Redactor::default();
            let passed: Vec<_> = stream
                .chunks(size)
                .flat_map(|chunk| redactor.pass(chunk).into_owned())
                .collect();
            assert_eq!(
                String::from_utf8(passed).unwrap(),
                "zzyzx z(hidden)(hidden) zzyzx-secre\n"
            );
        }
    }
}
