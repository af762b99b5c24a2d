//! What each toolchain's detector finds.

/// One toolchain in one folder.
#[derive(Debug, Default)]
pub struct Part {
    pub kind: &'static str,
    pub name: Option<String>,
    /// The start of each command that the agent needs.
    pub programs: Vec<String>,
    pub test: Option<String>,
    pub build: Option<String>,
    /// Whether its test command leaves out projects of the same toolchain in the folders below.
    pub stands_alone: bool,
}

pub fn words(text: &str) -> Vec<String> {
    text.split(' ').map(str::to_owned).collect()
}
