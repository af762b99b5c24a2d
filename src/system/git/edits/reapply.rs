//! Makes an edit again in another version of the file.

use similar::{Algorithm, DiffOp, capture_diff_slices};

/// A file's lines, without their endings, so that versions which differ in those still match.
struct Lines<'a> {
    whole: Vec<&'a [u8]>,
    bare: Vec<&'a [u8]>,
}

impl<'a> Lines<'a> {
    fn of(text: &'a [u8]) -> Self {
        let whole: Vec<_> = text.split_inclusive(|&byte| byte == b'\n').collect();
        let bare = whole.iter().map(|line| without_ending(line)).collect();
        Self { whole, bare }
    }

    fn changes_to(&self, other: &Self) -> Vec<DiffOp> {
        capture_diff_slices(Algorithm::Myers, &self.bare, &other.bare)
    }
}

/// What becomes of the target's lines. There is one slot more than lines, for additions at the end.
#[derive(Clone, Default)]
struct Slot<'a> {
    added_above: Vec<&'a [u8]>,
    removed: bool,
}

/// `target` with the changes that made `after` of `before`, except those to lines that `target` does not have.
pub fn reapply(before: &[u8], after: &[u8], target: &[u8]) -> Vec<u8> {
    if target == before {
        return after.to_vec();
    }
    let before = Lines::of(before);
    let after = Lines::of(after);
    let target = Lines::of(target);
    let places = places_in(&target, &before);
    let mut slots = vec![Slot::default(); target.whole.len() + 1];
    for change in before.changes_to(&after) {
        let old = &places[change.old_range()];
        let new = &after.bare[change.new_range()];
        match change {
            DiffOp::Equal { .. } => {}
            DiffOp::Insert { old_index, .. } => {
                if let Some(place) = place_to_add(&places, old_index, new[0], target.whole.len()) {
                    slots[place].added_above.extend(new);
                }
            }
            _ if old.len() == new.len() => {
                for (old, new) in old.chunks(1).zip(new.chunks(1)) {
                    replace(&mut slots, old, new);
                }
            }
            _ => replace(&mut slots, old, new),
        }
    }
    write_out(&target, &slots)
}

/// For each line of `before`, its number in `target`.
fn places_in(target: &Lines, before: &Lines) -> Vec<Option<usize>> {
    let mut places = vec![None; before.whole.len()];
    for change in before.changes_to(target) {
        if let DiffOp::Equal { .. } = change {
            for (old, new) in change.old_range().zip(change.new_range()) {
                places[old] = Some(new);
            }
        }
    }
    places
}

/// Where the target takes lines that were added above line `index`.
fn place_to_add(places: &[Option<usize>], index: usize, first_line: &[u8], end: usize) -> Option<usize> {
    if index == 0 {
        return Some(0);
    }
    if let Some(above) = places[index - 1] {
        return Some(above + 1);
    }
    // An indented line belongs to the one above it, which the target lacks.
    if first_line.starts_with(b" ") || first_line.starts_with(b"\t") {
        return None;
    }
    places.get(index).copied().unwrap_or(Some(end))
}

fn replace<'a>(slots: &mut [Slot<'a>], old: &[Option<usize>], new: &[&'a [u8]]) {
    let Some(old) = old.iter().copied().collect::<Option<Vec<_>>>() else {
        return;
    };
    slots[old[0]].added_above.extend(new);
    for place in old {
        slots[place].removed = true;
    }
}

fn write_out(target: &Lines, slots: &[Slot]) -> Vec<u8> {
    let uses_crlf = target.whole.first().is_some_and(|line| line.ends_with(b"\r\n"));
    let ending: &[u8] = if uses_crlf { b"\r\n" } else { b"\n" };
    let mut text = Vec::new();
    for (index, slot) in slots.iter().enumerate() {
        for line in &slot.added_above {
            text.extend_from_slice(line);
            text.extend_from_slice(ending);
        }
        if let Some(line) = target.whole.get(index).filter(|_| !slot.removed) {
            text.extend_from_slice(line);
            if !line.ends_with(b"\n") {
                text.extend_from_slice(ending);
            }
        }
    }
    if target.whole.last().is_some_and(|line| !line.ends_with(b"\n")) {
        text.truncate(without_ending(&text).len());
    }
    text
}

fn without_ending(line: &[u8]) -> &[u8] {
    let line = line.strip_suffix(b"\n").unwrap_or(line);
    line.strip_suffix(b"\r").unwrap_or(line)
}

#[cfg(test)]
mod tests {
    use super::reapply;

    #[test]
    fn an_edit_is_made_again_only_to_lines_that_the_target_has() {
        // Before, after, the target, and what the target becomes.
        let cases = [
            ["a\nb\nmine\n", "a\nB\nmine\n", "a\nb\n", "a\nB\n"],
            ["mine\nb\nc\n", "mine\nB\nc\n", "a\nb\nc\n", "a\nB\nc\n"],
            ["a\nmine\n", "a\nMINE\n", "a\n", "a\n"],
            ["a\nmine\n", "A\nMINE\n", "a\n", "A\n"],
            ["a\r\nb\r\n", "a\r\nB\r\n", "a\nb\n", "a\nB\n"],
            ["a\nb\nmine\n", "a\nB\nmine\n", "a\r\nb\r\n", "a\r\nB\r\n"],
            ["a\nb\nmine\n", "a\nB\nmine\n", "a\nb", "a\nB"],
            ["a\nmine\n", "a\nmine\nnew\n", "a", "a\nnew"],
            ["a\nmine\n", "a\n  note\nmine\n", "a\nb\n", "a\n  note\nb\n"],
            ["a\nmine\nb\n", "a\nmine\n  note\nb\n", "a\nb\n", "a\nb\n"],
            ["a\nb\nmine\n", "b\nmine\n", "a\nb\n", "b\n"],
        ];
        for [before, after, target, expected] in cases {
            let made = reapply(before.as_bytes(), after.as_bytes(), target.as_bytes());
            assert_eq!(String::from_utf8_lossy(&made), expected, "{before:?} to {after:?}");
        }
    }
}
