//! Names a project's folders in the user's state folder.

use std::path::PathBuf;

use crate::model::text::digest;
use crate::system::files::user_state_dir;
use crate::system::project::Project;

/// Spelled the same whether or not the state folder exists yet.
pub fn state_folder(kind: &str, project: &Project) -> PathBuf {
    let state_dir = user_state_dir();
    let resolved = state_dir
        .ancestors()
        .find_map(|above| Some(above.canonicalize().ok()?.join(state_dir.strip_prefix(above).ok()?)));
    let name = digest(project.root.as_os_str().as_encoded_bytes());
    resolved.unwrap_or(state_dir).join(kind).join(name)
}
