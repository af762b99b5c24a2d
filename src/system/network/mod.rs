//! HTTP, and the notifications that use it.

pub mod http;
pub mod notify;
