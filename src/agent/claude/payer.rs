//! Who pays for Claude's calls.

use parking_lot::Mutex;

use super::transcript::Transcript;
use crate::model::state::Payer;
use crate::system::process::child_env::ChildEnv;

const METERED_VARIABLES: [&str; 5] = [
    "ANTHROPIC_API_KEY",
    "ANTHROPIC_AUTH_TOKEN",
    "CLAUDE_CODE_USE_BEDROCK",
    "CLAUDE_CODE_USE_VERTEX",
    "CLAUDE_CODE_USE_FOUNDRY",
];

/// A subscription lifts the default budget, so it takes the CLI's own report of one. That the CLI has no key says
/// nothing: a gateway or a cloud provider can be set in Claude's own settings.
pub struct PayerWatch {
    metered_by_environment: bool,
    reported: Mutex<Payer>,
}

impl PayerWatch {
    pub fn new(exports: &[(String, String)]) -> Self {
        let env = ChildEnv::with(exports);
        let is_set = |name| {
            env.get(name)
                .is_some_and(|value| !["", "0", "false"].contains(&value.as_str()))
        };
        Self {
            metered_by_environment: METERED_VARIABLES.into_iter().any(is_set),
            reported: Mutex::default(),
        }
    }

    pub fn known(&self) -> Payer {
        match *self.reported.lock() {
            Payer::Unknown if self.metered_by_environment => Payer::ApiKey,
            reported => reported,
        }
    }

    /// Once a key has paid for a call, the run's budget stays.
    pub fn learn(&self, transcript: &Transcript) -> Payer {
        if transcript.uses_api_key {
            *self.reported.lock() = Payer::ApiKey;
        } else if transcript.has_usage_limits && self.known() == Payer::Unknown {
            *self.reported.lock() = Payer::Subscription;
        }
        self.known()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_reported_usage_limits_make_a_subscription() {
        let no_key = r#"{"type":"system","subtype":"init","apiKeySource":"none"}"#;
        let key = r#"{"type":"system","subtype":"init","apiKeySource":"apiKeyHelper"}"#;
        let limits = r#"{"type":"rate_limit_event","rate_limit_info":{"status":"allowed"}}"#;
        let cases = [
            (false, vec![no_key], Payer::Unknown),
            (false, vec![no_key, limits], Payer::Subscription),
            (false, vec![key, limits], Payer::ApiKey),
            (true, vec![no_key, limits], Payer::ApiKey),
        ];
        for (metered_by_environment, lines, payer) in cases {
            let watch = PayerWatch {
                metered_by_environment,
                reported: Mutex::default(),
            };
            assert_eq!(
                watch.learn(&Transcript::of(lines.join("\n").as_bytes())),
                payer,
                "{lines:?}"
            );
        }
    }
}
