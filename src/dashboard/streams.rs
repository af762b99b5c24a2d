//! Server-Sent Events. Each listener has its own task and no queue, so one that stalls costs the others nothing.

use std::convert::Infallible;
use std::sync::Arc;

use axum::response::IntoResponse;
use axum::response::sse::{Event, KeepAlive, Sse};
use serde_json::Value;
use tokio::sync::mpsc::{self, Sender};
use tokio_stream::wrappers::ReceiverStream;

use super::changes;
use super::served::{Served, Snapshot};

/// Makes a message from the snapshot that the listener last had, if any, and the newest.
type Message = fn(Option<&Value>, &Value) -> Value;

/// The whole snapshot at first, and then only its changes.
pub fn history(sent: Option<&Value>, newest: &Value) -> Value {
    sent.map_or_else(|| newest.clone(), |sent| changes::between(sent, newest))
}

/// A message for each of these projects now, and another whenever it changes.
pub fn open(projects: Vec<Arc<Served>>, message: Message) -> impl IntoResponse {
    let (sender, events) = mpsc::channel(1);
    for served in projects {
        tokio::spawn(feed(served, message, sender.clone()));
    }
    Sse::new(ReceiverStream::new(events)).keep_alive(KeepAlive::default())
}

/// Ends when the listener has gone.
async fn feed(served: Arc<Served>, message: Message, sender: Sender<Result<Event, Infallible>>) -> Option<()> {
    let mut snapshots = served.listen();
    tokio::task::spawn_blocking(move || served.refresh()).await.ok()?;
    let mut sent: Option<Snapshot> = None;
    loop {
        let place = sender.reserve().await.ok()?;
        let newest = snapshots.borrow_and_update().clone();
        place.send(Ok(Event::default().data(message(sent.as_deref(), &newest).to_string())));
        sent = Some(newest);
        tokio::select! {
            changed = snapshots.changed() => changed.ok()?,
            () = sender.closed() => return None,
        }
    }
}
