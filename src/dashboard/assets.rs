//! The page's files, built into the binary. No request ever names a file on disk.

use axum::http::{StatusCode, Uri, header};
use axum::response::{IntoResponse, Response};

macro_rules! embed {
    ($($path:literal),* $(,)?) => {
        &[$(($path, include_str!(concat!("../../assets/", $path)))),*]
    };
}

const FILES: &[(&str, &str)] = embed![
    "index.html",
    "icon.svg",
    "css/base.css",
    "css/panels.css",
    "css/views.css",
    "js/actions.js",
    "js/api.js",
    "js/browse.js",
    "js/chart.js",
    "js/dom.js",
    "js/format.js",
    "js/main.js",
    "js/panels/breaker.js",
    "js/panels/controls.js",
    "js/panels/diff.js",
    "js/panels/headline.js",
    "js/panels/plan.js",
    "js/panels/processes.js",
    "js/panels/replay.js",
    "js/panels/repos.js",
    "js/panels/spend.js",
    "js/panels/task.js",
    "js/panels/tiles.js",
    "js/panels/timeline.js",
    "js/panels/work.js",
    "js/parts.js",
    "js/server.js",
    "js/theme.js",
    "js/views/errors.js",
    "js/views/live.js",
    "js/views/overview.js",
    "js/views/runs.js",
    "js/views/tasks.js",
    "vendor/uplot/LICENSE",
    "vendor/uplot/uPlot.iife.min.js",
    "vendor/uplot/uPlot.min.css",
];

pub async fn serve(uri: Uri) -> Response {
    let wanted = if uri.path() == "/" {
        "index.html"
    } else {
        uri.path().trim_start_matches('/')
    };
    let Some((path, content)) = FILES.iter().find(|(path, _)| *path == wanted) else {
        return (StatusCode::NOT_FOUND, "There is no such page.").into_response();
    };
    let kind = match path.rsplit('.').next() {
        Some("html") => "text/html; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        Some("js") => "text/javascript; charset=utf-8",
        Some("svg") => "image/svg+xml",
        _ => "text/plain; charset=utf-8",
    };
    let preload = (*path == "index.html").then(|| [(header::LINK, modules())]);
    (preload, [(header::CONTENT_TYPE, kind)], *content).into_response()
}

/// Names every module at once. The browser would otherwise find them one level of imports at a time.
fn modules() -> String {
    let scripts = FILES.iter().filter(|(path, _)| path.starts_with("js/"));
    scripts
        .map(|(path, _)| format!("</{path}>; rel=modulepreload"))
        .collect::<Vec<_>>()
        .join(", ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_asset_but_the_type_declarations_is_built_in() {
        let root = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("assets");
        for entry in walkdir::WalkDir::new(&root)
            .into_iter()
            .flatten()
            .filter(|entry| entry.file_type().is_file())
        {
            let name = entry.path().strip_prefix(&root).unwrap().to_str().unwrap();
            let needed = name != "js/types.js" && !entry.file_name().as_encoded_bytes().starts_with(b".");
            assert_eq!(FILES.iter().any(|(path, _)| *path == name), needed, "{name}");
        }
    }
}
