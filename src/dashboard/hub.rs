//! The projects being served, and the thread that keeps their snapshots fresh while anyone is listening.

use std::sync::{Arc, mpsc};
use std::time::Duration;

use super::served::Served;
use crate::follow::{TICK, Waker};
use crate::system::project::Project;

/// The least time between updates, so that a flood of changes is sent in batches.
const BATCH: Duration = Duration::from_millis(20);

pub struct Hub {
    pub projects: Vec<Arc<Served>>,
}

impl Hub {
    pub fn start(projects: Vec<Project>) -> Arc<Self> {
        let mut served: Vec<Arc<Served>> = Vec::new();
        for project in projects {
            if served.iter().all(|other| other.project != project) {
                let name = unique_name(&project.name(), |name| served.iter().any(|other| other.name == name));
                served.push(Arc::new(Served::new(name, project)));
            }
        }
        let hub = Arc::new(Self { projects: served });
        let weak = Arc::downgrade(&hub);
        std::thread::spawn(move || {
            let (sender, wakes) = mpsc::sync_channel(1);
            let mut waker = Waker::new(move || _ = sender.try_send(()));
            // Long cost logs are read while the browser is still starting.
            for served in weak.upgrade().iter().flat_map(|hub| &hub.projects) {
                served.refresh();
            }
            while let Some(hub) = weak.upgrade() {
                hub.keep_fresh(&mut waker);
                std::thread::sleep(BATCH);
                if wakes.recv_timeout(TICK) == Err(mpsc::RecvTimeoutError::Disconnected) {
                    std::thread::sleep(TICK);
                }
            }
        });
        hub
    }

    fn keep_fresh(&self, waker: &mut Waker) {
        let refresh = || {
            for served in self.projects.iter().filter(|served| served.has_listeners()) {
                served.refresh();
            }
        };
        refresh();
        if waker.watch(self.projects.iter().flat_map(|served| served.folders()).collect()) {
            refresh();
        }
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.projects.iter().map(|served| served.name.as_str())
    }

    /// By id, by name or by its whole path; the first if `None`. What is asked for is only compared, never opened.
    pub fn find(&self, wanted: Option<&str>) -> Option<&Arc<Served>> {
        let is = |served: &Served, wanted: &str| {
            served.id == wanted || served.name == wanted || served.project.root.as_os_str() == wanted
        };
        self.projects
            .iter()
            .find(|served| wanted.is_none_or(|wanted| is(served, wanted)))
    }
}

/// `app`, then `app-2` and so on.
fn unique_name(folder: &str, taken: impl Fn(&str) -> bool) -> String {
    let numbered = (2..).map(|number: usize| format!("{folder}-{number}"));
    std::iter::once(folder.to_owned())
        .chain(numbered)
        .find(|name| !taken(name))
        .unwrap_or_default()
}
