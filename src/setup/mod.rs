//! Turning a folder into a hank project.
