//! Reads the JUnit XML reports that `VERIFY_REPORT` names, as a stream.

use std::collections::BTreeMap;
use std::io::BufRead;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

use super::names::Names;
use crate::model::test_results::{TestOutcome, TestResults};

/// The reports as they were before the command ran. One that it leaves untouched says nothing about this tree.
pub struct Reports {
    pattern: String,
    earlier: BTreeMap<PathBuf, SystemTime>,
}

impl Reports {
    /// `setting` is a file, a folder of reports, or a pattern such as `**/surefire-reports/*.xml`.
    pub fn before_run(root: &Path, setting: &str) -> Self {
        let root = glob::Pattern::escape(&root.to_string_lossy());
        let pattern = Path::new(&root).join(setting).to_string_lossy().into_owned();
        let earlier = find(&pattern);
        Self { pattern, earlier }
    }

    pub fn read(&self, names: &Names) -> TestResults {
        let mut results = TestResults::default();
        for (path, written) in find(&self.pattern) {
            if self.earlier.get(&path) == Some(&written) {
                continue;
            }
            let read = Reader::from_file(&path).and_then(|reader| read_cases(reader, names, &mut results));
            if let Err(error) = read {
                tracing::warn!("cannot read all of the test report {}: {error}", path.display());
            }
        }
        results
    }
}

fn find(pattern: &str) -> BTreeMap<PathBuf, SystemTime> {
    let patterns = [
        pattern.to_owned(),
        format!("{}/**/*.xml", pattern.trim_end_matches('/')),
    ];
    let paths = patterns.iter().flat_map(|it| glob::glob(it)).flatten().flatten();
    let stamped = |path: PathBuf| {
        let metadata = path.metadata().ok().filter(std::fs::Metadata::is_file)?;
        Some((path, metadata.modified().ok()?))
    };
    paths.filter_map(stamped).collect()
}

struct Case {
    class: String,
    name: String,
    outcome: TestOutcome,
}

fn read_cases(mut reader: Reader<impl BufRead>, names: &Names, results: &mut TestResults) -> quick_xml::Result<()> {
    reader.config_mut().expand_empty_elements = true;
    let mut buffer = Vec::new();
    let mut suite = String::new();
    let mut open: Option<Case> = None;
    loop {
        match reader.read_event_into(&mut buffer)? {
            Event::Start(tag) => match (tag.local_name().as_ref(), &mut open) {
                ("testsuite", _) => suite = attribute(&tag, "name").unwrap_or_default(),
                ("testcase", _) => {
                    open = Some(Case {
                        class: attribute(&tag, "classname").unwrap_or_else(|| suite.clone()),
                        name: attribute(&tag, "name").unwrap_or_default(),
                        outcome: TestOutcome::Passed,
                    });
                }
                ("failure" | "error", Some(case)) => case.outcome = TestOutcome::Failed,
                ("skipped", Some(case)) if case.outcome == TestOutcome::Passed => case.outcome = TestOutcome::Skipped,
                _ => {}
            },
            Event::End(tag) if tag.local_name().as_ref() == "testcase" => {
                if let Some(case) = open.take() {
                    names.add(results, &case.class, &case.name, case.outcome);
                }
            }
            Event::Eof => return Ok(()),
            _ => {}
        }
        buffer.clear();
    }
}

fn attribute(tag: &BytesStart, name: &str) -> Option<String> {
    let attribute = tag.try_get_attribute(name).ok()??;
    Some(attribute.normalized_value(XmlVersion::Implicit1_0).ok()?.into_owned())
}
