//! Reads the files and the environment that settings come from.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};

use crate::config::{Config, Inputs, guard, hankrc};
use crate::system::files::read_text;

/// The settings of the project at `root`. Each flag is spelt as in the table of keys, and comes with its value.
pub fn load(root: &Path, flags: &[(&'static str, String)]) -> Result<Config> {
    load_with(root, &read(&root.join(".hankrc"))?, flags)
}

/// As [`load`], if the project's `.hankrc` held this text.
pub fn load_with(root: &Path, hankrc: &str, flags: &[(&'static str, String)]) -> Result<Config> {
    let text = |text: std::ffi::OsString| text.to_string_lossy().into_owned();
    let user_config = user_config_file().unwrap_or_default();
    Config::resolve(&Inputs {
        root,
        working_dir: &std::env::current_dir()?,
        user_config: (&user_config.to_string_lossy(), &read(&user_config)?),
        hankrc: (&hankrc_name(root), hankrc),
        environment: &std::env::vars_os()
            .map(|(name, value)| (text(name), text(value)))
            .collect(),
        flags,
    })
}

/// What `.hankrc` now says about what runs, what may be spent and where data goes. See [`guard::guarded`].
pub fn guarded(root: &Path) -> Result<BTreeMap<String, String>> {
    guard::guarded(&read(&root.join(".hankrc"))?).map_err(|error| anyhow!("{}, {error}", hankrc_name(root)))
}

fn read(path: &Path) -> Result<String> {
    Ok(read_text(path, hankrc::SIZE_LIMIT)?.unwrap_or_default())
}

/// The path is spelt out only for someone who is not in the project's root.
fn hankrc_name(root: &Path) -> String {
    let is_here = std::env::current_dir().is_ok_and(|here| here == root);
    if is_here {
        ".hankrc".into()
    } else {
        root.join(".hankrc").display().to_string()
    }
}

pub fn user_config_file() -> Option<PathBuf> {
    let xdg = std::env::var_os("XDG_CONFIG_HOME")
        .map(PathBuf::from)
        .filter(|path| path.is_absolute());
    Some(
        xdg.or_else(|| Some(std::env::home_dir()?.join(".config")))?
            .join("hank/config.toml"),
    )
}
