//! GitHub's REST API, for one repository.
//!
//! [`Access`] says where and with what token, [`Client`] makes single requests, and [`Patience`] repeats them.

mod access;
mod client;
mod endpoints;
mod failure;
mod patience;

pub use access::{Access, TOKEN_VARIABLES};
pub use client::Client;
pub use failure::{Failure, Fault};
pub use patience::Patience;
