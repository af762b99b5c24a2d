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
    secrets.fold(hide(text).into_owned(), |text, (_, secret)| text.replace(&secret, HIDDEN))
}
