//! What hank reads of GitHub's issues. octocrab's own models would lose a whole page to one deleted user.

use jiff::Timestamp;
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::text::one_line;

#[derive(Clone, Debug, Default, Deserialize)]
pub struct Repository {
    pub id: u64,
    pub full_name: String,
    pub default_branch: String,
    pub has_issues: bool,
    #[serde(default)]
    pub archived: bool,
}

#[derive(Clone, Debug, Default, Deserialize)]
pub struct User {
    pub login: String,
    #[serde(default, rename = "type")]
    pub kind: String,
}

/// Who wrote an issue or a comment.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Author {
    /// `None` once the account is deleted.
    pub user: Option<User>,
    pub author_association: Option<String>,
}

#[derive(Clone, Debug, Default, Deserialize)]
pub struct Label {
    pub name: String,
}

#[derive(Clone, Debug, Default, Deserialize)]
pub struct Issue {
    pub number: u64,
    pub title: String,
    pub body: Option<String>,
    pub state: String,
    #[serde(flatten)]
    pub author: Author,
    pub labels: Vec<Label>,
    /// How many there are.
    #[serde(default)]
    pub comments: u64,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
    pub pull_request: Option<IgnoredAny>,
    pub issue_dependencies_summary: Option<Dependencies>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Dependencies {
    /// Open issues only.
    pub blocked_by: u64,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Comment {
    pub id: u64,
    pub body: Option<String>,
    #[serde(flatten)]
    pub author: Author,
    pub html_url: String,
    pub created_at: Option<Timestamp>,
}

/// An issue's text as GraphQL gives it.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct IssueText {
    pub title: String,
    pub body: String,
    /// Of the body alone. `None` if it never was.
    pub last_edited_at: Option<Timestamp>,
}

/// Something that happened to an issue.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct IssueEvent {
    pub id: u64,
    pub event: String,
    pub actor: Option<User>,
    pub label: Option<Label>,
    pub created_at: Timestamp,
}

/// What a person may do in the repository.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Role {
    pub permission: String,
    pub role_name: String,
    /// A custom role shows its base only here.
    pub user: Option<RoleHolder>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct RoleHolder {
    pub permissions: Option<Permissions>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Permissions {
    pub triage: bool,
}

impl Author {
    pub fn login(&self) -> Option<&str> {
        self.user.as_ref().map(|user| user.login.as_str())
    }

    pub fn is_app(&self) -> bool {
        self.user.as_ref().is_some_and(|user| user.kind == "Bot")
    }

    pub fn owns_repository(&self) -> bool {
        self.user.is_some() && self.author_association.as_deref() == Some("OWNER")
    }
}

impl Comment {
    pub fn text(&self) -> &str {
        self.body.as_deref().unwrap_or_default().trim()
    }
}

impl Issue {
    pub fn is_open(&self) -> bool {
        self.state == "open"
    }

    /// GitHub does not tell labels apart by letter case.
    pub fn has(&self, label: &str) -> bool {
        self.labels.iter().any(|own| own.name.eq_ignore_ascii_case(label))
    }

    /// The title on one line, safe for a terminal.
    pub fn headline(&self) -> String {
        one_line(&self.title, 256)
    }
}
