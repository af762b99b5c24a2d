//! Starts `hank dash` on a free port, and asks it things as a browser would.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;
use std::process::Stdio;
use std::time::Duration;

use super::{HANK, Running, Scratch, Value};

pub struct Dashboard {
    pub process: Running,
    pub host: String,
}

pub struct Reply {
    pub status: u16,
    pub headers: String,
    body: BufReader<TcpStream>,
}

impl Dashboard {
    pub fn start(scratch: &Scratch, paths: &[&str]) -> Self {
        let mut command = scratch.command(HANK, &[&["dash", "--port", "0", "--no-open"], paths].concat());
        let mut process = Running(command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap());
        let address = BufReader::new(process.0.stdout.take().unwrap())
            .lines()
            .next()
            .unwrap()
            .unwrap();
        Self {
            process,
            host: address.strip_prefix("http://").unwrap().to_owned(),
        }
    }

    /// In HTTP/1.0, where a body is never cut into chunks.
    pub fn ask(&self, request: &str, host: &str) -> Reply {
        let mut stream = TcpStream::connect(&self.host).unwrap();
        stream.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
        write!(
            stream,
            "{request} HTTP/1.0\r\nHost: {host}\r\nOrigin: http://other.example\r\n\r\n"
        )
        .unwrap();
        let mut body = BufReader::new(stream);
        let headers: Vec<_> = (&mut body)
            .lines()
            .map(Result::unwrap)
            .take_while(|line| !line.is_empty())
            .collect();
        Reply {
            status: headers[0].split(' ').nth(1).unwrap().parse().unwrap(),
            headers: headers.join("\n"),
            body,
        }
    }

    pub fn get(&self, path: &str) -> Reply {
        self.ask(&format!("GET {path}"), &self.host)
    }

    pub fn json(&self, path: &str) -> Value {
        serde_json::from_reader(self.get(path).body).unwrap()
    }
}

impl Reply {
    /// The stream's next message that holds this text.
    pub fn message_with(&mut self, text: &str) -> Value {
        // A comment keeps a quiet stream alive every 15 seconds.
        let mut quiet = 0;
        let lines = (&mut self.body).lines().map(Result::unwrap).take_while(|line| {
            quiet += usize::from(line.starts_with(':'));
            quiet < 4
        });
        let found = lines
            .filter(|line| line.contains(text))
            .find_map(|line| line.strip_prefix("data: ")?.parse().ok());
        found.unwrap_or_else(|| panic!("no message holds {text:?}"))
    }
}
