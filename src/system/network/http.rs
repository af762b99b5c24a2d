//! The one place that builds an HTTP client, and the runtime on which blocking code drives it.

use std::sync::OnceLock;
use std::time::Duration;

use anyhow::{Context, Result};
use tokio::runtime::{Builder, Runtime};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);
/// For a whole request, its answer included.
const TIMEOUT: Duration = Duration::from_secs(60);

/// A client with time limits, which honours `HTTPS_PROXY`.
pub fn client() -> Result<reqwest::Client> {
    builder().build().context("cannot set up an HTTP client")
}

/// The settings of [`client`], for a caller that needs to change one.
pub fn builder() -> reqwest::ClientBuilder {
    // This fails only when the provider is already installed.
    #[expect(
        deprecated,
        reason = "ring lacks post-quantum key exchange, but builds without aws-lc and its toolchain"
    )]
    let _ = rustls::crypto::ring::default_provider().install_default();
    reqwest::Client::builder()
        .user_agent(concat!("hank/", env!("CARGO_PKG_VERSION")))
        .connect_timeout(CONNECT_TIMEOUT)
        .timeout(TIMEOUT)
        // Nothing drives the runtime between calls, so an older connection may have been closed unnoticed.
        .pool_idle_timeout(Duration::from_secs(2))
}

/// Runs a future to its end on this thread. Make requests inside it: `block_on(async { request.send().await })`.
pub fn block_on<T>(future: impl Future<Output = T>) -> T {
    static RUNTIME: OnceLock<Runtime> = OnceLock::new();
    let start = || {
        Builder::new_current_thread()
            .enable_all()
            .build()
            .expect("the system can start an event loop")
    };
    RUNTIME.get_or_init(start).block_on(future)
}
