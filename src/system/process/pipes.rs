//! A child's stdin and stdout, served without ever blocking.

use std::io::{self, ErrorKind, PipeReader, Read, Write};
use std::os::fd::AsFd;
use std::process::{ChildStdin, ChildStdout};

use process_wrap::std::ChildWrapper;
use rustix::event::{PollFd, PollFlags, Timespec, poll};

use super::stop::POLL;
use super::watcher::Watcher;

const READ_SIZE: usize = 64 * 1024;

pub struct Pipes<'a> {
    stdin: Option<ChildStdin>,
    stdout: Option<ChildStdout>,
    unsent: &'a [u8],
    buffer: Vec<u8>,
}

impl<'a> Pipes<'a> {
    pub fn of(child: &mut dyn ChildWrapper, input: &'a [u8]) -> io::Result<Self> {
        let stdin = child.stdin().take();
        let stdout = child.stdout().take();
        for pipe in stdin.iter().map(AsFd::as_fd).chain(stdout.iter().map(AsFd::as_fd)) {
            rustix::io::ioctl_fionbio(pipe, true)?;
        }
        Ok(Self {
            stdin,
            stdout,
            unsent: input,
            buffer: vec![0; READ_SIZE],
        })
    }

    /// Waits a moment for something to do, and says whether the process has exited.
    pub fn wait(&self, exited: &PipeReader) -> io::Result<bool> {
        let mut watched = vec![PollFd::new(exited, PollFlags::IN)];
        watched.extend(self.stdin.iter().map(|pipe| PollFd::new(pipe, PollFlags::OUT)));
        watched.extend(self.stdout.iter().map(|pipe| PollFd::new(pipe, PollFlags::IN)));
        let moment = Timespec::try_from(POLL).map_err(io::Error::other)?;
        rustix::io::retry_on_intr(|| poll(&mut watched, Some(&moment)))?;
        Ok(!watched[0].revents().is_empty())
    }

    pub fn feed(&mut self) {
        let Some(stdin) = &mut self.stdin else { return };
        match stdin.write(self.unsent) {
            Ok(written) if written < self.unsent.len() => self.unsent = &self.unsent[written..],
            Err(error) if is_transient(&error) => {}
            _ => self.stdin = None,
        }
    }

    pub fn drain(&mut self, reads: usize, watcher: &mut impl Watcher) {
        for _ in 0..reads {
            let Some(stdout) = &mut self.stdout else { return };
            match stdout.read(&mut self.buffer) {
                Ok(length @ 1..) => watcher.output(&self.buffer[..length]),
                Err(error) if is_transient(&error) => return,
                _ => self.stdout = None,
            }
        }
    }
}

fn is_transient(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted)
}
