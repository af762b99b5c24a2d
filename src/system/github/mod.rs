//! GitHub's API, for one repository.
//!
//! [`Access`] says where and with what token, [`Client`] makes single requests, and [`RetryingClient`] repeats them.

mod access;
mod checks;
mod client;
mod error;
mod issues;
mod optional;
mod pull_requests;
mod retrying_client;

pub use access::{Access, TOKEN_VARIABLES};
pub use client::Client;
pub use error::Cause;
pub use retrying_client::RetryingClient;
