//! Keeps other sites out: every request is checked for its `Host`, and every answer carries a strict policy.

use axum::extract::Request;
use axum::http::uri::Authority;
use axum::http::{HeaderValue, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

const HEADERS: [(&str, &str); 5] = [
    (
        "content-security-policy",
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
         base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'",
    ),
    ("cross-origin-resource-policy", "same-origin"),
    ("x-content-type-options", "nosniff"),
    ("referrer-policy", "no-referrer"),
    ("cache-control", "no-store"),
];

pub async fn check(request: Request, next: Next) -> Response {
    let host = request.headers().get(header::HOST).and_then(|host| host.to_str().ok());
    let mut response = if host.is_some_and(names_this_machine) {
        next.run(request).await
    } else {
        (
            StatusCode::FORBIDDEN,
            "The dashboard answers only to localhost and 127.0.0.1.",
        )
            .into_response()
    };
    for (name, value) in HEADERS {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}

/// A site that points its own name at 127.0.0.1 still sends that name. Any port will do, for the sake of `ssh -L`.
fn names_this_machine(host: &str) -> bool {
    let local = |name: &str| {
        ["localhost", "127.0.0.1", "[::1]"]
            .iter()
            .any(|local| name.eq_ignore_ascii_case(local))
    };
    let port_only =
        |rest: &str| rest.is_empty() || rest.strip_prefix(':').is_some_and(|port| port.parse::<u16>().is_ok());
    let Ok(authority) = host.parse::<Authority>() else {
        return false;
    };
    local(authority.host()) && host.strip_prefix(authority.host()).is_some_and(port_only)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_loopback_names_pass() {
        for host in ["localhost", "LocalHost:3274", "127.0.0.1:8000", "[::1]:3274"] {
            assert!(names_this_machine(host), "{host}");
        }
        for host in [
            "",
            "a.example",
            "localhost.a.example",
            "127.0.0.1.a.example:1",
            "a@localhost",
            "localhost:1.a",
        ] {
            assert!(!names_this_machine(host), "{host}");
        }
    }
}
