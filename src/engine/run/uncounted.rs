//! Tells the user when the plan says nothing that hank can check off.

use anyhow::Result;

use crate::engine::request::Mission;
use crate::engine::services::Services;
use crate::model::ending::Ending;
use crate::model::event::Topic;
use crate::model::plan::HOW_TO_COUNT;
use crate::sources::Closing;

pub fn say_at_start(services: Services) -> Result<()> {
    let Services { context, tasks, .. } = services;
    if context.mission != Mission::Build || tasks.closing != Closing::Checkbox || tasks.sync()?.board.counted {
        return Ok(());
    }
    let plan = tasks.plan_name();
    let message = format!("{plan} is uncounted: it has no task to hand out, so the agent chooses. {HOW_TO_COUNT}");
    context.recorder.notice(Topic::Info, message)
}

pub fn say_at_end(services: Services, ending: &mut Ending) {
    let Services { context, tasks, .. } = services;
    let has_worked = context.mission.builds() && context.recorder.state(|state| state.loop_count > 0);
    if has_worked && !tasks.latest().board.counted {
        let plan = tasks.plan_name();
        ending.message += &format!("\n{plan} is uncounted, so hank cannot tell whether all that it asks for is done.");
    }
}
