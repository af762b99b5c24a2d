//! Keeps an agent's stream as it came, but for hank's secrets.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Write};

use crate::system::secrets::Redactor;

pub struct RawLog<'a> {
    file: Option<&'a File>,
    redactor: Redactor,
    /// Nothing more is written after it.
    pub error: Option<io::Error>,
}

impl<'a> RawLog<'a> {
    pub fn new(file: Option<&'a File>) -> Self {
        Self {
            file,
            redactor: Redactor::default(),
            error: None,
        }
    }

    /// Logs the bytes, and gives them back without the secrets.
    pub fn pass<'b>(&mut self, bytes: &'b [u8]) -> Cow<'b, [u8]> {
        let bytes = self.redactor.pass(bytes);
        if let Some(mut file) = self.file
            && self.error.is_none()
        {
            self.error = file.write_all(&bytes).err();
        }
        bytes
    }
}
