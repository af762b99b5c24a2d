//! What the stand-in does with every request: faults, the token, renames and conditional requests.

use std::sync::{Arc, Mutex};

use axum::body::{Body, Bytes};
use axum::extract::{Query, State};
use axum::http::{HeaderMap, Method, Uri};
use axum::response::Response;
use jiff::Timestamp;

use super::answer::{Answer, Parameters, refusal};
use super::{Fault, Hub, REPOSITORY, Request, TOKEN};

pub async fn handle(
    State(hub): State<Arc<Mutex<Hub>>>,
    method: Method,
    uri: Uri,
    Query(query): Query<Parameters>,
    headers: HeaderMap,
    body: Bytes,
) -> Response {
    let mut hub = hub.lock().unwrap();
    let header = |name| headers.get(name).map_or("", |value| value.to_str().unwrap());
    let path = percent_encoding::percent_decode_str(uri.path()).decode_utf8_lossy();
    let parts = regex::Regex::new("^(?:/api/v3)?(?:/repos/([^/]+/[^/]+)|/repositories/7)?(.*)").unwrap();
    let parts = parts.captures(&path).unwrap();
    let (name, path) = (parts.get(1).map(|name| name.as_str()), &parts[2]);
    let line = format!("{method} {path}");

    let armed = |fault: &&mut Fault| fault.times > 0 && regex::Regex::new(fault.pattern).unwrap().is_match(&line);
    let fault = hub.faults.iter_mut().find(armed).map(|fault| {
        fault.times -= 1;
        fault.clone()
    });
    let mut answer = match name {
        _ if fault.as_ref().is_some_and(|fault| !fault.lands) => Answer::default(),
        _ if header("authorization") != format!("Bearer {TOKEN}") => refusal(401, "Bad credentials"),
        _ if uri.path() == graphql_path(&hub.url) => hub.graphql(&serde_json::from_slice(&body).unwrap()),
        _ if hub.url.ends_with("/api/v3") != uri.path().starts_with("/api/v3") => refusal(404, "Not Found"),
        _ if method != Method::GET && !header("if-none-match").is_empty() => refusal(400, "A conditional write"),
        Some(REPOSITORY) if hub.name != REPOSITORY => hub.redirect(&method, &format!("/repositories/7{path}")),
        Some(name) if name != hub.name => refusal(404, "Not Found"),
        _ => hub.route(
            &method,
            path,
            &query,
            &serde_json::from_slice(&body).unwrap_or_default(),
        ),
    };
    if let Some(fault) = fault {
        answer = Answer {
            headers: fault.headers,
            ..refusal(fault.status, fault.message)
        };
    }
    let mut text = answer
        .body
        .as_str()
        .map_or_else(|| answer.body.to_string(), str::to_owned);
    if method == Method::GET && answer.status == 200 {
        let etag = format!("W/\"{}\"", hank::model::text::digest(&text));
        if header("if-none-match") == etag {
            (answer, text) = (
                Answer {
                    status: 304,
                    ..Answer::default()
                },
                String::new(),
            );
        }
        answer.headers.push(("etag", etag));
    }
    let body = String::from_utf8_lossy(&body).into_owned();
    hub.requests.push(Request {
        line,
        body,
        status: answer.status,
        at: Timestamp::now(),
    });
    if answer.status == 0 {
        return Response::new(Body::from_stream(tokio_stream::once(Err::<Bytes, _>(
            "the connection broke",
        ))));
    }
    let response = answer
        .headers
        .iter()
        .fold(Response::builder(), |response, (name, value)| {
            response.header(*name, value)
        });
    response.status(answer.status).body(Body::from(text)).unwrap()
}

fn graphql_path(url: &str) -> &'static str {
    if url.ends_with("/api/v3") {
        "/api/graphql"
    } else {
        "/graphql"
    }
}
