//! One served project, and its snapshot: the `--status --json` object with the history beside it.

use std::path::PathBuf;
use std::sync::Arc;

use jiff::Timestamp;
use parking_lot::{Mutex, MutexGuard};
use serde_json::{Value, json};
use tokio::sync::watch;

use super::cost_logs::CostLogs;
use super::spend::SpendHistory;
use crate::follow::{View, Watched, warnings};
use crate::model::text::digest;
use crate::report::circuit::{CircuitStatus, Thresholds};
use crate::report::repos::{RepoStatus, Repos};
use crate::system::project::Project;

pub type Snapshot = Arc<Value>;

pub struct Served {
    /// Made from its path, so that it names the same project after a restart, whatever else is served.
    pub id: String,
    pub name: String,
    pub project: Project,
    inner: Mutex<Inner>,
    /// Holds only the newest, so a listener that stalls skips ahead and holds nobody up.
    latest: watch::Sender<Snapshot>,
}

struct Inner {
    watched: Watched,
    costs: CostLogs,
    reports: Reports,
    /// The view that listeners last had.
    sent: Option<View>,
}

/// Parts of the snapshot that take whole files to make, and so are made again only when the run has changed.
#[derive(Default)]
struct Reports {
    thresholds: Option<Thresholds>,
    repos: Vec<RepoStatus>,
    problem: Option<String>,
}

impl Reports {
    fn load(project: &Project) -> Self {
        let thresholds = CircuitStatus::load(project).ok().and_then(|circuit| circuit.thresholds);
        match project.repos_file().exists().then(|| Repos::load(project)) {
            None => Self {
                thresholds,
                ..Self::default()
            },
            Some(Ok(all)) => Self {
                thresholds,
                repos: all.repos,
                problem: None,
            },
            Some(Err(error)) => Self {
                thresholds,
                repos: Vec::new(),
                problem: Some(format!("{error:#}")),
            },
        }
    }
}

impl Served {
    pub fn new(name: String, project: Project) -> Self {
        let path = digest(project.root.as_os_str().as_encoded_bytes());
        let inner = Mutex::new(Inner {
            watched: Watched::new(project.clone()),
            costs: CostLogs::default(),
            reports: Reports::default(),
            sent: None,
        });
        Self {
            id: format!("{}-{}", project.name(), &path[..8]),
            name,
            project,
            inner,
            latest: watch::Sender::default(),
        }
    }

    pub fn listen(&self) -> watch::Receiver<Snapshot> {
        self.latest.subscribe()
    }

    pub fn has_listeners(&self) -> bool {
        self.latest.receiver_count() > 0
    }

    pub fn folders(&self) -> Vec<PathBuf> {
        self.lock().watched.folders()
    }

    /// Reads what is new, and tells the listeners if there was anything. Blocks.
    pub fn refresh(&self) {
        self.catch_up(&mut self.lock());
    }

    /// As it is at this moment. Blocks.
    pub fn snapshot(&self) -> Value {
        let mut inner = self.lock();
        // A hub's repositories can change with no sign in the hub.
        if !inner.reports.repos.is_empty() {
            inner.reports = Reports::load(&self.project);
            inner.sent = None;
        }
        let view = self.catch_up(&mut inner);
        self.describe(&view, &inner.costs.history, &inner.reports)
    }

    /// Gives `read` the project as it is at this moment. Blocks.
    pub fn with_watched<T>(&self, read: impl FnOnce(&Watched) -> T) -> T {
        let mut inner = self.lock();
        self.catch_up(&mut inner);
        read(&inner.watched)
    }

    fn catch_up(&self, inner: &mut Inner) -> View {
        let mut changed = inner.watched.refresh();
        if changed {
            inner.reports = Reports::load(&self.project);
            inner.costs.follow(&self.project);
        }
        let read = inner.costs.read();
        changed |= matches!(read, Ok(true));
        let mut view = inner.watched.view(Timestamp::now());
        view.damage.cost_log = inner.costs.damaged_lines();
        let unreadable = read.err().map(|error| format!("{error:#}"));
        view.problem = view.problem.or(unreadable).or(inner.reports.problem.clone());
        // The page keeps its own clocks, so the passing of time alone is no news.
        if let Some(sent) = &mut inner.sent {
            sent.status.duration_ms = view.status.duration_ms;
            if let (Some(before), Some(now)) = (&mut sent.at_work, &view.at_work) {
                before.duration_ms = now.duration_ms;
            }
        }
        if changed || inner.sent.as_ref() != Some(&view) {
            let snapshot = self.describe(&view, &inner.costs.history, &inner.reports);
            self.latest.send_replace(Arc::new(snapshot));
            inner.sent = Some(view.clone());
        }
        view
    }

    fn describe(&self, view: &View, spend: &SpendHistory, reports: &Reports) -> Value {
        let mut data = json!(view.status);
        data["id"] = json!(self.id);
        data["name"] = json!(self.name);
        data["why"] = json!(view.status.why());
        data["at_work"] = json!(view.at_work);
        data["thresholds"] = json!(reports.thresholds);
        data["pause_requested"] = json!(view.pause_requested);
        data["problem"] = json!(view.problem);
        data["totals"] = json!(spend.total);
        data["history"] = json!({
            "warnings": warnings::of(view, &spend.loop_costs(if view.status.estimated { "" } else { &view.status.run_id })),
            "jobs": view.jobs,
            "activity": view.activity,
            "events": view.recent.events,
            "timeline": view.recent.timeline,
            "circuit": view.recent.circuit,
            "plan": view.plan,
            "repos": reports.repos,
            "recent_spend": spend.recent(),
            "all_spend": spend.all(),
            "issues": spend.issues(),
        });
        data
    }

    fn lock(&self) -> MutexGuard<'_, Inner> {
        self.inner.lock()
    }
}

/// A snapshot less its history.
pub fn summary(snapshot: &Value) -> Value {
    let fields = snapshot
        .as_object()
        .into_iter()
        .flatten()
        .filter(|(name, _)| *name != "history");
    fields.map(|(name, value)| (name.clone(), value.clone())).collect()
}
