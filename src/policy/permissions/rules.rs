//! What the settings and the project say that an agent may do.

use std::path::{Path, PathBuf};

use super::{Permissions, file_rule};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Rules {
    /// `None` leaves it to hank's defaults.
    pub allowed_tools: Option<Vec<String>>,
    pub extra_tools: Vec<String>,
    pub detected_tools: Vec<String>,
    pub verify_command: Option<String>,
    /// Files outside the project that the defaults let it edit, such as a plan.
    pub editable_files: Vec<PathBuf>,
    pub in_worktree: bool,
}

impl Rules {
    /// For an agent that works in `root`.
    pub fn permissions(&self, root: &Path) -> Permissions {
        let mut extra = self.extra_tools.clone();
        if self.allowed_tools.is_none() {
            extra.extend(self.editable_files.iter().map(|file| file_rule(file)));
        }
        Permissions::new(
            root,
            self.allowed_tools.as_deref(),
            &extra,
            &self.detected_tools,
            self.verify_command.as_deref(),
        )
    }
}
