//! What every route does with a request: finds its project, and works out the answer off the server's one thread.

use std::sync::Arc;

use axum::Json;
use axum::extract::{FromRequestParts, Query};
use axum::http::StatusCode;
use axum::http::request::Parts;
use serde::Deserialize;
use serde_json::Value;

use super::hub::Hub;
use super::served::Served;

pub type Refusal = (StatusCode, String);
pub type Answer = Result<Json<Value>, Refusal>;

#[derive(Deserialize)]
struct Wanted {
    project: Option<String>,
}

/// The served project that a request names.
pub struct Chosen(pub Arc<Served>);

impl FromRequestParts<Arc<Hub>> for Chosen {
    type Rejection = Refusal;

    async fn from_request_parts(request: &mut Parts, hub: &Arc<Hub>) -> Result<Self, Refusal> {
        let wanted = Query::<Wanted>::try_from_uri(&request.uri).map_err(|bad| (bad.status(), bad.body_text()))?;
        let found = hub
            .find(wanted.project.as_deref().filter(|name| !name.is_empty()))
            .cloned()
            .map(Self);
        found.ok_or((
            StatusCode::NOT_FOUND,
            "This dashboard has no such project. /api/projects lists them.".into(),
        ))
    }
}

/// A long read must hold up no stream.
pub async fn answer(read: impl FnOnce() -> anyhow::Result<Value> + Send + 'static) -> Answer {
    answer_or(StatusCode::INTERNAL_SERVER_ERROR, read).await
}

/// An error is answered with this status.
pub async fn answer_or(failure: StatusCode, work: impl FnOnce() -> anyhow::Result<Value> + Send + 'static) -> Answer {
    match tokio::task::spawn_blocking(work).await {
        Ok(outcome) => outcome.map(Json).map_err(|error| (failure, format!("{error:#}"))),
        Err(panic) => Err((StatusCode::INTERNAL_SERVER_ERROR, panic.to_string())),
    }
}
