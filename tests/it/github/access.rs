//! Finding the repository and the token, and saying clearly when either is wrong.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};

use super::*;

#[test]
fn a_queue_that_cannot_be_read_is_an_error() {
    type Break = fn(&mut Scratch, &GitHub);
    let cases: [(Break, &str); 9] = [
        (
            |scratch, _| _ = scratch.set("GH_TOKEN", "wrong-secret"),
            "Bad credentials",
        ),
        (
            |scratch, _| _ = scratch.set("GH_TOKEN", "wrong-secret\nmore"),
            "character that no token has",
        ),
        (|scratch, _| _ = scratch.set("GH_TOKEN", ""), "no GitHub token"),
        (
            |scratch, _| _ = scratch.set("GITHUB_REPOSITORY", "octo/other"),
            "no repository octo/other",
        ),
        (
            |scratch, _| _ = scratch.set("GITHUB_REPOSITORY", "../user"),
            "owner/name",
        ),
        (
            |scratch, _| _ = scratch.set("GITHUB_REPOSITORY", ""),
            "which GitHub repository",
        ),
        (|_, github| github.hub().issues_disabled = true, "issues are disabled"),
        (|_, github| github.fail("GET /issues$", 500, usize::MAX), "answered 500"),
        (|_, github| github.fail("POST", 403, usize::MAX), "is allowed to do"),
    ];
    for (spoil, message) in cases {
        let (mut scratch, github) = project();
        fake_gh(&scratch, "exit 1");
        github.file("One", &["hank"]);
        spoil(&mut scratch, &github);
        run(&scratch, &[]).exits(1).says(message).never_says("wrong-secret");
        assert!(scratch.calls().is_empty());
    }
}

#[test]
fn an_ssh_remote_on_an_enterprise_host_uses_the_enterprise_token() {
    let (mut scratch, github) = (project().0, GitHub::start("/api/v3"));
    scratch
        .set("GITHUB_API_URL", format!("{}/", github.url))
        .set("GITHUB_REPOSITORY", "");
    scratch
        .set("GH_TOKEN", "for-github-com")
        .set("GH_ENTERPRISE_TOKEN", TOKEN);
    scratch.sh("git remote add origin git@git.example.com:octo/demo.git");
    github.file("One", &["hank"]);
    run(&scratch, &[]).exits(0);
    assert_eq!(github.closed(), [1]);
}

#[test]
fn the_login_of_gh_is_used_when_there_is_no_token() {
    let (mut scratch, github) = project();
    scratch.env.remove("GH_TOKEN");
    fake_gh(&scratch, &format!("test \"$1 $2\" = 'auth token' && echo {TOKEN}"));
    github.file("One", &["hank"]);
    run(&scratch, &[]).exits(0);
    assert_eq!(github.closed(), [1]);
}

#[test]
fn a_host_that_only_origin_names_is_sent_no_token() {
    let (mut scratch, _) = project();
    scratch
        .set("GITHUB_API_URL", "")
        .set("GITHUB_REPOSITORY", "")
        .set("GH_ENTERPRISE_TOKEN", TOKEN);
    fake_gh(&scratch, "echo \"$GH_ENTERPRISE_TOKEN\"");
    scratch.sh("git remote add origin https://elsewhere.invalid/octo/demo.git");
    run(&scratch, &[]).exits(1).says("does not know as a GitHub host");
}

#[test]
fn an_apps_expired_token_is_named_as_that() {
    let (mut scratch, _github) = project();
    scratch.set("GH_TOKEN", "ghs_expired-secret");
    run(&scratch, &[]).exits(1).says("expire after an hour");
}

#[test]
#[cfg(target_os = "linux")]
fn a_machine_without_root_certificates_is_told_what_to_install() {
    let (mut scratch, _github) = project();
    let empty = scratch.base.join("tmp");
    scratch
        .set("SSL_CERT_DIR", empty.display())
        .set("SSL_CERT_FILE", "/dev/null");
    run(&scratch, &[]).exits(1).says("ca-certificates");
}

#[test]
fn a_socks_proxy_carries_the_requests() {
    let (mut scratch, github) = project();
    let proxy = TcpListener::bind("127.0.0.1:0").unwrap();
    scratch.set("ALL_PROXY", format!("socks5h://{}", proxy.local_addr().unwrap()));
    // Only the proxy knows this name.
    scratch.set("GITHUB_API_URL", "http://github.invalid");
    let server = github.url.replace("http://", "");
    std::thread::spawn(move || {
        for client in proxy.incoming() {
            relay_as_socks5(client.unwrap(), TcpStream::connect(&server).unwrap());
        }
    });
    github.file("One", &["hank"]);
    run(&scratch, &[]).exits(0);
    assert_eq!(github.closed(), [1]);
}

fn relay_as_socks5(mut client: TcpStream, server: TcpStream) {
    let no_login = &[5, 0][..];
    let connected = &[5, 0, 0, 1, 0, 0, 0, 0, 0, 0][..];
    for answer in [no_login, connected] {
        assert_ne!(client.read(&mut [0; 512]).unwrap(), 0);
        client.write_all(answer).unwrap();
    }
    for (from, to) in [(&client, &server), (&server, &client)] {
        let mut from = from.try_clone().unwrap();
        let mut to = to.try_clone().unwrap();
        std::thread::spawn(move || std::io::copy(&mut from, &mut to));
    }
}

fn fake_gh(scratch: &Scratch, script: &str) {
    scratch.write("../gh.sh", format!("#!/bin/sh\n{script}\n"));
    // Copied by another process: a file that this one had open for writing might be too busy to run.
    scratch.sh("cp ../gh.sh ../bin/gh && chmod +x ../bin/gh");
}
