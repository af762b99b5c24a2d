//! Keeps docs/reference.md true: it is generated from the command line's definition and the table of settings.

use clap::{Arg, Command, CommandFactory};
use hank::cli::args::Cli;
use hank::config::keys::{self, Key};

const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/reference.md");
const UPDATE: &str = "HANK_UPDATE_DOCS=1 cargo test --test it reference";

#[test]
fn the_reference_matches_the_code() {
    let page = page();
    if std::env::var_os("HANK_UPDATE_DOCS").is_some() {
        std::fs::write(PAGE, &page).unwrap();
    }
    assert!(
        std::fs::read_to_string(PAGE).unwrap() == page,
        "docs/reference.md is out of date. Run: {UPDATE}"
    );
}

fn page() -> String {
    let mut hank = Cli::command();
    hank.build();
    let mut page = format!(
        "# Reference\n\n<!-- Generated. To refresh: {UPDATE} -->\n\n\
         Every [flag](#flags), [subcommand](#subcommands) and [setting](#settings). \
         [Settings](settings.md) explains the layers and the syntax of `.hankrc`.\n\n## Flags\n"
    );
    let mut headings: Vec<_> = hank.get_arguments().filter_map(Arg::get_help_heading).collect();
    headings.dedup();
    for heading in headings {
        let flags = hank
            .get_arguments()
            .filter(|arg| arg.get_help_heading() == Some(heading));
        page += &format!("\n### {heading}\n{}", arguments(flags));
    }
    page += "\n## Subcommands\n";
    page.extend(hank.get_subcommands().map(|command| subcommand("hank", command)));
    page += "\n## Settings\n\nA change to a key marked † during a run has to be accepted before the next run.\n";
    for (heading, keys) in keys::GROUPS {
        page += &format!("\n### {heading}\n\n| Key | Flag | Value | Default | Meaning |\n|---|---|---|---|---|\n");
        page.extend(keys.iter().map(setting));
    }
    page
}

fn subcommand(parent: &str, command: &Command) -> String {
    if command.is_hide_set() || command.get_name() == "help" {
        return String::new();
    }
    let name = format!("{parent} {}", command.get_name());
    let about = command.get_about().map(|text| format!("{text}."));
    let paragraphs = about
        .into_iter()
        .chain(command.get_after_help().map(ToString::to_string));
    let text: String = paragraphs.map(|text| format!("\n{text}\n")).collect();
    let inner: String = command
        .get_subcommands()
        .map(|inner| subcommand(&name, inner))
        .collect();
    format!("\n### `{name}`\n{text}{}{inner}", arguments(command.get_arguments()))
}

fn arguments<'a>(args: impl Iterator<Item = &'a Arg>) -> String {
    let row = |arg: &Arg| {
        let short = arg.get_short().map(|letter| format!("-{letter}, ")).unwrap_or_default();
        let mut help = arg.get_help().map(ToString::to_string).unwrap_or_default();
        if arg.get_action().takes_values() {
            let choices: Vec<_> = arg
                .get_possible_values()
                .iter()
                .map(|value| value.get_name().to_owned())
                .collect();
            help = if help.is_empty() { choices.join(", ") } else { help };
            help.extend(
                arg.get_default_values()
                    .iter()
                    .map(|value| format!(" [default: {}]", value.display())),
            );
        }
        table_row(&[&format!("`{short}{arg}`"), &help])
    };
    let rows: String = args
        .filter(|arg| !arg.is_hide_set() && arg.get_id() != "help")
        .map(row)
        .collect();
    if rows.is_empty() {
        rows
    } else {
        format!("\n| Argument | Meaning |\n|---|---|\n{rows}")
    }
}

fn setting(key: &Key) -> String {
    let code = |text: &str| {
        if text.is_empty() {
            String::new()
        } else {
            format!("`{text}`")
        }
    };
    let names = key.names().map(code).collect::<Vec<_>>().join(" or ") + if key.guarded { " †" } else { "" };
    table_row(&[
        &names,
        &code(key.flag.unwrap_or_default()),
        &key.kind.describe(),
        &code(key.default),
        key.help,
    ])
}

fn table_row(cells: &[&str]) -> String {
    format!(
        "| {} |\n",
        cells
            .iter()
            .map(|cell| cell.replace('|', "\\|"))
            .collect::<Vec<_>>()
            .join(" | ")
    )
}
