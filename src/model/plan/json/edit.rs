//! Adds elements to a JSON plan's list, laid out as their neighbours are.

use anyhow::{Context, Result};
use serde_json::json;

use super::list::{List, Shape, Titled};
use crate::model::plan::splice::Splice;
use crate::model::task::Task;

/// Adds open tasks after the others.
pub fn addition(text: &str, tag: Option<&str>, heading: &str, titles: &[String]) -> Result<Vec<Splice>> {
    let list = find(text, tag)?;
    let ids = list.objects.iter().map(|object| super::words(&object.value["id"]));
    let figures = ids.filter_map(|id| id.rsplit('-').next()?.parse::<u32>().ok());
    let first = u64::from(figures.max().unwrap_or(0)) + 1;
    let has_text_ids = list.objects.iter().any(|object| object.value["id"].is_string());
    let element = |(title, number): (&String, u64)| match list.shape {
        Shape::Stories => {
            json!({"id": format!("REVIEW-{number}"), "title": title, "description": heading, "passes": false})
        }
        Shape::TaskMaster => json!({
            "id": if has_text_ids { json!(number.to_string()) } else { json!(number) },
            "title": title, "description": heading, "status": "pending", "priority": "low",
            "dependencies": [], "subtasks": [],
        }),
    };
    let elements: Vec<_> = titles
        .iter()
        .zip(first..)
        .map(|pair| element(pair).to_string())
        .collect();
    Ok(insert(text, &list, list.objects.len(), &elements))
}

/// Puts back tasks of `before`, each ahead of the first later one that is still there. `kept` pairs old starts with new.
pub fn put_back(
    text: &str,
    tag: Option<&str>,
    removed: &[&Task],
    before: &str,
    kept: &[(usize, usize)],
) -> Result<Vec<Splice>> {
    let list = find(text, tag)?;
    let mut groups = vec![Vec::new(); list.objects.len() + 1];
    for task in removed {
        let next = kept.iter().filter(|(old, _)| *old > task.span.start).min();
        let place = next.and_then(|(_, new)| list.objects.iter().position(|object| object.span.start == *new));
        groups[place.unwrap_or(list.objects.len())].push(before[task.span.clone()].to_owned());
    }
    let groups = groups.iter().enumerate();
    Ok(groups
        .flat_map(|(place, elements)| insert(text, &list, place, elements))
        .collect())
}

fn find(text: &str, tag: Option<&str>) -> Result<List> {
    List::find(text, tag, Titled::Refused)?.context("it no longer holds a list of tasks. Put that back.")
}

fn insert(text: &str, list: &List, place: usize, elements: &[String]) -> Vec<Splice> {
    if elements.is_empty() {
        return Vec::new();
    }
    let inside = list.span.start + 1;
    let indent = list.objects.first().map_or("", |first| &text[inside..first.span.start]);
    let comma = format!(",{indent}");
    let joined = elements.join(&comma);
    vec![match (list.objects.get(place), list.objects.last()) {
        (Some(next), _) => Splice::insert(next.span.start, joined + &comma),
        (None, Some(last)) => Splice::insert(last.span.end, comma + &joined),
        (None, None) => Splice::insert(inside, joined),
    }]
}
