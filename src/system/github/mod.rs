//! GitHub's REST API, for one repository.
//!
//! [`Access`] says where and with what token, [`Client`] makes single requests, and [`RetryingClient`] repeats them.

mod access;
mod client;
mod endpoints;
mod failure;
mod retrying_client;

pub use access::{Access, TOKEN_VARIABLES};
pub use client::Client;
pub use failure::{Failure, Fault};
pub use retrying_client::RetryingClient;
