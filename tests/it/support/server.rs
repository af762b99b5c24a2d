//! Serves HTTP on a free loopback port.

use tokio::sync::oneshot;

/// The server's address, and a handle that stops it when dropped.
pub fn serve(routes: axum::Router) -> (String, oneshot::Sender<()>) {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .unwrap();
    let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let (handle, dropped) = oneshot::channel();
    runtime.spawn(axum::serve(listener, routes).into_future());
    std::thread::spawn(move || runtime.block_on(dropped));
    (url, handle)
}
