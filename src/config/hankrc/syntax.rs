//! Reads the part of the shell's language that `.hankrc` may use. Nothing is expanded here.

#[derive(Debug, PartialEq)]
pub struct Error {
    pub line: usize,
    pub message: String,
}

impl std::fmt::Display for Error {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "line {}: {}", self.line, self.message)
    }
}

impl std::error::Error for Error {}

const MAX_NESTING: usize = 32;
const NO_COMMANDS: &str =
    "commands are never run here. Write the value itself, or put it in 'single quotes' to keep it as text.";

#[derive(Debug)]
pub enum Piece {
    Text(String),
    Variable { name: String, default: Option<Vec<Piece>> },
}

#[derive(Debug)]
pub struct Statement {
    pub line: usize,
    pub name: String,
    pub exported: bool,
    /// `None` for a bare `export NAME`.
    pub value: Option<Vec<Piece>>,
    /// Where it lies in the text, without any `export`.
    pub span: std::ops::Range<usize>,
}

#[derive(Clone, Copy, PartialEq)]
enum Within {
    Word,
    Quotes,
    Braces { quoted: bool },
}

struct Reader<'a> {
    whole: &'a str,
    rest: &'a str,
    line: usize,
    nesting: usize,
}

pub fn parse(text: &str) -> Result<Vec<Statement>, Error> {
    let mut reader = Reader {
        whole: text,
        rest: text.trim_start_matches('\u{feff}'),
        line: 1,
        nesting: 0,
    };
    let mut statements = Vec::new();
    while !reader.rest.is_empty() {
        reader.read_line(&mut statements)?;
    }
    Ok(statements)
}

impl<'a> Reader<'a> {
    /// Every kind of line ending reads as `\n`.
    fn peek(&self) -> Option<char> {
        self.rest.chars().next().map(|c| if c == '\r' { '\n' } else { c })
    }

    fn next(&mut self) -> Option<char> {
        let c = self.peek()?;
        self.rest = self.rest.strip_prefix("\r\n").unwrap_or(&self.rest[c.len_utf8()..]);
        self.line += usize::from(c == '\n');
        Some(c)
    }

    fn eat(&mut self, wanted: char) -> bool {
        self.peek() == Some(wanted) && self.next().is_some()
    }

    fn fail<T>(&self, message: impl Into<String>) -> Result<T, Error> {
        Err(Error {
            line: self.line,
            message: message.into(),
        })
    }

    /// Skips blanks, continuations and a comment, and says whether the line has more.
    fn has_more(&mut self) -> bool {
        loop {
            self.rest = self
                .rest
                .trim_start_matches(|c: char| c.is_whitespace() && !matches!(c, '\n' | '\r'));
            match self.rest.as_bytes() {
                [b'\\', b'\n' | b'\r', ..] => drop((self.next(), self.next())),
                [b'#', ..] => self.rest = self.rest.trim_start_matches(|c| !matches!(c, '\n' | '\r')),
                _ => return self.peek().is_some_and(|c| c != '\n'),
            }
        }
    }

    fn name(&mut self) -> &'a str {
        let length = self
            .rest
            .find(|c: char| !c.is_ascii_alphanumeric() && c != '_')
            .unwrap_or(self.rest.len());
        let is_name = !self.rest.starts_with(|c: char| c.is_ascii_digit());
        let (name, rest) = self.rest.split_at(if is_name { length } else { 0 });
        self.rest = rest;
        name
    }

    fn read_line(&mut self, statements: &mut Vec<Statement>) -> Result<(), Error> {
        let (mut exported, first) = (false, statements.len());
        while self.has_more() {
            let (line, start) = (self.line, self.whole.len() - self.rest.len());
            let name = self.name();
            let ends_word = self.peek().is_none_or(char::is_whitespace);
            let earlier = statements.get(first..).and_then(<[_]>::last);
            let value = match earlier {
                _ if !name.is_empty() && self.eat('=') => Some(self.pieces(Within::Word)?),
                None if name == "export" && ends_word && !exported => {
                    exported = true;
                    continue;
                }
                _ if !name.is_empty() && self.rest.trim_start_matches([' ', '\t']).starts_with('=') => {
                    return self.fail(format!("write {name}=value, with no spaces around the =."));
                }
                // After an assignment, a bare word is far more often the rest of a value that lacks its quotes.
                Some(Statement {
                    name, value: Some(_), ..
                }) => {
                    return self.fail(format!("the value of {name} has a space in it. Put it in quotes."));
                }
                _ if exported && ends_word => None,
                _ => return self.fail("this is not KEY=value. The file is read, never run, so remove the line."),
            };
            let span = start..self.whole.len() - self.rest.len();
            statements.push(Statement {
                line,
                name: name.to_owned(),
                exported,
                value,
                span,
            });
        }
        self.next();
        Ok(())
    }

    fn pieces(&mut self, within: Within) -> Result<Vec<Piece>, Error> {
        let (mut pieces, opened) = (Vec::new(), self.line);
        let quoted = matches!(within, Within::Quotes | Within::Braces { quoted: true });
        let mut previous = None;
        loop {
            if within == Within::Word && self.peek().is_none_or(char::is_whitespace) {
                return Ok(pieces);
            }
            let Some(c) = self.next() else {
                return Err(unclosed(opened, if within == Within::Quotes { "\"" } else { "}" }));
            };
            match c {
                '"' if within == Within::Quotes => return Ok(pieces),
                '}' if matches!(within, Within::Braces { .. }) => return Ok(pieces),
                '"' => pieces.extend(self.pieces(Within::Quotes)?),
                '\'' if !quoted => self.single_quoted(&mut pieces)?,
                '\\' => match self.next() {
                    Some('\n') | None => {}
                    Some(c) if quoted && !"$`\"\\".contains(c) => push(&mut pieces, &['\\', c]),
                    Some(c) => push(&mut pieces, &[c]),
                },
                '`' => return self.fail(NO_COMMANDS),
                '$' => pieces.push(self.variable(quoted)?),
                '~' if !quoted && matches!(previous, None | Some(':')) && self.ends_folder_name() => {
                    pieces.push(Piece::Variable {
                        name: "HOME".into(),
                        default: None,
                    });
                }
                '(' | ')' | ';' | '&' | '|' | '<' | '>' if within == Within::Word => {
                    return self.fail(format!("`{c}` cannot stand outside quotes. Put the value in quotes."));
                }
                '“' | '‘' if !quoted && previous.is_none() => {
                    return self.fail("this is a curly quote. Use a straight one: \" or '.");
                }
                c => push(&mut pieces, &[c]),
            }
            previous = Some(c);
        }
    }

    fn ends_folder_name(&self) -> bool {
        self.peek()
            .is_none_or(|c| c.is_whitespace() || matches!(c, '/' | ':' | '}'))
    }

    fn single_quoted(&mut self, pieces: &mut Vec<Piece>) -> Result<(), Error> {
        let opened = self.line;
        while !self.eat('\'') {
            push(pieces, &[self.next().ok_or_else(|| unclosed(opened, "'"))?]);
        }
        Ok(())
    }

    /// What follows a `$`.
    fn variable(&mut self, quoted: bool) -> Result<Piece, Error> {
        let braced = self.eat('{');
        let name = self.name().to_owned();
        let unsupported = "only $NAME, ${NAME} and ${NAME:-default} are understood. For a plain $, write \\$.";
        match self.peek() {
            _ if !name.is_empty() && (!braced || self.eat('}')) => Ok(Piece::Variable { name, default: None }),
            _ if self.nesting == MAX_NESTING => self.fail("the defaults are nested too deeply. Simplify the value."),
            _ if !name.is_empty() && self.eat(':') && self.eat('-') => {
                self.nesting += 1;
                let default = Some(self.pieces(Within::Braces { quoted })?);
                self.nesting -= 1;
                Ok(Piece::Variable { name, default })
            }
            _ if braced => self.fail(unsupported),
            Some('(') => self.fail(NO_COMMANDS),
            Some('0'..='9' | '$' | '?' | '!' | '#' | '@' | '*' | '-' | '[') => self.fail(unsupported),
            Some('\'' | '"') if !quoted => self.fail(unsupported),
            _ => Ok(Piece::Text("$".into())),
        }
    }
}

fn push(pieces: &mut Vec<Piece>, characters: &[char]) {
    match pieces.last_mut() {
        Some(Piece::Text(text)) => text.extend(characters),
        _ => pieces.push(Piece::Text(characters.iter().collect())),
    }
}

fn unclosed(line: usize, closer: &str) -> Error {
    Error {
        line,
        message: format!("a closing {closer} is missing. Add it where the value ends."),
    }
}
