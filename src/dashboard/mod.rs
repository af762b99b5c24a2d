//! The web dashboard: a server for this machine alone. The page itself is in `assets/`.

mod access;
mod act;
mod api;
mod assets;
mod changes;
mod cost_logs;
mod document;
mod guard;
mod hub;
mod past;
mod processes;
mod request;
mod served;
mod spend;
mod streams;
mod tasks;

use std::io::ErrorKind;
use std::net::{Ipv4Addr, TcpListener};
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use axum::serve::ListenerExt;
use tokio::signal::unix::{SignalKind, signal};

use self::access::Access;
use self::hub::Hub;
use crate::model::text::listing;
use crate::system::console;
use crate::system::project::Project;

pub const DEFAULT_PORT: u16 = 3274;

/// Serves these projects on 127.0.0.1 until SIGINT or SIGTERM. Port 0 takes any free one.
pub fn serve(projects: Vec<Project>, port: u16, open: bool) -> Result<()> {
    // Asked now, while the answer is still right: an update may replace the file before an undo needs it.
    crate::system::process::own_program()?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let served = runtime.block_on(async {
        let mut interrupt = signal(SignalKind::interrupt())?;
        let mut terminate = signal(SignalKind::terminate())?;
        let listener = tokio::net::TcpListener::from_std(listen(port)?)?;
        let address = format!("http://{}", listener.local_addr()?);
        let hub = Hub::start(projects);
        let access = Arc::new(Access::new());
        console::print(format_args!("{address}/#secret={}", access.secret));
        console::say(format_args!(
            "Watching {}. Ctrl-C ends the dashboard.",
            listing(hub.names(), 5)
        ));
        if open && let Err(error) = open::that_detached(format!("{address}/#ticket={}", access.issue_ticket())) {
            console::warn(format_args!(
                "cannot start a browser ({error}). Open the address yourself."
            ));
        }
        // Updates are small, and must not wait to be sent with the next.
        let listener = listener.tap_io(|stream| drop(stream.set_nodelay(true)));
        let app = api::routes(hub, access).fallback(axum::routing::get(assets::serve));
        tokio::select! {
            ended = axum::serve(listener, app.layer(axum::middleware::from_fn(guard::check))) => Ok(ended?),
            _ = interrupt.recv() => Ok(()),
            _ = terminate.recv() => Ok(()),
        }
    });
    runtime.shutdown_background();
    served
}

/// The usual port if it is free, and else 0.
pub fn any_port() -> u16 {
    if listen(DEFAULT_PORT).is_ok() { DEFAULT_PORT } else { 0 }
}

fn listen(port: u16) -> Result<TcpListener> {
    let listener = match TcpListener::bind((Ipv4Addr::LOCALHOST, port)) {
        Err(error) if error.kind() == ErrorKind::AddrInUse => bail!(
            "port {port} is already in use. If that is another dashboard, open the address that it printed; \
             otherwise choose a port with `--port N`."
        ),
        bound => bound.with_context(|| format!("cannot listen on port {port} (choose another with `--port N`)"))?,
    };
    listener.set_nonblocking(true)?;
    Ok(listener)
}
