//! Other tools to time beside hank, as the command line names them.

/// A peer's command lines are run by `sh` in a scratch repository, with a scratch home and `claude` on the `PATH`.
#[derive(clap::Args)]
pub struct Peers {
    /// A loop runner, which is to work through $TASKS tasks on $WORKERS workers
    #[arg(long, value_name = "NAME=COMMAND LINE", value_parser = named)]
    peer: Vec<(String, String)>,
    /// A planning hook, which is to answer $EVENT: one of the events of `hank hook`
    #[arg(long, value_name = "NAME=COMMAND LINE", value_parser = named)]
    peer_hook: Vec<(String, String)>,
    /// Writes a peer's settings and its $TASKS tasks. It is not timed, and what it writes is committed
    #[arg(long, value_name = "NAME=COMMAND LINE", value_parser = named)]
    peer_setup: Vec<(String, String)>,
    /// The words with which the agent tells a peer that a task is done
    #[arg(long, value_name = "NAME=TEXT", value_parser = named)]
    peer_says: Vec<(String, String)>,
}

#[derive(Clone, Copy)]
pub struct Peer<'a> {
    pub name: &'a str,
    pub command: &'a str,
    pub says: &'a str,
    setup: &'a str,
}

impl Peers {
    pub fn runners(&self) -> impl Iterator<Item = Peer<'_>> {
        self.peer.iter().map(|named| self.complete(named))
    }

    pub fn hooks(&self) -> impl Iterator<Item = Peer<'_>> {
        self.peer_hook.iter().map(|named| self.complete(named))
    }

    fn complete<'a>(&'a self, (name, command): &'a (String, String)) -> Peer<'a> {
        let find = |list: &'a [(String, String)]| list.iter().find(|each| each.0 == *name).map_or("", |each| &each.1);
        Peer {
            name,
            command,
            says: find(&self.peer_says),
            setup: find(&self.peer_setup),
        }
    }
}

impl Peer<'_> {
    pub fn set_up(&self, scratch: &mut crate::support::Scratch, tasks: usize, workers: usize) {
        scratch.set("TASKS", tasks).set("WORKERS", workers).sh(self.setup);
        scratch.sh("git add -A && git commit -q --allow-empty -m peer");
    }
}

fn named(argument: &str) -> Result<(String, String), &'static str> {
    let (name, value) = argument
        .split_once('=')
        .ok_or("write the peer's name, then `=`, then the rest")?;
    Ok((name.to_owned(), value.to_owned()))
}
