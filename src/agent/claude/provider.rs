//! How the project's own Claude settings reach the model. A review leaves those settings out, but must go to the same
//! provider on the same account.

use std::path::Path;

use serde_json::{Map, Value};

use crate::system::files::read_state;

/// The later one wins.
const FILES: [&str; 2] = [".claude/settings.json", ".claude/settings.local.json"];
const VARIABLE_STARTS: &str = "ANTHROPIC_ AWS_ CLAUDE_CODE_CLIENT_ CLAUDE_CODE_OAUTH_ CLAUDE_CODE_SKIP_ CLAUDE_CODE_USE_ \
    CLOUD_ML_ GOOGLE_ HTTP_PROXY HTTPS_PROXY NO_PROXY NODE_EXTRA_CA_CERTS VERTEX_";
const CREDENTIAL_HELPERS: [&str; 4] = [
    "apiKeyHelper",
    "awsAuthRefresh",
    "awsCredentialExport",
    "gcpAuthRefresh",
];

#[derive(Default)]
pub struct Provider {
    pub env: Vec<(String, String)>,
    pub settings: Map<String, Value>,
}

impl Provider {
    /// To be read before the run's first call, so that its builder has no say.
    pub fn of(root: &Path) -> Self {
        let mut provider = Self::default();
        for settings in FILES.iter().filter_map(|file| read_state::<Value>(&root.join(file))) {
            for (name, value) in settings["env"].as_object().into_iter().flatten() {
                if VARIABLE_STARTS.split(' ').any(|start| name.starts_with(start)) {
                    let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
                    provider.env.push((name.clone(), text));
                }
            }
            for name in CREDENTIAL_HELPERS {
                if settings[name].is_string() {
                    provider.settings.insert(name.to_owned(), settings[name].clone());
                }
            }
        }
        provider
    }
}
