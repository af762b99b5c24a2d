//! Reads users' files within a limit, and writes files whole or not at all.

pub mod blocks;
pub mod lines;
pub mod plan_text;
pub mod scratch_folder;
pub mod tree;

use std::io::{ErrorKind, Read, Write};
use std::os::unix::fs::{FileTypeExt, PermissionsExt};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};

pub const MIB: u64 = 1024 * 1024;
/// The most that a plan, prompt or imported document may hold.
pub const DOCUMENT_LIMIT: u64 = 8 * MIB;

/// The file's exact text, byte-order mark and all, or `None` if there is no such file.
pub fn read_text(path: &Path, limit: u64) -> Result<Option<String>> {
    let Some(bytes) = read_bytes(path, limit)? else {
        return Ok(None);
    };
    // UTF-16 without a byte-order mark is valid UTF-8, full of NULs.
    if let Some(nul) = memchr::memchr(0, &bytes) {
        return Err(not_utf8(path, &bytes[..nul]));
    }
    String::from_utf8(bytes)
        .map(Some)
        .map_err(|error| not_utf8(path, &error.as_bytes()[..error.utf8_error().valid_up_to()]))
}

fn not_utf8(path: &Path, good: &[u8]) -> anyhow::Error {
    let line = memchr::memchr_iter(b'\n', good).count() + 1;
    let name = path.display();
    anyhow!("{name}, line {line}: this is not UTF-8 text. Save the file with the UTF-8 encoding.")
}

fn read_bytes(path: &Path, limit: u64) -> Result<Option<Vec<u8>>> {
    // Opening a named pipe waits for a writer. The shell's own pipes, such as `<(…)`, have one.
    let is_pipe = path.metadata().is_ok_and(|found| found.file_type().is_fifo());
    ensure!(
        !is_pipe || path.starts_with("/dev") || path.starts_with("/proc"),
        "{} is a named pipe. Replace it with an ordinary file.",
        path.display()
    );
    let file = match fs_err::File::open(path) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => return Ok(None),
        file => file?,
    };
    let mut bytes = Vec::with_capacity(file.metadata()?.len().min(limit) as usize + 1);
    file.take(limit + 1).read_to_end(&mut bytes)?;
    let name = path.display();
    ensure!(
        bytes.len() as u64 <= limit,
        "{name} is larger than the limit of {} MiB. Shorten it.",
        limit / MIB
    );
    Ok(Some(bytes))
}

/// A plan, prompt or other document that has to be there.
pub fn read_document(path: &Path) -> Result<String> {
    read_text(path, DOCUMENT_LIMIT)?.with_context(|| format!("{} does not exist. Check the path.", path.display()))
}

/// The absolute path, spelled as the project's own paths are.
pub fn locate(path: &Path) -> Result<PathBuf> {
    let path = std::path::absolute(path)?;
    let resolved = path
        .parent()
        .and_then(|folder| Some(folder.canonicalize().ok()?.join(path.file_name()?)));
    Ok(resolved.unwrap_or(path))
}

/// Replaces the file in one step, through any symbolic link, keeping its permissions and making its folder.
pub fn write_atomic(path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    let target = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let write = || -> std::io::Result<()> {
        let folder = target
            .parent()
            .filter(|folder| *folder != Path::new(""))
            .unwrap_or(Path::new("."));
        std::fs::create_dir_all(folder)?;
        let everyone = std::fs::Permissions::from_mode(0o666);
        let mut file = tempfile::Builder::new()
            .prefix(".hank-tmp-")
            .permissions(everyone)
            .tempfile_in(folder)?;
        if let Ok(old) = target.metadata() {
            file.as_file().set_permissions(old.permissions())?;
        }
        file.write_all(content.as_ref())?;
        file.as_file().sync_data()?;
        file.persist(&target)?;
        Ok(())
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

/// hank's own state from a JSON file. A missing or torn one reads as `None`.
pub fn read_state<T: serde::de::DeserializeOwned>(path: &Path) -> Option<T> {
    serde_json::from_slice(&std::fs::read(path).ok()?).ok()
}

pub fn write_state(path: &Path, state: &impl serde::Serialize) -> Result<()> {
    write_atomic(path, serde_json::to_string_pretty(state)? + "\n")
}

/// Fails, saying how to fix it, if temporary files cannot be made.
pub fn require_temp_dir() -> Result<()> {
    tempfile::tempfile().map(drop).map_err(|error| {
        anyhow!(
            "cannot make a temporary file in {}: {}. Create that folder, or set TMPDIR to one that you can write to.",
            std::env::temp_dir().display(),
            error.kind()
        )
    })
}

/// Where hank keeps this user's state that belongs to no one project.
pub fn user_state_dir() -> PathBuf {
    let xdg = std::env::var_os("XDG_STATE_HOME")
        .map(PathBuf::from)
        .filter(|path| path.is_absolute());
    let home = || std::env::home_dir().map(|home| home.join(".local/state"));
    xdg.or_else(home).unwrap_or_else(std::env::temp_dir).join("hank")
}

/// Whole or not at all if hank is killed, but not flushed: for what is written between every two calls.
pub fn write_state_unflushed(path: &Path, state: &impl serde::Serialize) -> Result<()> {
    let write = || -> std::io::Result<()> {
        let folder = path.parent().unwrap_or(path);
        std::fs::create_dir_all(folder)?;
        let file = tempfile::Builder::new().prefix(".hank-tmp-").tempfile_in(folder)?;
        let mut writer = std::io::BufWriter::new(file);
        serde_json::to_writer(&mut writer, state)?;
        writer.into_inner()?.persist(path)?;
        Ok(())
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}
