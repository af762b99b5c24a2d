//! What a run's first lines say of its agents: who works, who pays, and which limit holds.

use crate::agent::{Agents, CostReports};
use crate::config::{Budget, DEFAULT_BUDGET_USD, Settings};
use crate::model::session::{Payer, Role};
use crate::model::text::dollars;
use crate::policy::roles;

pub fn who(settings: &Settings, role: Role) -> String {
    let model = match role {
        Role::Main => &settings.model,
        Role::Fallback => &settings.fallback_model,
    };
    let name = roles::title(settings, role);
    match (roles::other_agent(settings, role), model) {
        (_, None) => format!("{name}'s default model"),
        (None, Some(model)) => model.clone(),
        (Some(_), Some(model)) => format!("{name} with {model}"),
    }
}

pub fn paid_by(settings: &Settings, agents: &Agents) -> String {
    if settings.other_agent.is_some() {
        return format!(
            "its own account; {}",
            what_holds(agents.main.cost_reports(), settings.budget, "the budget")
        );
    }
    match agents.main.payer() {
        Payer::ApiKey => "an API key",
        Payer::Subscription => "a subscription; dollars are what the API would charge",
        Payer::Unknown => "Claude Code's login; if that is a subscription, the default budget is lifted",
    }
    .to_owned()
}

/// Empty if there is none.
pub fn fallback(settings: &Settings, agents: &Agents) -> String {
    let Some(agent) = &agents.fallback else {
        return String::new();
    };
    let budget = match settings.budget {
        Budget::Default => format!("its own budget of {}", dollars(DEFAULT_BUDGET_USD)),
        _ => "the budget".to_owned(),
    };
    let holds = what_holds(agent.cost_reports(), settings.budget, &budget);
    format!("{}, at Claude's usage limit; {holds}", who(settings, Role::Fallback))
}

fn what_holds(reports: CostReports, budget: Budget, budget_name: &str) -> String {
    match reports {
        CostReports::Never => "it reports no cost, so no budget holds it, only the loop and time limits".to_owned(),
        _ if budget == Budget::Unlimited => "there is no budget, only the loop and time limits".to_owned(),
        CostReports::Perhaps => {
            format!("{budget_name} holds between calls if it reports its cost, and else only the loop and time limits")
        }
        CostReports::AfterEachCall | CostReports::WithinEachCall => format!("{budget_name} is checked between calls"),
    }
}
