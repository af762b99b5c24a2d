//! Finds the repository, the API's address and the token, as `gh` would.

use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use reqwest::Url;

use crate::model::remote::{PUBLIC_HOST, Remote, api_of, is_repository_name};
use crate::model::text::one_line;
use crate::system::git::Git;
use crate::system::process::network_command;
use crate::system::process::stop::Stop;
use crate::system::secrets;

/// Where a token may be: github.com's two variables, then Enterprise Server's.
pub const TOKEN_VARIABLES: [&str; 4] = [
    "GH_TOKEN",
    "GITHUB_TOKEN",
    "GH_ENTERPRISE_TOKEN",
    "GITHUB_ENTERPRISE_TOKEN",
];

pub struct Access {
    pub api: Url,
    /// `owner/name`.
    pub repository: String,
    pub(super) token: String,
    /// Where the token came from, for error messages.
    pub(super) token_source: &'static str,
}

impl Access {
    /// Makes no request. `api_url` is the address that the user set, if any.
    pub fn find(git: &Git, api_url: Option<&str>) -> Result<Self> {
        let Remote { host, repository } = remote(git)?;
        let address = api_url.map_or_else(|| api_of(&host), |url| url.trim().trim_end_matches('/').to_owned());
        let api = Url::parse(&address)
            .ok()
            .filter(|url| matches!(url.scheme(), "http" | "https"));
        let api = api.context("GITHUB_API_URL is not a web address. Set it to one like https://HOST/api/v3.")?;
        let is_server = api.path().ends_with("/api/v3");
        let api_host = api.host_str().unwrap_or(&host);
        let login_host = if is_server {
            api_host
        } else {
            api_host.trim_start_matches("api.")
        };

        // An agent can rewrite `origin`, so a host that only `origin` names is sent no token but its own login.
        let vouched_for =
            api_url.is_some() || host == PUBLIC_HOST || variable("GH_HOST").is_some_and(|own| own == host);
        let mut names = TOKEN_VARIABLES;
        names.rotate_left(if is_server { 2 } else { 0 });
        let names = match api_url {
            Some(_) if login_host != PUBLIC_HOST => &names[..],
            _ if vouched_for => &names[..2],
            _ => &[],
        };
        let from_variable = names.iter().find_map(|&name| Some((variable(name)?, name)));
        let Some((token, token_source)) = from_variable.or_else(|| Some((stored_login(login_host)?, "`gh`'s login")))
        else {
            match names.first() {
                Some(name) => bail!("there is no GitHub token. Set {name}, or run `gh auth login`."),
                None => bail!(
                    "`origin` is on {host}, which hank does not know as a GitHub host. If it is one, set \
                     GITHUB_API_URL={address} and GH_ENTERPRISE_TOKEN, or run `gh auth login --hostname {host}`."
                ),
            }
        };
        secrets::register(&token);
        TOKEN_VARIABLES
            .iter()
            .filter_map(|name| variable(name))
            .for_each(|other| secrets::register(&other));
        ensure!(
            token.bytes().all(|byte| byte.is_ascii_graphic()),
            "the GitHub token in {token_source} has a space or another character that no token has. Set it again."
        );
        Ok(Self {
            api,
            repository,
            token,
            token_source,
        })
    }
}

/// The `origin` remote, as it is written or else as git rewrites it.
fn origin(git: &Git) -> Option<Remote> {
    let commands = [
        ["config", "--get", "remote.origin.url"],
        ["remote", "get-url", "origin"],
    ];
    commands
        .into_iter()
        .find_map(|command| Remote::parse(&git.run(command).ok()?))
}

fn remote(git: &Git) -> Result<Remote> {
    let Some(repository) = variable("GITHUB_REPOSITORY") else {
        return origin(git).context(
            "cannot tell which GitHub repository this is. Add it as the remote `origin`, or set \
             GITHUB_REPOSITORY=owner/name.",
        );
    };
    let shown = one_line(&repository, 80);
    ensure!(
        is_repository_name(&repository),
        "GITHUB_REPOSITORY is `{shown}`. Set it to owner/name."
    );
    let same_as_origin = || origin(git).filter(|origin| origin.repository.eq_ignore_ascii_case(&repository));
    let host = variable("GH_HOST").or_else(|| Some(same_as_origin()?.host));
    Ok(Remote {
        host: host.unwrap_or_else(|| PUBLIC_HOST.to_owned()),
        repository,
    })
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name)
        .ok()
        .map(|value| value.trim().to_owned())
        .filter(|value| !value.is_empty())
}

fn stored_login(host: &str) -> Option<String> {
    let mut command = Command::new("gh");
    command.args(["auth", "token", "--hostname", host]);
    // `gh` would hand a variable's token to any host.
    for name in TOKEN_VARIABLES {
        command.env_remove(name);
    }
    network_command::run(command, Duration::from_secs(20), &Stop::default())
        .ok()
        .filter(|token| !token.is_empty())
}
