//! Asks what `hank-enable`'s flags left open. It writes nothing.

use std::io::ErrorKind;
use std::path::Path;

use anyhow::Result;
use dialoguer::theme::{ColorfulTheme, SimpleTheme, Theme};
use dialoguer::{Confirm, Input, Select};

use super::enable::{Origin, Request, Site};
use super::interrupts::Interrupts;
use super::notifications::{self, Notify};
use super::tasks::{self, Document};
use super::trial;
use crate::config::{Budget, keys};
use crate::model::text::{one_line, plain};
use crate::system::console::{self, BOLD, DIM, paint};
use crate::system::sandbox;

const NO_COMMAND: &str = "none";
const ORIGINS: [(Origin, &str); 4] = [
    (Origin::None, "A plan that hank or you will write"),
    (Origin::Prd, "A requirements document (PRD)"),
    (Origin::Beads, "Beads"),
    (Origin::Github, "GitHub issues labelled `hank`"),
];

struct Wizard<'a> {
    site: &'a Site,
    interrupts: &'a Interrupts,
    theme: Box<dyn Theme>,
}

/// `try_verify` is the answer to "Try it now?", if a flag gave one.
pub fn ask(site: &Site, request: &mut Request, try_verify: Option<bool>, interrupts: &Interrupts) -> Result<()> {
    let is_plain = anstream::stderr().current_choice() == anstream::ColorChoice::Never;
    let theme: Box<dyn Theme> = if is_plain {
        Box::new(SimpleTheme)
    } else {
        Box::new(ColorfulTheme::default())
    };
    let asked = Wizard {
        site,
        interrupts,
        theme,
    }
    .ask_all(request, try_verify);
    let is_ctrl_c = |error: &anyhow::Error| matches!(error.downcast_ref(), Some(dialoguer::Error::IO(error)) if error.kind() == ErrorKind::Interrupted);
    match asked {
        Err(error) if is_ctrl_c(&error) || interrupts.stop.ending().is_some() => interrupts.await_exit(),
        asked => asked,
    }
}

impl Wizard<'_> {
    fn ask_all(&self, request: &mut Request, try_verify: Option<bool>) -> Result<()> {
        let detected = &self.site.detected;
        let name = one_line(request.choices.get("PROJECT_NAME").unwrap_or(&detected.name), 80);
        let kind = if detected.has_toolchain {
            detected.kind
        } else {
            "no toolchain yet"
        };
        console::say(format_args!(
            "{} ({kind})\n",
            paint(BOLD, format_args!("Setting up hank for {name}"))
        ));
        let passed = self.verification(request, try_verify)?;
        let was_confined = trial::is_confined(self.site, request);
        self.sandbox(request)?;
        if passed && !was_confined && trial::is_confined(self.site, request) {
            self.verification(request, Some(true))?;
        }
        if request.sandbox != Some(true) {
            self.tools(request)?;
        }
        self.source(request)?;
        self.limits(request)?;
        self.notifications(request)?;
        if request.hooks.is_none() {
            request.hooks = Some(self.confirm("Add the /hplan skill and its planning hooks to .claude/?", false)?);
        }
        Ok(())
    }

    /// Returns whether the command was tried, and passed.
    fn verification(&self, request: &mut Request, try_verify: Option<bool>) -> Result<bool> {
        if request.choices.get("VERIFY_COMMAND").is_none() {
            let known = self.site.settings.verify_command.as_ref();
            self.verify_command(request, known.or(self.site.detected.verify_command.as_ref()))?;
        }
        while let Some(line) = request.choices.get("VERIFY_COMMAND").filter(|line| !line.is_empty()) {
            if !try_verify.map_or_else(|| self.confirm("Try it now?", true), Ok)? {
                break;
            }
            if trial::passes(self.site, request, line, self.interrupts)? {
                return Ok(true);
            }
            let mut options = vec![
                "Keep it: the agent is to make it pass",
                "Change it",
                "Turn verification off",
            ];
            if trial::is_confined(self.site, request) {
                options.push("Let it out of the sandbox, where it has no network");
            }
            match self.select("It fails now. What should hank do?", &options, 0)? {
                0 => break,
                1 => self.verify_command(request, None)?,
                2 => request.choices.set("VERIFY_COMMAND", ""),
                _ => request.choices.set("VERIFY_SANDBOX", "false"),
            }
        }
        Ok(false)
    }

    /// No answer leaves it to detection.
    fn verify_command(&self, request: &mut Request, known: Option<&String>) -> Result<()> {
        console::say(paint(
            DIM,
            format_args!("Work is done only when the verify command passes. `{NO_COMMAND}` turns that off."),
        ));
        let input = Input::<String>::with_theme(&*self.theme);
        // What is suggested comes from the repository, and is confirmed as it is shown.
        let input = match known.map(|command| plain(command)) {
            Some(command) => input.with_prompt("Verify command").default(if command.is_empty() {
                NO_COMMAND.into()
            } else {
                command
            }),
            None => input
                .with_prompt("Verify command (Enter to detect one once there are tests)")
                .allow_empty(true),
        };
        match input.interact_text()?.trim() {
            "" => request.choices.unset("VERIFY_COMMAND"),
            NO_COMMAND => request.choices.set("VERIFY_COMMAND", ""),
            command => request.choices.set("VERIFY_COMMAND", command),
        }
        Ok(())
    }

    /// Offered only where it can start.
    fn sandbox(&self, request: &mut Request) -> Result<()> {
        let settings = &self.site.settings;
        let is_claude_alone = settings.other_agent.is_none() && settings.fallback_agent.is_none();
        if request.sandbox.is_some() || !is_claude_alone || sandbox::check().is_err() {
            return Ok(());
        }
        console::say(paint(
            DIM,
            "\nIn the sandbox the agent may run any command, but it and your tests can write only in the project.\nIt can reach only package registries, and the tests have no network.",
        ));
        request.sandbox = Some(self.confirm("Use the sandbox?", settings.sandbox)?);
        Ok(())
    }

    fn limits(&self, request: &mut Request) -> Result<()> {
        if request.choices.get("MAX_COST_USD").is_none() {
            let otherwise = match self.site.settings.budget {
                Budget::Usd(_) | Budget::Unlimited if !request.force => "the budget that is set",
                _ => "$100, or no limit on a subscription",
            };
            console::say(paint(DIM, format_args!("Enter alone keeps {otherwise}.")));
            self.setting(request, "MAX_COST_USD", "Budget for one run, in dollars")?;
        }
        if request.choices.get("MAX_TIME").is_none() {
            let is_set = self.site.settings.max_time.is_some() && !request.force;
            let otherwise = if is_set {
                "keeps the one that is set"
            } else {
                "for none"
            };
            self.setting(
                request,
                "MAX_TIME",
                &format!("Time limit for one run, such as 8h (Enter {otherwise})"),
            )?;
        }
        Ok(())
    }

    fn notifications(&self, request: &mut Request) -> Result<()> {
        let settings = &self.site.settings;
        let is_set = settings.notify_command.is_some() || settings.notify_webhook.is_some();
        if request.notify.is_some() || is_set && !request.force {
            return Ok(());
        }
        let desktop = if notifications::has_desktop() {
            format!(", or `{}`", notifications::DESKTOP)
        } else {
            String::new()
        };
        console::say(paint(
            DIM,
            format_args!(
                "Give a command, a Slack or Discord webhook's address{desktop}. An address is kept out of the project."
            ),
        ));
        let input = Input::with_theme(&*self.theme)
            .with_prompt("Notify when a run ends (Enter for no)")
            .allow_empty(true)
            .validate_with(|answer: &String| Notify::parse(answer, "It").map(drop));
        request.notify = Notify::parse(&input.interact_text()?, "It").ok();
        Ok(())
    }

    fn tools(&self, request: &mut Request) -> Result<()> {
        let own = self.site.settings.allowed_tools.as_ref().filter(|_| !request.force);
        let own = request
            .choices
            .get("ALLOWED_TOOLS")
            .map(str::to_owned)
            .or(own.map(|rules| rules.join(", ")));
        let rules = own.unwrap_or_else(|| {
            let toolchain = self.site.detected.tools.join(", ");
            format!("Edits, git, the usual file and text utilities, the verify command, {toolchain}")
        });
        console::say(format_args!(
            "\nThe agent may use, inside this project:\n{}",
            paint(DIM, plain(&rules))
        ));
        if request
            .choices
            .get("ALLOWED_TOOLS")
            .or(request.choices.get("EXTRA_TOOLS"))
            .is_none()
        {
            self.setting(
                request,
                "EXTRA_TOOLS",
                "More tools, such as Bash(docker *) (Enter for none)",
            )?;
        }
        Ok(())
    }

    fn source(&self, request: &mut Request) -> Result<()> {
        if request.from.is_none() {
            let found = self.site.origins();
            let offered = ORIGINS
                .iter()
                .filter(|(it, _)| matches!(it, Origin::None | Origin::Prd) || found.contains(it));
            let (origins, labels): (Vec<_>, Vec<_>) = offered.copied().unzip();
            request.from = Some(origins[self.select("Where do the tasks come from?", &labels, 0)?]);
        }
        if request.from == Some(Origin::Prd) && request.prd.is_none() {
            let is_readable = |path: &String| {
                Document::read(Path::new(path.trim()))
                    .and_then(|it| it.tasks())
                    .map(drop)
                    .map_err(|error| plain(&format!("{error:#}")))
            };
            let mut input = Input::with_theme(&*self.theme)
                .with_prompt("The document")
                .validate_with(is_readable);
            if let Some(likely) = tasks::candidates(&self.site.project.root).first() {
                input = input.default(plain(&likely.to_string_lossy()));
            }
            request.prd = Some(input.interact_text()?.trim().into());
        }
        Ok(())
    }

    /// Asks until the answer is a value of the key, or nothing.
    fn setting(&self, request: &mut Request, key: &'static str, question: &str) -> Result<()> {
        let is_valid = |text: &String| {
            if text.trim().is_empty() {
                Ok(())
            } else {
                keys::tidy(key, "It", text).map(drop)
            }
        };
        let input = Input::with_theme(&*self.theme)
            .with_prompt(question)
            .allow_empty(true)
            .validate_with(is_valid);
        if let Ok(value) = keys::tidy(key, "It", &input.interact_text()?) {
            request.choices.set(key, value);
        }
        Ok(())
    }

    fn confirm(&self, question: &str, default: bool) -> Result<bool> {
        // Waiting for Enter keeps the Enter that follows a typed "y" from answering the next question.
        Ok(Confirm::with_theme(&*self.theme)
            .with_prompt(question)
            .default(default)
            .wait_for_newline(true)
            .interact()?)
    }

    fn select(&self, question: &str, options: &[&str], default: usize) -> Result<usize> {
        Ok(Select::with_theme(&*self.theme)
            .with_prompt(question)
            .items(options)
            .default(default)
            .interact()?)
    }
}
