//! A `.plan/` of three phases, the second of them half done.

use super::Scratch;

pub const OVERVIEW: &str = "# Shop\ncurrent_phase: cart\n\n## Goal\nSell teapots\n\n## Phases\n\
    - [x] survey: Look around → complete\n- [ ] cart: Build the cart → in_progress (1/2)\n\
    - [ ] payment: Take money → pending\n\n## Blockers\nNone\n";
pub const OVERVIEW_FILE: &str = ".plan/overview.md";

pub fn checklist(phase: &str) -> String {
    format!(".plan/phases/{phase}/checklist.md")
}

/// A committed project whose specs read "The spec of cart" and so on.
pub fn project() -> Scratch {
    let p = Scratch::new();
    p.write(OVERVIEW_FILE, OVERVIEW);
    let items = [
        "- [x] Read the code\n",
        "- [x] Add items\n- [ ] Remove items\n",
        "- [ ] Charge cards\n",
    ];
    for (phase, items) in ["survey", "cart", "payment"].into_iter().zip(items) {
        p.write(
            &format!(".plan/phases/{phase}/spec.md"),
            format!("The spec of {phase}\n"),
        );
        p.write(&checklist(phase), items);
    }
    p.enable(".", "");
    p
}

pub fn tick_all(p: &Scratch, phase: &str) {
    p.write(&checklist(phase), p.read(&checklist(phase)).replace("[ ]", "[x]"));
}

/// A shell command that does the same.
pub fn ticking(phase: &str) -> String {
    format!(
        "f={} && t=$(sed 's/\\[ \\]/[x]/' $f) && printf '%s\\n' \"$t\" > $f",
        checklist(phase)
    )
}
