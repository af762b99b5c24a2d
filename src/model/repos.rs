//! Parses `.repos.json`, and puts the repositories in the order in which they are run.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap, HashMap};
use std::path::PathBuf;

use anyhow::{Result, anyhow, bail, ensure};
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::{Incoming, algo::kosaraju_scc};
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::text::{listing, one_line};

pub const MOST_REPOS: usize = 1000;
const EXAMPLE: &str = r#"[{"name": "api", "path": "../api", "deps": ["core"]}]"#;

#[derive(Clone, Debug, PartialEq)]
pub struct Repo {
    pub name: String,
    /// Absolute, or relative to the hub's root.
    pub path: PathBuf,
    pub deps: Vec<String>,
    /// Lower goes first.
    pub priority: Option<i64>,
}

#[derive(Deserialize)]
#[serde(expecting = "a repository")]
struct Entry {
    name: String,
    path: PathBuf,
    deps: Option<Vec<String>>,
    #[serde(default, deserialize_with = "whole_number")]
    priority: Option<i64>,
    #[serde(flatten)]
    other: BTreeMap<String, IgnoredAny>,
}

/// `2`, `2.0` or `"2"`.
fn whole_number<'de, D: serde::Deserializer<'de>>(input: D) -> Result<Option<i64>, D::Error> {
    let Some(value) = Option::<serde_json::Value>::deserialize(input)? else {
        return Ok(None);
    };
    let written = value.to_string();
    let number = written.trim_matches(['"', ' ']).trim_end_matches(".0").parse();
    number
        .map(Some)
        .map_err(|_| serde::de::Error::custom("`priority` is not a whole number"))
}

/// Each repository comes after those it depends on. `priority`, then the file's order, breaks ties.
pub fn parse(text: &str) -> Result<Vec<Repo>> {
    let entries: Vec<Entry> = serde_json::from_str(text.trim_start_matches('\u{feff}'))
        .map_err(|error| anyhow!("{error}. Write a list such as {EXAMPLE}"))?;
    ensure!(
        !entries.is_empty(),
        "it lists no repository. Write a list such as {EXAMPLE}"
    );
    ensure!(
        entries.len() <= MOST_REPOS,
        "it lists {} repositories, and the limit is 1,000. Split it.",
        entries.len()
    );
    let repos = entries.into_iter().map(checked).collect::<Result<Vec<_>>>()?;
    let graph = graph_of(&repos)?;
    refuse_cycles(&graph, &repos)?;
    Ok(order(&graph, &repos).map(|index| repos[index].clone()).collect())
}

fn checked(
    Entry {
        name,
        path,
        deps,
        priority,
        other,
    }: Entry,
) -> Result<Repo> {
    ensure!(
        !name.trim().is_empty(),
        "the repository at {} has an empty name. Give it one.",
        path.display()
    );
    ensure!(
        !path.as_os_str().is_empty(),
        "`{name}` has an empty path. Give its folder."
    );
    // A misspelt `deps` would let a repository run before what it needs.
    if let (None, Some(key)) = (&deps, other.keys().next()) {
        bail!(
            "`{name}` has `{}` but no `deps`. List what it depends on as \"deps\": [].",
            one_line(key, 60)
        );
    }
    Ok(Repo {
        name,
        path,
        deps: deps.unwrap_or_default(),
        priority,
    })
}

/// Edges run from a dependency to its dependant, and nodes are numbered as in the file.
fn graph_of(repos: &[Repo]) -> Result<DiGraph<(), ()>> {
    let (mut graph, mut nodes) = (DiGraph::new(), HashMap::new());
    for Repo { name, .. } in repos {
        let first = nodes.insert(name, graph.add_node(())).is_none();
        ensure!(first, "the name `{name}` is repeated. Give each repository its own.");
    }
    for Repo { name, deps, .. } in repos {
        for dep in deps {
            let Some(&needed) = nodes.get(dep) else {
                bail!("`{name}` depends on `{dep}`, which is unknown. List it, or take it out of `deps`.");
            };
            graph.add_edge(needed, nodes[name], ());
        }
    }
    Ok(graph)
}

fn refuse_cycles(graph: &DiGraph<(), ()>, repos: &[Repo]) -> Result<()> {
    let circular = |group: &Vec<NodeIndex>| group.len() > 1 || graph.contains_edge(group[0], group[0]);
    let Some(mut cycle) = kosaraju_scc(graph).into_iter().find(circular) else {
        return Ok(());
    };
    cycle.sort();
    let names = listing(cycle.iter().map(|node| format!("`{}`", repos[node.index()].name)), 20);
    bail!("there is a dependency cycle through {names}. Take one of its links out of `deps`.")
}

fn order<'a>(graph: &'a DiGraph<(), ()>, repos: &'a [Repo]) -> impl Iterator<Item = usize> + 'a {
    let rank = |index: usize| Reverse((repos[index].priority.is_none(), repos[index].priority, index));
    let mut awaited: Vec<_> = graph
        .node_indices()
        .map(|node| graph.edges_directed(node, Incoming).count())
        .collect();
    let mut ready: BinaryHeap<_> = (0..repos.len())
        .filter(|&index| awaited[index] == 0)
        .map(rank)
        .collect();
    std::iter::from_fn(move || {
        let Reverse((.., index)) = ready.pop()?;
        for dependant in graph.neighbors(NodeIndex::new(index)).map(NodeIndex::index) {
            awaited[dependant] -= 1;
            if awaited[dependant] == 0 {
                ready.push(rank(dependant));
            }
        }
        Some(index)
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn file(repos: &[(&str, &[&str], Option<i64>)]) -> String {
        let entry = |&(name, deps, priority)| json!({"name": name, "path": name, "deps": deps, "priority": priority});
        serde_json::Value::from_iter(repos.iter().map(entry)).to_string()
    }

    #[test]
    fn dependencies_come_first_then_priority_then_the_files_order() {
        let text = file(&[
            ("web", &["api", "api"], Some(0)),
            ("docs", &[], None),
            ("blog", &[], None),
            ("api", &[], Some(2)),
            ("cli", &[], Some(1)),
        ]);
        let names: Vec<_> = parse(&format!("\u{feff}{text}\r\n"))
            .unwrap()
            .into_iter()
            .map(|repo| repo.name)
            .collect();
        assert_eq!(names, ["cli", "api", "web", "docs", "blog"]);
    }

    #[test]
    fn a_bad_list_is_refused_by_name() {
        for (text, complaint) in [
            (
                file(&[("c", &["a"], None), ("a", &["b"], None), ("b", &["a"], None)]),
                "cycle through `a`, `b`.",
            ),
            (file(&[("a", &["a"], None)]), "cycle through `a`."),
            (file(&[("a", &["ghost"], None)]), "`ghost`, which is unknown"),
            (file(&[("a", &[], None), ("a", &[], None)]), "`a` is repeated"),
            (file(&vec![("a", &[][..], None); MOST_REPOS + 1]), "limit is 1,000"),
            (
                r#"[{"name": "a", "path": "a", "depends": ["b"]}]"#.to_owned(),
                "`depends` but no `deps`",
            ),
            ("[\n{\"name\": \"a\"}]".to_owned(), "missing field `path` at line 2"),
            ("[]".to_owned(), "no repository"),
        ] {
            let error = parse(&text).unwrap_err().to_string();
            assert!(error.contains(complaint), "{error}");
        }
    }

    #[test]
    fn a_priority_may_be_written_with_a_point_or_as_text() {
        let read = |priority: &str| parse(&format!(r#"[{{"name": "a", "path": "a", "priority": {priority}}}]"#));
        assert_eq!(
            ["20", "20.0", "\"20\""].map(|written| read(written).unwrap()[0].priority),
            [Some(20); 3]
        );
        assert!(read("\"soon\"").unwrap_err().to_string().contains("line 1"));
    }
}
