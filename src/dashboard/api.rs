//! The routes under `/api/`. All but `projects` and `overview` take an optional `?project=`.

use std::sync::Arc;

use axum::extract::{FromRequestParts, Query, State};
use axum::http::StatusCode;
use axum::http::request::Parts;
use axum::response::IntoResponse;
use axum::routing::get;
use axum::{Json, Router};
use serde::Deserialize;
use serde_json::{Value, json};

use super::hub::Hub;
use super::served::{Served, summary};
use super::{past, processes, streams};

type Refusal = (StatusCode, String);
type Answer = Result<Json<Value>, Refusal>;

pub fn routes(hub: Arc<Hub>) -> Router {
    Router::new()
        .route("/api/projects", get(projects))
        .route("/api/overview", get(overview))
        .route("/api/data", get(data))
        .route("/api/events", get(events))
        .route(
            "/api/processes",
            get(|Chosen(served)| answer(move || Ok(json!(processes::of(&served))))),
        )
        .route(
            "/api/errors",
            get(|Chosen(served)| answer(move || past::errors(&served.project))),
        )
        .route(
            "/api/runs",
            get(|Chosen(served)| answer(move || past::runs(&served.project))),
        )
        .route("/api/run", get(run))
        .with_state(hub)
}

#[derive(Deserialize)]
struct Wanted {
    project: Option<String>,
    id: Option<String>,
}

/// The served project that a request names.
struct Chosen(Arc<Served>);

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

/// Files are read off the server's one thread, so that a long read holds up no stream.
async fn answer(read: impl FnOnce() -> anyhow::Result<Value> + Send + 'static) -> Answer {
    let outcome = tokio::task::spawn_blocking(read)
        .await
        .unwrap_or_else(|panic| Err(panic.into()));
    outcome
        .map(Json)
        .map_err(|error| (StatusCode::INTERNAL_SERVER_ERROR, format!("{error:#}")))
}

async fn projects(State(hub): State<Arc<Hub>>) -> Answer {
    let listed = |served: &Arc<Served>| {
        let mut entry = summary(&served.snapshot());
        entry["path"] = entry["project"].clone();
        entry
    };
    answer(move || Ok(hub.projects.iter().map(listed).collect())).await
}

async fn data(Chosen(served): Chosen) -> Answer {
    answer(move || {
        let mut data = served.snapshot();
        data["processes"] = json!(processes::of(&served));
        Ok(data)
    })
    .await
}

async fn run(Chosen(served): Chosen, Query(Wanted { id, .. }): Query<Wanted>) -> Answer {
    let found = answer(move || past::run(&served.project, id.as_deref())).await;
    found.map_err(|(_, why)| (StatusCode::NOT_FOUND, why))
}

async fn events(Chosen(served): Chosen) -> impl IntoResponse {
    streams::open(vec![served], streams::history)
}

async fn overview(State(hub): State<Arc<Hub>>) -> impl IntoResponse {
    streams::open(hub.projects.clone(), |_, snapshot| summary(snapshot))
}
