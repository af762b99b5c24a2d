//! What hank remembers of each unfinished task, across runs and kills: its record, and the branch that holds its work.

mod branches;
mod store;
mod task_record;

pub use self::branches::{Branches, first_try_of};
pub use self::store::TaskRecords;
pub use self::task_record::{Baseline, Landed, Opinion, StagedFiles, TaskRecord, Tick, Ticks, UserFiles};
