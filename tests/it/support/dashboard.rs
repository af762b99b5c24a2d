//! Starts `hank dash` on a free port, and asks it things as a browser would.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;
use std::process::Stdio;
use std::time::Duration;

use super::{HANK, Running, Scratch, Value};

pub struct Dashboard {
    pub process: Running,
    pub host: String,
    pub secret: String,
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
        let (host, secret) = address
            .strip_prefix("http://")
            .unwrap()
            .split_once("/#secret=")
            .unwrap();
        Self {
            process,
            host: host.to_owned(),
            secret: secret.to_owned(),
        }
    }

    pub fn ask(&self, request: &str, host: &str) -> Reply {
        self.send(request, &format!("Host: {host}\r\nOrigin: http://other.example"), "")
    }

    /// As the page would, with the secret.
    pub fn as_page(&self, request: &str, body: Value) -> Reply {
        let headers = format!(
            "Host: {0}\r\nOrigin: http://{0}\r\nAuthorization: Bearer {1}",
            self.host, self.secret
        );
        self.send(request, &headers, &body.to_string())
    }

    /// In HTTP/1.0, where a body is never cut into chunks.
    pub fn send(&self, request: &str, headers: &str, body: &str) -> Reply {
        let mut stream = TcpStream::connect(&self.host).unwrap();
        stream.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
        write!(
            stream,
            "{request} HTTP/1.0\r\n{headers}\r\nContent-Type: application/json\r\nContent-Length: {}\r\n\r\n{body}",
            body.len()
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
    pub fn text(self) -> String {
        std::io::read_to_string(self.body).unwrap()
    }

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
