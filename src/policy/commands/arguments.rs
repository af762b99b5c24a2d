//! Sorts a command's arguments into options and operands, as most programs do.

/// Whether a name is in a list of names with spaces between them.
pub fn is_listed(list: &str, name: &str) -> bool {
    list.split(' ').any(|listed| listed == name) && !name.is_empty()
}

#[derive(Default)]
pub struct Arguments<'a> {
    /// `-xf a` is `-x`, and `-f` with a value.
    options: Vec<(String, Option<&'a str>)>,
    pub operands: Vec<&'a str>,
}

impl<'a> Arguments<'a> {
    /// `valued` lists the options that take a value.
    pub fn parse(mut args: &'a [String], valued: &str) -> Self {
        let mut parsed = Self::default();
        while let Some((word, rest)) = args.split_first() {
            if word == "--" {
                parsed.operands.extend(rest.iter().map(String::as_str));
                break;
            }
            if is_option(word) {
                args = parsed.take_option(word, rest, valued);
            } else {
                parsed.operands.push(word);
                args = rest;
            }
        }
        parsed
    }

    /// The options before the first operand, and the words from there on: for a program that runs another.
    pub fn leading(mut args: &'a [String], valued: &str) -> (Self, &'a [String]) {
        let mut parsed = Self::default();
        while let Some((word, rest)) = args.split_first() {
            if word == "--" {
                return (parsed, rest);
            }
            if !is_option(word) {
                break;
            }
            args = parsed.take_option(word, rest, valued);
        }
        (parsed, args)
    }

    /// Returns the words that are left.
    fn take_option(&mut self, word: &'a str, rest: &'a [String], valued: &str) -> &'a [String] {
        if word.starts_with("--") {
            match word.split_once('=') {
                Some((name, value)) => self.options.push((name.to_owned(), Some(value))),
                None if is_listed(valued, word) => return self.take_value(word.to_owned(), rest),
                None => self.options.push((word.to_owned(), None)),
            }
            return rest;
        }
        for (at, letter) in word.char_indices().skip(1) {
            let name = format!("-{letter}");
            let attached = &word[at + letter.len_utf8()..];
            if !is_listed(valued, &name) {
                self.options.push((name, None));
            } else if attached.is_empty() {
                return self.take_value(name, rest);
            } else {
                self.options.push((name, Some(attached)));
                break;
            }
        }
        rest
    }

    fn take_value(&mut self, name: String, rest: &'a [String]) -> &'a [String] {
        self.options.push((name, rest.first().map(String::as_str)));
        rest.get(1..).unwrap_or_default()
    }

    /// Whether any of these options is given.
    pub fn has(&self, names: &str) -> bool {
        self.options.iter().any(|(name, _)| is_listed(names, name))
    }

    /// Whether a long option is given, whole or cut to no less than `shortest`.
    pub fn has_short_for(&self, whole: &str, shortest: &str) -> bool {
        let is_it = |name: &String| whole.starts_with(name.as_str()) && name.starts_with(shortest);
        self.options.iter().any(|(name, _)| is_it(name))
    }

    pub fn values(&self, names: &str) -> Vec<&'a str> {
        let named = self.options.iter().filter(|(name, _)| is_listed(names, name));
        named.filter_map(|(_, value)| *value).collect()
    }

    pub fn value(&self, names: &str) -> Option<&'a str> {
        self.values(names).pop()
    }

    /// The operands after the first few.
    pub fn after(&self, skipped: usize) -> &[&'a str] {
        self.operands.get(skipped..).unwrap_or_default()
    }
}

fn is_option(word: &str) -> bool {
    word.len() > 1 && word.starts_with('-')
}
