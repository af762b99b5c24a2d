//! The judge's answer.

#[derive(Clone, Debug, PartialEq)]
pub enum Ruling {
    Allow,
    /// It would do harm.
    Deny(Refusal),
    /// It cannot be vouched for. Claude Code's own rules decide, and any other agent is refused.
    Unknown(Refusal),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Refusal {
    /// A clause about the command, such as "it writes /etc/hosts, which is outside the project".
    pub reason: String,
    /// With these in `EXTRA_TOOLS`, the whole command is allowed. Empty where no rule would, or should, allow it.
    pub rules: Vec<String>,
}

impl Ruling {
    /// `None` if the command is allowed.
    pub fn refusal(self) -> Option<Refusal> {
        match self {
            Self::Allow => None,
            Self::Deny(refusal) | Self::Unknown(refusal) => Some(refusal),
        }
    }

    pub(super) fn deny(reason: impl Into<String>, rule: Option<String>) -> Self {
        Self::Deny(Refusal::new(reason.into(), rule))
    }

    pub(super) fn unknown(reason: impl Into<String>, rule: Option<String>) -> Self {
        Self::Unknown(Refusal::new(reason.into(), rule))
    }

    /// The ruling on a command that does both things.
    pub(super) fn and(self, other: Self) -> Self {
        match (self, other) {
            (Self::Allow, ruling) | (ruling, Self::Allow) => ruling,
            (Self::Unknown(first), Self::Unknown(second)) => Self::Unknown(first.and(second)),
            (Self::Deny(first), Self::Deny(second) | Self::Unknown(second))
            | (Self::Unknown(second), Self::Deny(first)) => Self::Deny(first.and(second)),
        }
    }
}

impl Refusal {
    fn new(reason: String, rule: Option<String>) -> Self {
        Self {
            reason,
            rules: rule.into_iter().collect(),
        }
    }

    /// Keeps this reason. Rules that would allow only a part of the command are no advice.
    fn and(mut self, other: Self) -> Self {
        if self.rules.is_empty() || other.rules.is_empty() {
            self.rules.clear();
            return self;
        }
        for rule in other.rules {
            if !self.rules.contains(&rule) {
                self.rules.push(rule);
            }
        }
        self
    }
}
