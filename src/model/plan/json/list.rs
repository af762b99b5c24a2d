//! Finds the list of tasks in a JSON file.

use std::ops::Range;

use anyhow::{Context, Result, anyhow, bail};
use serde_json::Value;

use super::object::{Object, elements, place};
use crate::model::plan::outline::body;
use crate::model::text::{listing, one_line};

#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    Stories,
    TaskMaster,
}

/// Whether a bare list of things with titles will do, although none says whether it passes.
#[derive(Clone, Copy, PartialEq)]
pub enum Titled {
    Accepted,
    Refused,
}

pub struct List {
    pub shape: Shape,
    /// Brackets included.
    pub span: Range<usize>,
    pub objects: Vec<Object>,
    pub format: String,
}

impl Shape {
    pub fn noun(self) -> &'static str {
        match self {
            Self::Stories => "story",
            Self::TaskMaster => "task",
        }
    }
}

impl List {
    pub fn find(text: &str, tag: Option<&str>, titled: Titled) -> Result<Option<Self>> {
        let whole = serde_json::from_str(body(text))
            .map_err(|error| anyhow!("this is not valid JSON: {error}. Correct it there."))?;
        let whole = place(text, whole);
        let Some(top) = Object::at(text, whole.clone()) else {
            let list: Value = serde_json::from_str(&text[whole.clone()]).unwrap_or_default();
            let has_title = || {
                Object::at(text, elements(text, whole.clone())?.first()?.clone())?
                    .title()
                    .map(drop)
            };
            let will_do =
                any_has(&list, "passes") || is_empty(&list) || (titled == Titled::Accepted && has_title().is_some());
            return will_do.then(|| Self::at(text, whole, Shape::Stories, "")).transpose();
        };
        if let Some(span) = top.place_of("userStories") {
            return Self::at(text, span, Shape::Stories, "").map(Some);
        }
        let names = |wanted: fn(&Value) -> bool| -> Vec<&str> {
            let members = top.value.as_object().into_iter().flatten();
            members
                .filter(|(_, value)| wanted(value))
                .map(|(name, _)| name.as_str())
                .collect()
        };
        if let [name] = names(|list| any_has(list, "passes"))[..] {
            return top
                .place_of(name)
                .map(|span| Self::at(text, span, Shape::Stories, ""))
                .transpose();
        }
        let tags = names(has_tasks);
        if tags.is_empty() {
            let span = top.place_of("tasks").filter(|_| has_tasks(&top.value));
            return span.map(|span| Self::at(text, span, Shape::TaskMaster, "")).transpose();
        }
        let chosen = choose_tag(&top.value, &tags, tag)?;
        let span = top
            .place_of(chosen)
            .and_then(|span| Object::at(text, span)?.place_of("tasks"));
        let mut about = format!(", tag {}", one_line(chosen, 60));
        if tags.len() > 1 {
            about += &format!(" (not {})", listing(tags.iter().filter(|&&other| other != chosen), 5));
        }
        span.map(|span| Self::at(text, span, Shape::TaskMaster, &about))
            .transpose()
    }

    fn at(text: &str, span: Range<usize>, shape: Shape, about: &str) -> Result<Self> {
        let places = elements(text, span.clone()).context("`userStories` is not a list. Make it one.")?;
        let mut objects = Vec::new();
        for (element, number) in places.into_iter().zip(1..) {
            let problem = || {
                format!(
                    "{} {number} is not an object. Write it as the others are.",
                    shape.noun()
                )
            };
            objects.push(Object::at(text, element).with_context(problem)?);
        }
        let format = match shape {
            Shape::Stories => "stories in JSON, in order of priority".to_owned(),
            Shape::TaskMaster => format!("Task Master's tasks{about}, by dependencies and priority"),
        };
        Ok(Self {
            shape,
            span,
            objects,
            format,
        })
    }
}

/// Task Master keeps a list for each tag, and works on one at a time.
fn choose_tag<'a>(top: &Value, tags: &[&'a str], current: Option<&str>) -> Result<&'a str> {
    let filled: Vec<_> = tags
        .iter()
        .copied()
        .filter(|tag| !is_empty(&top[tag]["tasks"]))
        .collect();
    let named = |among: &[&'a str], name| among.iter().copied().find(|&tag| Some(tag) == name);
    if let Some(tag) = named(tags, current).or(named(&filled, Some("master"))) {
        return Ok(tag);
    }
    match filled[..] {
        [] => Ok(tags[0]),
        [only] => Ok(only),
        _ => bail!(
            "it has tasks under several tags: {}. Choose one with `task-master use-tag`.",
            listing(filled, 10)
        ),
    }
}

fn has_tasks(value: &Value) -> bool {
    let tasks = &value["tasks"];
    is_empty(tasks) || (any_has(tasks, "id") && any_has(tasks, "status"))
}

fn any_has(list: &Value, field: &str) -> bool {
    list.as_array()
        .is_some_and(|items| items.iter().any(|item| item.get(field).is_some()))
}

fn is_empty(list: &Value) -> bool {
    list.as_array().is_some_and(Vec::is_empty)
}
