//! Keeps a quoted Markdown document whole, although it has fenced code of its own.

/// A fence within a ```` ```markdown ```` block ends the block, and lets out headings and boxes that are only
/// quoted. Blanks such inner fences, keeping every offset.
pub fn without_inner_fences(mut text: String) -> String {
    if !text.contains("```m") {
        return text;
    }
    let mut open: Option<Fence> = None;
    let mut inner: Vec<usize> = Vec::new();
    let mut to_blank = Vec::new();
    let mut start = 0;
    for line in text.split_inclusive('\n') {
        let fence = Fence::on(line, start);
        start += line.len();
        let Some(fence) = fence else { continue };
        let Some(outer) = &open else {
            open = Some(fence);
            continue;
        };
        let in_inner = inner.len() % 2 == 1;
        if fence.length < outer.length {
            continue;
        }
        // A fence with no language opens a block when it stands apart from what is above, and not from what is below.
        let stands_apart = text[..start - line.len()]
            .lines()
            .next_back()
            .is_some_and(|above| above.trim().is_empty());
        let is_followed = text[start..]
            .lines()
            .next()
            .is_some_and(|below| !below.trim().is_empty());
        let opens = fence.has_language || (stands_apart && is_followed && !in_inner);
        if outer.quotes_markdown && opens != in_inner {
            inner.push(fence.at);
        } else if !fence.has_language {
            to_blank.append(&mut inner);
            open = None;
        }
    }
    for at in to_blank {
        text.replace_range(at..at + 3, "'''");
    }
    text
}

struct Fence {
    at: usize,
    length: usize,
    has_language: bool,
    quotes_markdown: bool,
}

impl Fence {
    fn on(line: &str, start: usize) -> Option<Self> {
        let ticks = line.trim_start();
        let after = ticks.trim_start_matches('`');
        let length = ticks.len() - after.len();
        (length >= 3 && !after.contains('`')).then(|| Self {
            at: start + line.len() - ticks.len(),
            length,
            has_language: !after.trim().is_empty(),
            quotes_markdown: length == 3 && ["markdown", "md"].contains(&after.trim()),
        })
    }
}
