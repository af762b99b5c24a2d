//! The routes under `/api/`. All but `server`, `projects` and `overview` take an optional `?project=`.

use std::sync::Arc;

use axum::extract::{Query, State};
use axum::http::{HeaderMap, StatusCode};
use axum::middleware::from_fn_with_state;
use axum::response::IntoResponse;
use axum::routing::{get, post};
use axum::{Json, Router};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde_json::{Value, json};

use super::access::{self, Access};
use super::hub::Hub;
use super::past::{self, ListQuery, RunQuery};
use super::request::{Answer, Chosen, answer, answer_or};
use super::served::{Served, summary};
use super::tasks::{self, DiffQuery, TasksQuery};
use super::{act, processes, streams};

pub fn routes(hub: Arc<Hub>, access: Arc<Access>) -> Router {
    let private = Router::new()
        .route("/api/diff", get(diff))
        .route("/api/actions/{name}", post(act::perform))
        .route_layer(from_fn_with_state(access.clone(), access::require_secret));
    let ticket = post(access::redeem_ticket).with_state(access.clone());
    Router::new()
        .route("/api/secret", ticket)
        .route(
            "/api/server",
            get(async move |State(hub), headers| server(hub, &access, &headers)),
        )
        .route("/api/projects", get(projects))
        .route("/api/overview", get(overview))
        .route("/api/data", get(data))
        .route("/api/events", get(events))
        .route("/api/processes", get(processes))
        .route("/api/errors", get(errors))
        .route("/api/runs", get(runs))
        .route("/api/run", get(run))
        .route("/api/replay", get(replay))
        .route("/api/tasks", get(tasks))
        .merge(private)
        .with_state(hub)
}

/// Cheap, since the page asks for it every few seconds to learn whether the server is still there.
fn server(hub: Arc<Hub>, access: &Access, headers: &HeaderMap) -> Json<Value> {
    let zone = TimeZone::system();
    let offset = Timestamp::now()
        .to_zoned_datetime(zone.clone())
        .strftime("%:z")
        .to_string();
    let listed = |served: &Arc<Served>| json!({ "id": served.id, "name": served.name, "path": served.project.root.to_string_lossy() });
    Json(json!({
        "projects": hub.projects.iter().map(listed).collect::<Value>(),
        "time_zone": zone.iana_name(),
        "utc_offset": offset,
        "has_secret": access.allows(headers),
    }))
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

async fn events(Chosen(served): Chosen) -> impl IntoResponse {
    streams::open(vec![served], streams::history)
}

async fn overview(State(hub): State<Arc<Hub>>) -> impl IntoResponse {
    streams::open(hub.projects.clone(), |_, snapshot| {
        let mut message = summary(snapshot);
        message["warnings"] = snapshot["history"]["warnings"].clone();
        message["jobs"] = snapshot["history"]["jobs"].clone();
        message
    })
}

async fn processes(Chosen(served): Chosen) -> Answer {
    answer(move || Ok(json!(processes::of(&served)))).await
}

async fn errors(Chosen(served): Chosen, Query(query): Query<ListQuery>) -> Answer {
    answer(move || past::errors(&served.project, &query)).await
}

async fn runs(Chosen(served): Chosen, Query(query): Query<ListQuery>) -> Answer {
    answer(move || past::runs(&served.project, &query)).await
}

async fn run(Chosen(served): Chosen, Query(query): Query<RunQuery>) -> Answer {
    answer_or(StatusCode::NOT_FOUND, move || past::run(&served.project, &query)).await
}

async fn replay(Chosen(served): Chosen, Query(query): Query<RunQuery>) -> Answer {
    answer_or(StatusCode::NOT_FOUND, move || past::replay(&served.project, &query)).await
}

async fn tasks(Chosen(served): Chosen, Query(query): Query<TasksQuery>) -> Answer {
    answer(move || tasks::page(&served.project, &query)).await
}

async fn diff(Chosen(served): Chosen, Query(query): Query<DiffQuery>) -> Answer {
    answer_or(StatusCode::NOT_FOUND, move || tasks::diff(&served.project, &query)).await
}
