//! Lets one thread at a time change what the repository's worktrees share.

use parking_lot::Mutex;

/// git reads every worktree's folder while it adds one, and fails on another that is half made.
pub static REGISTRY: Mutex<()> = Mutex::new(());
