//! Reads a GitHub repository's host and name from a git remote's address.

use std::sync::LazyLock;

use regex::Regex;

use super::text::pattern;

pub const PUBLIC_HOST: &str = "github.com";

static NAME: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^[A-Za-z0-9][A-Za-z0-9_.-]*/\.*[A-Za-z0-9_-][A-Za-z0-9_.-]*$"));
/// A URL, or scp's `user@host:path`.
static ADDRESS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^(?:(?i:https?|ssh|git|git\+ssh)://(?:[^/]*@)?([\w.-]+)(?::\d*)?/|(?:[^/:]*@)?([\w.-]+):/?)(.+?)(?:\.git)?/*$",
    )
});

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Remote {
    pub host: String,
    /// `owner/name`.
    pub repository: String,
}

pub fn is_repository_name(text: &str) -> bool {
    NAME.is_match(text)
}

impl Remote {
    pub fn parse(address: &str) -> Option<Self> {
        let parts = ADDRESS.captures(address.trim())?;
        let host = parts.get(1).or(parts.get(2))?.as_str().to_ascii_lowercase();
        // People with two accounts give the host an alias in their SSH settings, such as `github.com-work`.
        let is_alias = host.starts_with("github.com-") || (host.contains("github") && !host.contains('.'));
        let is_public = is_alias || matches!(host.as_str(), "ssh.github.com" | "www.github.com");
        let host = if is_public { PUBLIC_HOST.to_owned() } else { host };
        is_repository_name(&parts[3]).then(|| Self {
            host,
            repository: parts[3].to_owned(),
        })
    }
}

/// Where a host serves its API.
pub fn api_of(host: &str) -> String {
    if host == PUBLIC_HOST || host.ends_with(".ghe.com") {
        format!("https://api.{host}")
    } else {
        format!("https://{host}/api/v3")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_form_of_remote_gives_its_host_and_repository() {
        for (address, host) in [
            ("https://github.com/octo/my.demo", "github.com"),
            ("https://user:p@ss@GitHub.com/octo/my.demo.git/", "github.com"),
            ("git@github.com:octo/my.demo.git", "github.com"),
            ("ssh://git@ssh.github.com:443/octo/my.demo.git", "github.com"),
            ("git@github.com-work:octo/my.demo.git", "github.com"),
            ("work-github:octo/my.demo", "github.com"),
            ("https://github.com.example.org/octo/my.demo", "github.com.example.org"),
            ("org-1@git.example.com:/octo/my.demo.git\n", "git.example.com"),
        ] {
            let expected = Remote {
                host: host.into(),
                repository: "octo/my.demo".into(),
            };
            assert_eq!(Remote::parse(address), Some(expected), "{address}");
        }
    }

    #[test]
    fn paths_and_junk_are_no_repository() {
        for address in [
            "",
            "../origin.git",
            "/srv/octo/demo",
            "file:///octo/demo",
            "https://h/a/b/c",
            "h:octo/..",
            "h:a/b?c",
        ] {
            assert_eq!(Remote::parse(address), None, "{address}");
        }
    }

    #[test]
    fn each_kind_of_host_has_its_api_address() {
        assert_eq!(
            ["github.com", "acme.ghe.com", "git.example.com"].map(api_of),
            [
                "https://api.github.com",
                "https://api.acme.ghe.com",
                "https://git.example.com/api/v3"
            ]
        );
    }
}
