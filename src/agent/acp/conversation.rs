//! hank's side of the protocol: open a session, send one prompt, and answer the agent's questions.

use std::path::Path;
use std::pin::pin;

use agent_client_protocol::schema::ProtocolVersion;
use agent_client_protocol::v1::ConnectionTo;
use agent_client_protocol::v1::schema::{
    CancelNotification, Implementation, InitializeRequest, InitializeResponse, NewSessionRequest, PromptRequest,
    PromptResponse, RequestPermissionRequest, ResumeSessionRequest, SessionConfigOption, SessionId, StopReason,
};
use agent_client_protocol::{Agent, Client, ConnectTo, Error, UntypedMessage, on_receive_request};
use futures::channel::oneshot;
use futures::future::{Either, select};
use parking_lot::Mutex;

use super::options::{self, Wishes};
use super::permission::Gate;
use super::turn::Turn;
use crate::model::cost::Tokens;

/// Some agents end their turn at a refusal, and wait to be told what to do instead.
const AFTER_REFUSAL: &str = "This message is from hank. That tool call is not allowed in this run, and nobody is here to \
    allow it. Carry on without it, and end as you were asked to.";
const MOST_NUDGES: u32 = 3;

pub struct Script<'a> {
    pub dir: &'a Path,
    /// `None` opens a session and asks the model nothing.
    pub prompt: Option<&'a str>,
    pub resume: Option<&'a str>,
    pub wishes: Wishes<'a>,
    pub gate: &'a Gate,
}

/// How far a conversation got.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Stage {
    #[default]
    Starting,
    Resuming,
    ChoosingModel,
    Ready,
}

#[derive(Default)]
pub struct Conversation {
    pub stage: Stage,
    pub version: String,
    pub can_resume: bool,
    pub session_id: String,
    pub model: String,
    /// `None` if the prompt got no answer.
    pub stop_reason: Option<StopReason>,
    pub tokens: Tokens,
    /// Why it got no further.
    pub error: Option<Error>,
}

/// Returns once the agent has answered, or its output has ended.
pub fn hold(
    transport: impl ConnectTo<Client> + 'static,
    script: &Script,
    turn: &Mutex<Turn>,
    cancel: oneshot::Receiver<()>,
) -> Conversation {
    let mut conversation = Conversation::default();
    let connection = Client
        .v1()
        .on_receive_request(
            async |request: RequestPermissionRequest, responder, _agent| {
                responder.respond(script.gate.answer(&request, &mut turn.lock()))
            },
            on_receive_request!(),
        )
        .on_receive_request(
            async |_other: UntypedMessage, responder, _agent| responder.respond_with_error(Error::method_not_found()),
            on_receive_request!(),
        )
        .connect_with(transport, async |agent| {
            conversation.error = conversation.lead(&agent, script, turn, cancel).await.err();
            Ok(())
        });
    if let Err(error) = futures::executor::block_on(connection) {
        tracing::debug!("the connection to the agent broke: {error}");
    }
    conversation
}

impl Conversation {
    async fn lead(
        &mut self,
        agent: &ConnectionTo<Agent>,
        script: &Script<'_>,
        turn: &Mutex<Turn>,
        mut cancel: oneshot::Receiver<()>,
    ) -> Result<(), Error> {
        let hank = Implementation::new("hank", env!("CARGO_PKG_VERSION"));
        let hello = InitializeRequest::new(ProtocolVersion::V1).client_info(hank);
        self.greeted(agent.send_request(hello).block_task().await?);
        let offered = self.open_session(agent, script).await?;
        let session = SessionId::new(self.session_id.clone());

        self.stage = Stage::ChoosingModel;
        self.model = options::choose(agent, &session, offered, &script.wishes).await?;
        self.stage = Stage::Ready;

        let Some(prompt) = script.prompt else { return Ok(()) };
        turn.lock().prompted = true;
        let mut answer = self.prompt(agent, prompt, &mut cancel).await?;
        for _ in 0..MOST_NUDGES {
            if !turn.lock().take_end_at_refusal(answer.stop_reason) {
                break;
            }
            answer = self.prompt(agent, AFTER_REFUSAL, &mut cancel).await?;
        }
        self.stop_reason = Some(answer.stop_reason);
        Ok(())
    }

    async fn prompt(
        &mut self,
        agent: &ConnectionTo<Agent>,
        text: &str,
        cancel: &mut oneshot::Receiver<()>,
    ) -> Result<PromptResponse, Error> {
        let request = PromptRequest::new(self.session_id.clone(), vec![text.into()]);
        let answer = pin!(agent.send_request(request).block_task());
        let answer = match select(answer, cancel).await {
            Either::Left((answer, _)) => answer?,
            // An agent that is cancelled still reports its cost.
            Either::Right((_, answer)) => {
                agent.send_notification(CancelNotification::new(self.session_id.clone()))?;
                answer.await?
            }
        };
        if let Some(usage) = &answer.usage {
            self.tokens = self.tokens.plus(Tokens {
                input_tokens: usage.input_tokens,
                output_tokens: usage.output_tokens,
                cache_creation_input_tokens: usage.cached_write_tokens.unwrap_or_default(),
                cache_read_input_tokens: usage.cached_read_tokens.unwrap_or_default(),
            });
        }
        Ok(answer)
    }

    fn greeted(&mut self, greeting: InitializeResponse) {
        self.version = greeting.agent_info.map(|info| info.version).unwrap_or_default();
        // `session/load` is not used. It replays the history, in which an old status block would pass for a new one.
        self.can_resume = greeting.agent_capabilities.session_capabilities.resume.is_some();
    }

    async fn open_session(
        &mut self,
        agent: &ConnectionTo<Agent>,
        script: &Script<'_>,
    ) -> Result<Vec<SessionConfigOption>, Error> {
        let Some(id) = script.resume else {
            let opened = agent
                .send_request(NewSessionRequest::new(script.dir))
                .block_task()
                .await?;
            self.session_id = opened.session_id.to_string();
            return Ok(opened.config_options.unwrap_or_default());
        };
        self.stage = Stage::Resuming;
        if !self.can_resume {
            return Err(Error::method_not_found());
        }
        let request = ResumeSessionRequest::new(id.to_owned(), script.dir);
        let resumed = agent.send_request(request).block_task().await?;
        self.session_id = id.to_owned();
        Ok(resumed.config_options.unwrap_or_default())
    }
}
