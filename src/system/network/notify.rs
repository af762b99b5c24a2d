//! Tells the user's command and webhook that a run has ended, needs a person or has begun a long wait.

use std::path::Path;
use std::time::Duration;

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use crate::config::Settings;
use crate::model::text::{clip, one_line, plain};
use crate::system::network::http;
use crate::system::process;

const COMMAND_LIMIT: Duration = Duration::from_secs(30);
const WEBHOOK_LIMIT: Duration = Duration::from_secs(10);
/// Discord refuses more than 2,000 UTF-16 units, and a character can take two.
const MOST_CHARACTERS: usize = 1000;

/// Notifies whichever of the two is set, and gives a warning for each that failed.
pub fn send(settings: &Settings, dir: &Path, status_json: &str, text: &str) -> Vec<String> {
    let webhook = settings.notify_webhook.as_deref();
    let mut warnings = Vec::new();
    let mut warn = |key: &str, error: anyhow::Error| {
        let mut reason = format!("{error:#}");
        // The command may hold the address too.
        if let Some(address) = webhook {
            reason = reason.replace(address, "(the webhook)");
        }
        warnings.push(format!("{key} failed: {}", one_line(&reason, 300)));
    };
    if let Some(address) = webhook
        && let Err(error) = post(address, text)
    {
        warn("NOTIFY_WEBHOOK", error);
    }
    let input = format!("{}\n", status_json.trim_end());
    if let Some(command) = &settings.notify_command
        && let Err(error) = process::shell_with_input(command, dir, input.as_bytes(), COMMAND_LIMIT)
    {
        warn("NOTIFY_COMMAND", error);
    }
    warnings
}

fn post(address: &str, text: &str) -> Result<()> {
    // Following a redirect would turn the POST into a GET, which delivers nothing.
    let settings = http::builder()
        .timeout(WEBHOOK_LIMIT)
        .redirect(reqwest::redirect::Policy::none());
    let client = http::build(settings)?;
    let sent = http::block_on(async { client.post(address).json(&body(text)).send().await });
    let status = sent.map_err(|error| anyhow::anyhow!(describe(error)))?.status();
    ensure!(status.is_success(), "the server answered {status}");
    Ok(())
}

/// In our own words, since the library's name the address or its host.
fn describe(error: reqwest::Error) -> String {
    let what = if error.is_builder() {
        "it is not an http or https address"
    } else if error.is_timeout() {
        "the server did not answer in time"
    } else if error.is_connect() {
        "cannot connect to the server"
    } else {
        "the connection broke"
    };
    match http::certificate_advice(&anyhow::Error::from(error).root_cause().to_string()) {
        Some(advice) => format!("the server's certificate is not trusted. {advice}"),
        None => what.to_owned(),
    }
}

/// Slack reads `text` and Discord reads `content`. The agent's words are in it, so neither may find a mention.
fn body(text: &str) -> Value {
    let text = clip(&plain(text).replace('@', "@\u{200b}"), MOST_CHARACTERS);
    json!({
        "text": text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;"),
        "content": text,
        "allowed_mentions": { "parse": [] },
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_message_mentions_nobody_and_fits_discord() {
        let message = body(&format!("<!channel> @everyone <@U1> {}", "🙂".repeat(5000)));
        let (slack, discord) = (message["text"].as_str().unwrap(), message["content"].as_str().unwrap());
        assert!(!slack.contains('<') && !slack.contains("@everyone") && !discord.contains("@everyone"));
        assert!(discord.encode_utf16().count() <= 2000);
    }

    #[test]
    fn a_failure_does_not_give_the_address_away() {
        let closed = std::net::TcpListener::bind("127.0.0.1:0")
            .unwrap()
            .local_addr()
            .unwrap();
        for address in [
            format!("http://{closed}/s3cret"),
            "s3cret".into(),
            "ftp://127.0.0.1/s3cret".into(),
        ] {
            let error = format!("{:?}", post(&address, "hello").unwrap_err());
            assert!(!error.contains("s3cret") && !error.contains("127.0.0.1"), "{error}");
        }
    }
}
