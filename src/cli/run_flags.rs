//! The flags that a run's advice repeats.

use super::args::{RunArgs, SettingArgs};
use super::settings;
use crate::model::rerun::RunFlags;

/// Flags such as `--resume` and `--branch` have done their work once the run has started, and are left out.
pub fn of(run: &RunArgs, settings: &SettingArgs) -> RunFlags {
    let mut flags = RunFlags::default();
    if let Some(goal) = &run.goal {
        flags.planning.push(with_value("--goal", goal));
    }
    if let Some(plan) = &run.plan {
        flags.lasting.push(with_value("--plan", &plan.to_string_lossy()));
    }
    for (name, value) in settings::given(settings) {
        match (name, value.as_str()) {
            ("--mode", "plan") => flags.planning.push(with_value(name, &value)),
            _ if takes_a_value(name) => flags.lasting.push(with_value(name, &value)),
            _ => flags.lasting.push(name.to_owned()),
        }
    }
    for (name, is_given) in [
        ("--review", run.review),
        ("--pr", run.pr),
        ("--watch", run.watch),
        ("--orchestrate", run.orchestrate),
    ] {
        if is_given {
            flags.lasting.push(name.to_owned());
        }
    }
    flags
}

fn takes_a_value(name: &str) -> bool {
    let command = <SettingArgs as clap::Args>::augment_args(clap::Command::new("hank"));
    let mut arguments = command.get_arguments();
    arguments.any(|flag| flag.get_long() == name.strip_prefix("--") && flag.get_action().takes_values())
}

fn with_value(name: &str, value: &str) -> String {
    // Only a NUL cannot be quoted, and no argument holds one.
    let quoted = shlex::try_quote(value).unwrap_or_default();
    let joint = if value.starts_with('-') { '=' } else { ' ' };
    format!("{name}{joint}{quoted}")
}
