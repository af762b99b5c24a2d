//! Reads and edits a plan's file, which the user and the agent write too.

use std::fs::File;
use std::io::{self, ErrorKind, Seek, Write};
use std::os::unix::fs::FileExt;
use std::path::Path;

use anyhow::{Context, Result, bail};

use super::{DOCUMENT_LIMIT, not_utf8, read_bytes, write_atomic};
use crate::model::file_edit::FileEdit;
use crate::model::plan::splice::{self, Splice};

/// How often an edit starts again because someone else rewrote the file meanwhile.
const TRIES: usize = 20;

/// The file's text, with a space for each stray byte, so that every offset is the file's own.
pub fn read(path: &Path) -> Result<Option<String>> {
    read_bytes(path, DOCUMENT_LIMIT)?
        .map(|bytes| decode(path, &bytes))
        .transpose()
}

pub fn decode(path: &Path, bytes: &[u8]) -> Result<String> {
    let mut text = String::with_capacity(bytes.len());
    let mut strays = memchr::memchr_iter(0, bytes).count();
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        text.extend(chunk.invalid().iter().map(|_| '\0'));
        strays += chunk.invalid().len();
    }
    let Some(first) = text.find('\0') else { return Ok(text) };
    let is_utf16 = bytes.starts_with(b"\xff\xfe") || bytes.starts_with(b"\xfe\xff");
    if is_utf16 || strays * 3 > bytes.len() {
        return Err(not_utf8(path, &bytes[..first]));
    }
    Ok(text.replace('\0', " "))
}

/// Makes the change that suits the file as it is now, or `if_missing` when there is none.
pub fn edit(path: &Path, if_missing: &str, change: impl Fn(&str) -> Vec<Splice>) -> Result<Vec<FileEdit>> {
    try_edit(path, if_missing, |text| Ok(change(text)))
}

/// As [`edit`], for a change that may find the text unfit.
pub fn try_edit(path: &Path, if_missing: &str, change: impl Fn(&str) -> Result<Vec<Splice>>) -> Result<Vec<FileEdit>> {
    for _ in 0..TRIES {
        let before = read_bytes(path, DOCUMENT_LIMIT)?;
        let start = before.as_deref().unwrap_or(if_missing.as_bytes());
        let splices = change(&decode(path, start)?).with_context(|| path.display().to_string())?;
        let after = splice::apply(start, splices);
        if after == start {
            return Ok(Vec::new());
        }
        let before = before.unwrap_or_default();
        match write_in_place(path, &before, &after) {
            Ok(false) => continue,
            Ok(true) => {}
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::PermissionDenied) => {
                write_atomic(path, &after)?;
            }
            Err(error) => return Err(error).with_context(|| format!("cannot write {}", path.display())),
        }
        let path = path.to_owned();
        return Ok(vec![FileEdit { path, before, after }]);
    }
    bail!("{} keeps changing. Stop the program that rewrites it.", path.display())
}

/// Replacing the file would lose what someone appends to the old one meanwhile. Returns false, having written
/// nothing, if the file no longer starts with `before`.
fn write_in_place(path: &Path, before: &[u8], after: &[u8]) -> io::Result<bool> {
    let file = File::options().read(true).write(true).open(path)?;
    if file.metadata()?.len() < before.len() as u64 || read_range(&file, 0, before.len() as u64)? != before {
        return Ok(false);
    }
    let same_start = before.iter().zip(after).take_while(|(old, new)| old == new).count();
    let mut changed = after[same_start..].to_vec();
    if after.len() == before.len() {
        let same_end = before
            .iter()
            .rev()
            .zip(after.iter().rev())
            .take_while(|(old, new)| old == new);
        changed.truncate(changed.len() - same_end.count());
    } else if after.len() > before.len() {
        // Appending claims the room in one step, so that others' lines fall wholly before it or after it.
        let room = vec![b'\n'; after.len() - before.len()];
        let mut end = File::options().append(true).open(path)?;
        end.write_all(&room)?;
        let room_at = end.stream_position()? - room.len() as u64;
        changed.extend(read_range(&file, before.len() as u64, room_at)?);
    } else {
        return shorten(&file, same_start as u64, changed, before.len() as u64).map(|()| true);
    }
    file.write_all_at(&changed, same_start as u64)?;
    Ok(true)
}

/// Puts `content` in place of the longer stretch from `start` to `end`, and moves up whatever follows.
fn shorten(file: &File, mut start: u64, mut content: Vec<u8>, mut end: u64) -> io::Result<()> {
    loop {
        let content_end = start + content.len() as u64;
        // A kill before the file is cut leaves only blank lines.
        content.resize((end - start) as usize, b'\n');
        file.write_all_at(&content, start)?;
        let length = file.metadata()?.len();
        if length <= end {
            return file.set_len(content_end);
        }
        content = read_range(file, end, length)?;
        start = content_end;
        end = length;
    }
}

fn read_range(file: &File, start: u64, end: u64) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; end.saturating_sub(start) as usize];
    file.read_exact_at(&mut bytes, start)?;
    Ok(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_edit_keeps_stray_bytes_and_a_line_that_is_appended_meanwhile() {
        for new in ["x", "longer", ""] {
            let mut file = tempfile::NamedTempFile::new().unwrap();
            file.write_all(b"\xff- [?] caf\xe9\0 and more\n").unwrap();
            let edits = edit(file.path(), "", |text| {
                file.as_file().write_all(b"note\n").unwrap();
                let at = text.find('?').unwrap();
                vec![Splice::replace(at..at + 1, new)]
            });
            let edited = [b"\xff- [", new.as_bytes(), b"] caf\xe9\0 and more\n"].concat();
            assert_eq!(edits.unwrap()[0].after, edited);
            assert_eq!(std::fs::read(file.path()).unwrap(), [&edited[..], b"note\n"].concat());
        }
    }

    #[test]
    fn utf16_is_refused_with_or_without_its_mark() {
        for text in ["\u{feff}- [ ] задача", "- [ ] a\n"] {
            let bytes: Vec<_> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
            let error = decode(Path::new("plan.md"), &bytes).unwrap_err();
            assert!(error.to_string().starts_with("plan.md, line 1: this is not UTF-8"));
        }
    }
}
