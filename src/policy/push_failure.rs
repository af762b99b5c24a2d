//! Tells from the output of `git push --porcelain` whether a push may succeed later, or was refused for good.

use std::sync::LazyLock;

use regex::Regex;

use crate::model::text::pattern;

/// git's line for a ref that was not updated: its summary and its reason.
static REF_STATUS: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^!\t\S+\t\[([a-z ]+)\](?: \((.*)\))?"));
/// Reasons that a server gives when it is in trouble itself.
static SERVER_TROUBLE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)^failure$|(cannot|failed to) lock|failed to update ref|internal server error|unpacker error|due to timeout|timed out",
    )
});
/// From git or Git LFS, when the connection breaks after it was made.
static BROKEN_CONNECTION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?m)^(error: RPC failed|fatal: the remote end hung up|(batch response|LFS): .*(dial tcp|timeout|EOF))")
});
static NO_ACCESS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"Permission to \S+ denied|Permission denied \(|Authentication failed|could not read Username|error: 40[13]",
    )
});
static SECRET_FOUND: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)push protection|secret"));
static RULE_FOR_CONTENT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)create or update workflow|large files|file (path|size|extension)"));
static RULE_FOR_ALL: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)force-push|non-fast-forward|verified signatures|creations being restricted"));

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PushFailure {
    /// The network or the server failed, or someone else pushed first.
    Temporary,
    /// git's credentials allow no push at all.
    NoAccess,
    Refused(RefusedBy),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RefusedBy {
    PrePushHook,
    SecretScanning,
    /// A rule about what the commits hold, such as a workflow file.
    RuleForContent,
    /// A rule that no issue's branch can meet.
    RuleForAll,
    OtherRule,
}

/// `output` is both streams. git exits with 1 when it got as far as the hook, and with 128 when it did not.
pub fn classify(exit_code: Option<i32>, output: &str) -> PushFailure {
    if let Some(status) = REF_STATUS.captures(output) {
        let reason = status.get(2).map_or("", |reason| reason.as_str());
        if &status[1] != "remote rejected" || SERVER_TROUBLE.is_match(reason) {
            return PushFailure::Temporary;
        }
        return PushFailure::Refused(rule(&servers_words(output)));
    }
    match exit_code {
        Some(1) if !BROKEN_CONNECTION.is_match(output) => PushFailure::Refused(RefusedBy::PrePushHook),
        Some(128) if NO_ACCESS.is_match(output) => PushFailure::NoAccess,
        _ => PushFailure::Temporary,
    }
}

/// What the server said, without git's own lines or anything from a hook on this machine.
pub fn servers_words(output: &str) -> String {
    let mut words: Vec<_> = output.lines().filter_map(|line| line.strip_prefix("remote:")).collect();
    let reason = REF_STATUS.captures(output).and_then(|status| status.get(2));
    words.extend(reason.map(|reason| reason.as_str()));
    let words: Vec<_> = words.into_iter().flat_map(str::split_whitespace).collect();
    words.join(" ")
}

fn rule(servers_words: &str) -> RefusedBy {
    if SECRET_FOUND.is_match(servers_words) {
        RefusedBy::SecretScanning
    } else if RULE_FOR_ALL.is_match(servers_words) {
        RefusedBy::RuleForAll
    } else if RULE_FOR_CONTENT.is_match(servers_words) {
        RefusedBy::RuleForContent
    } else {
        RefusedBy::OtherRule
    }
}

#[cfg(test)]
mod tests {
    use super::PushFailure::*;
    use super::RefusedBy::*;
    use super::*;

    fn rejected(said: &str, reason: &str) -> String {
        format!("my hook ran\nremote: {said}   \nTo origin\n!\tabc:refs/heads/b\t[remote rejected] ({reason})\nDone")
    }

    #[test]
    fn a_servers_refusal_is_told_from_its_trouble() {
        let violations = "push declined due to repository rule violations";
        for (said, reason, failure) in [
            (
                "",
                "refusing to allow a GitHub App to create or update workflow `timeout.yml`",
                Refused(RuleForContent),
            ),
            ("- GITHUB PUSH PROTECTION", violations, Refused(SecretScanning)),
            ("- Cannot force-push to this branch", violations, Refused(RuleForAll)),
            ("no", "pre-receive hook declined", Refused(OtherRule)),
            ("", "cannot lock ref 'refs/heads/b': is at 1 but expected 2", Temporary),
            ("fatal error in commit_refs", "failure", Temporary),
            ("", "Internal Server Error", Temporary),
        ] {
            assert_eq!(classify(Some(1), &rejected(said, reason)), failure, "{said} {reason}");
        }
    }

    #[test]
    fn a_hook_is_blamed_only_when_git_got_that_far_and_the_connection_held() {
        for (code, output, failure) in [
            (
                Some(1),
                "test: Authentication failed\nerror: failed to push some refs",
                Refused(PrePushHook),
            ),
            (Some(1), "error: RPC failed; HTTP 502", Temporary),
            (Some(1), "!\tabc:refs/heads/b\t[rejected] (stale info)", Temporary),
            (
                Some(128),
                "fatal: unable to access 'https://h/': Could not resolve host",
                Temporary,
            ),
            (
                Some(128),
                "remote: Permission to octo/demo.git denied to bot.",
                NoAccess,
            ),
            (None, "", Temporary),
        ] {
            assert_eq!(classify(code, output), failure, "{output}");
        }
    }

    #[test]
    fn the_servers_words_leave_out_the_hooks() {
        assert_eq!(servers_words(&rejected("no  pushes", "declined")), "no pushes declined");
    }
}
