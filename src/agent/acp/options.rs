//! Chooses a session's model and effort.

use agent_client_protocol::v1::ConnectionTo;
use agent_client_protocol::v1::schema::{
    SessionConfigKind, SessionConfigOption, SessionConfigOptionCategory as Category, SessionConfigValueId, SessionId,
    SetSessionConfigOptionRequest,
};
use agent_client_protocol::{Agent, Error, UntypedMessage};
use serde_json::json;

#[derive(Default)]
pub struct Wishes<'a> {
    pub model: Option<&'a str>,
    pub effort: Option<&'a str>,
}

/// Gives the model's name, if it is known. Fails if the agent refuses the model.
pub async fn choose(
    agent: &ConnectionTo<Agent>,
    session: &SessionId,
    mut offered: Vec<SessionConfigOption>,
    wishes: &Wishes<'_>,
) -> Result<String, Error> {
    let set = |option: &SessionConfigOption, value: &str| {
        let value = SessionConfigValueId::new(value.to_owned());
        let request = SetSessionConfigOptionRequest::new(session.clone(), option.id.clone(), value);
        agent.send_request(request).block_task()
    };
    match (wishes.model, find(&offered, Category::Model)) {
        (None, _) => {}
        (Some(model), Some(option)) => offered = set(option, model).await?.config_options,
        // The protocol's older way, which Gemini CLI still has.
        (Some(model), None) => {
            let request = UntypedMessage::new("session/set_model", json!({"sessionId": session, "modelId": model}))?;
            agent.send_request(request).block_task().await?;
        }
    }
    // Each model has its own levels. One that lacks this level works at its default.
    if let Some(effort) = wishes.effort
        && let Some(option) = find(&offered, Category::ThoughtLevel)
        && let Err(error) = set(option, effort).await
    {
        tracing::debug!("the agent has no effort `{effort}`: {error}");
    }
    Ok(match find(&offered, Category::Model).map(|option| &option.kind) {
        Some(SessionConfigKind::Select(choice)) => choice.current_value.to_string(),
        _ => wishes.model.unwrap_or_default().to_owned(),
    })
}

fn find(offered: &[SessionConfigOption], category: Category) -> Option<&SessionConfigOption> {
    offered
        .iter()
        .find(|option| option.category.as_ref() == Some(&category))
}
