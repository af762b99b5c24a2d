//! Lists the machine's processes: through `/proc` on Linux, where it is done after every call and must be quick, and
//! through `sysinfo` elsewhere.

#[cfg(target_os = "linux")]
mod linux;
/// Compiled on Linux too when testing, so that it is not left untried.
#[cfg(any(test, not(target_os = "linux")))]
mod portable;

#[cfg(target_os = "linux")]
pub use self::linux::{Listing, command_line, kin};
#[cfg(not(target_os = "linux"))]
pub use self::portable::{Listing, command_line, kin};

#[cfg(test)]
mod tests {
    use std::io::Read;
    use std::process::{Command, Stdio};

    use process_wrap::std::{CommandWrap, ProcessSession};

    use super::*;
    use crate::system::process::mark::{LOOP_VARIABLE, Marked, RUN_VARIABLE};

    #[test]
    fn both_ways_find_a_marked_process_and_its_kin() {
        let native = Listing::from_now_on();
        let portable = portable::Listing::from_now_on();
        let run_id = uuid::Uuid::new_v4().to_string();
        let mut command = Command::new("sh");
        command.args(["-c", "echo; read line"]);
        command.envs([(RUN_VARIABLE, run_id.as_str()), (LOOP_VARIABLE, "7")]);
        command.stdin(Stdio::piped()).stdout(Stdio::piped());
        // The session that the tests run in may have no leader, as in a container.
        let mut child = CommandWrap::from(command).wrap(ProcessSession).spawn().unwrap();
        child.stdout().take().unwrap().read_exact(&mut [0]).unwrap();
        let found = [
            native.of(&run_id, Some(7)),
            portable.of(&run_id, None),
            portable.of(&run_id, Some(8)),
        ];
        let marked = [native.marked(), portable.marked()];
        let kin = [kin(), portable::kin()];
        let command_lines = [command_line(child.id()), portable::command_line(child.id())];
        child.wait().unwrap();

        let pid = child.id();
        let parent = std::process::id();
        let command = "sh -c echo; read line".to_owned();
        assert_eq!(command_lines, [command.as_str(); 2]);
        let expected = Marked {
            pid,
            parent,
            run_id,
            loop_number: 7,
            command,
        };
        assert_eq!(found, [vec![pid], vec![pid], vec![]]);
        assert!(marked.iter().all(|found| found.contains(&expected)));
        for alive in kin {
            let child = alive.iter().find(|process| process.pid == pid).unwrap();
            assert_eq!([child.parent, child.session], [parent, pid]);
        }
    }
}
