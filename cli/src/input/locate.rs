//! Finds a path in an object's text. Only objects with something to report are read this second time.

use std::collections::HashMap;
use std::rc::Rc;

use write_guard_policy::internal::server::privacy::{embeds_private, is_private};
use write_guard_policy::internal::value::path::{Path, Step};
use write_guard_policy::internal::value::text::{printable, shorten};

use super::events::{self, Event, EventData, Events, Fault};
use super::yaml::is_merge_key;
use super::{Object, Source};

/// Counting the columns of minified JSON, for each finding, would take quadratic time.
const LONGEST_COUNTED_LINE: usize = 1 << 16;
const MOST_INDENTATION: usize = 120;

/// A place in a text, counted from 1, and the YAML that is there.
#[derive(Clone, Default)]
pub struct Place {
    pub line: usize,
    pub column: Option<usize>,
    /// Indentation, and then the key and value; either may be empty.
    pub excerpt: [String; 2],
}

impl Place {
    pub fn at(source: &Source, offset: usize, excerpt: String) -> Self {
        let before = source.before(offset);
        let width = (before.len() <= LONGEST_COUNTED_LINE).then(|| before.chars().count());
        let indentation = match width.filter(|width| *width <= MOST_INDENTATION) {
            Some(_) if before.chars().all(|c| c == ' ' || c == '-') => before.into(),
            width => " ".repeat(width.unwrap_or_default()),
        };
        Self { line: source.line_of(offset), column: width.map(|width| width + 1), excerpt: [indentation, excerpt] }
    }
}

/// Offsets count from the start of the object's text.
enum Node {
    Scalar {
        value: String,
        start: usize,
        end: usize,
    },
    List(Vec<Placed>),
    Map(HashMap<String, Placed>),
    /// An alias of something outside the object.
    Unknown,
}

/// A node, and where it or its key stands.
type Placed = (usize, Rc<Node>);

pub struct Outline<'o> {
    object: &'o Object,
    root: Rc<Node>,
}

impl<'o> Outline<'o> {
    pub fn of(object: &'o Object) -> Self {
        let text = &object.source.text[object.span.clone()];
        let indentation = if text.starts_with('{') { 0 } else { object.source.before(object.span.start).len() };
        let root = events::read(text, indentation, |mut events| match events.root()? {
            Some(root) => read_node(root, &mut events, &mut HashMap::new()),
            None => Ok(Rc::new(Node::Unknown)),
        });
        let mut root = root.unwrap_or_else(|_| Rc::new(Node::Unknown));
        for index in &object.within {
            let item = root.child(Step::Key("items")).and_then(|items| items.1.child(Step::Index(*index)));
            root = item.map_or_else(|| Rc::new(Node::Unknown), |item| Rc::clone(&item.1));
        }
        Self { object, root }
    }

    /// The nearest place that is in the text. The excerpt is built from that one key and value and from nothing else
    /// on the line, which may hold private values too.
    pub fn find<'p>(&'p self, steps: &[Step<'p>], with_value: bool) -> Place {
        let (mut reached, mut at, mut node) = (Path::default(), 0, &self.root);
        for step in steps {
            let Some(child) = node.child(*step) else { break };
            (at, node) = (child.0, &child.1);
            reached.0.push(*step);
        }
        if !matches!(reached.0.last(), Some(Step::Key(_)))
            && let Node::Map(members) = &**node
            && let Some((key, first)) = members.iter().min_by_key(|(_, placed)| placed.0)
        {
            (at, node) = (first.0, &first.1);
            reached.0.push(Step::Key(key));
        }
        let value = match &**node {
            _ if !with_value => "",
            Node::Scalar { value, .. } if is_private(&self.object.kind, &reached) || embeds_private(value) => {
                "<hidden>"
            }
            Node::Scalar { value, start, end } => {
                let written = self.object.source.text.get(self.object.span.start + start..self.object.span.start + end);
                written.filter(|written| !written.contains('\n')).unwrap_or(value)
            }
            _ => "",
        };
        let key = if let Some(Step::Key(key)) = reached.0.last() {
            format!("{}: ", shorten(key, 100))
        } else {
            String::new()
        };
        let excerpt = printable((key + &shorten(value, 80)).trim_end());
        Place::at(&self.object.source, self.object.span.start + at, excerpt)
    }
}

impl Node {
    fn child(&self, step: Step<'_>) -> Option<&Placed> {
        match (self, step) {
            (Self::Map(members), Step::Key(key)) => members.get(key),
            (Self::List(items), Step::Index(index)) => items.get(index),
            _ => None,
        }
    }
}

/// The text has been read once, so its depth and its aliases are within bounds.
fn read_node(
    event: Event,
    events: &mut Events<'_>,
    anchors: &mut HashMap<String, Rc<Node>>,
) -> Result<Rc<Node>, Fault> {
    let (anchor, node) = match event.data {
        EventData::Scalar { anchor, value, .. } => (anchor, Node::Scalar { value, start: event.start, end: event.end }),
        EventData::Alias { anchor } => {
            return Ok(anchors.get(&anchor).map_or_else(|| Rc::new(Node::Unknown), Rc::clone));
        }
        EventData::SequenceStart { anchor, .. } => {
            let mut items = Vec::new();
            while let Some(item) = events.child()? {
                items.push((item.start, read_node(item, events, anchors)?));
            }
            (anchor, Node::List(items))
        }
        EventData::MappingStart { anchor, .. } => (anchor, Node::Map(read_members(events, anchors)?)),
        _ => (None, Node::Unknown),
    };
    let node = Rc::new(node);
    anchors.extend(anchor.map(|name| (name, Rc::clone(&node))));
    Ok(node)
}

fn read_members(
    events: &mut Events<'_>,
    anchors: &mut HashMap<String, Rc<Node>>,
) -> Result<HashMap<String, Placed>, Fault> {
    let mut members = HashMap::new();
    while let Some(key) = events.child()? {
        let (at, is_merge) = (key.start, is_merge_key(&key.data));
        let key = read_node(key, events, anchors)?;
        let value = read_node(events.next()?, events, anchors)?;
        let merged = match (&*key, &*value) {
            (_, Node::List(maps)) if is_merge => maps.iter().rev().map(|map| &map.1).collect(),
            _ if is_merge => vec![&value],
            (Node::Scalar { value: key, .. }, _) => {
                members.insert(key.clone(), (at, Rc::clone(&value)));
                continue;
            }
            _ => continue,
        };
        for map in merged {
            if let Node::Map(others) = &**map {
                members.extend(others.clone());
            }
        }
    }
    Ok(members)
}
