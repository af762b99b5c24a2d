//! The one place that builds an HTTP client, and the runtime on which blocking code drives it.

use std::sync::OnceLock;
use std::time::Duration;

use anyhow::{Result, anyhow};
use tokio::runtime::{Builder, Runtime};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);
/// For a whole request, its answer included.
const TIMEOUT: Duration = Duration::from_secs(60);

const CERTIFICATE_ADVICE: &str = "Install the system's root certificates (the package `ca-certificates`), or set \
                                  SSL_CERT_FILE to a bundle that holds the right one.";

/// Settings with time limits, which honour `HTTPS_PROXY` and `ALL_PROXY`, for SOCKS proxies too.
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

pub fn build(settings: reqwest::ClientBuilder) -> Result<reqwest::Client> {
    settings.build().map_err(|error| {
        let why = anyhow::Error::from(error).root_cause().to_string();
        match certificate_advice(&why) {
            Some(advice) => anyhow!("cannot set up HTTPS: {why}. {advice}"),
            None => anyhow!("cannot set up HTTPS: {why}"),
        }
    })
}

/// For an error which says that no root certificate was found, or none that vouches for the server.
pub fn certificate_advice(error: &str) -> Option<&'static str> {
    let is_about_roots = error.contains("No CA certificates") || error.contains("UnknownIssuer");
    is_about_roots.then_some(CERTIFICATE_ADVICE)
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
