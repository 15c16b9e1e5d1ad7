//! Finds a path in an object's text. Only objects with something to report are read this second time.

use std::collections::HashMap;
use std::rc::Rc;

use write_guard_server::privacy::{embeds_private, is_private};
use write_guard_value::path::{Path, Step};
use write_guard_value::text::{printable, shorten};
use write_guard_value::url::HIDDEN;

use super::events::{self, Event, EventData, Events, Fault};
use super::object::Object;
use super::source::Source;
use super::yaml::is_merge_key;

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
    /// The key there is a private value that a slip has turned into one, as in `{password:x}` or `{password: a,b}`.
    pub is_key_private: bool,
}

impl Place {
    pub fn at(source: &Source, offset: usize, excerpt: String) -> Self {
        let before = source.before(offset);
        let width = (before.len() <= LONGEST_COUNTED_LINE).then(|| before.chars().count());
        let indentation = match width.filter(|width| *width <= MOST_INDENTATION) {
            Some(_) if before.chars().all(|c| c == ' ' || c == '-') => before.into(),
            width => " ".repeat(width.unwrap_or_default()),
        };
        let (line, column) = (source.line_of(offset), width.map(|width| width + 1));
        Self { line, column, excerpt: [indentation, excerpt], is_key_private: false }
    }
}

/// How much of a place a report shows.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Excerpt {
    Key,
    KeyAndValue,
}

/// Offsets count from the start of the object's text.
enum Node {
    Scalar {
        value: String,
        start: usize,
        end: usize,
    },
    List(Vec<Placed>),
    Map {
        members: HashMap<String, Placed>,
        /// The key that comes first in the text.
        first: Option<String>,
    },
    /// An alias of something outside the object.
    Unknown,
}

/// A node, and where it or its key stands.
type Placed = (usize, Rc<Node>);

/// The text around an object, which the items of a nested `List` share.
pub struct Outline(Rc<Node>);

impl Outline {
    pub fn around(object: &Object) -> Self {
        let text = &object.source.text[object.span.clone()];
        let indentation = if text.starts_with('{') { 0 } else { object.source.before(object.span.start).len() };
        let root = events::read(text, indentation, |mut events| match events.root()? {
            Some(root) => read_node(root, &mut events, &mut HashMap::new()),
            None => Ok(Rc::new(Node::Unknown)),
        });
        Self(root.unwrap_or_else(|_| Rc::new(Node::Unknown)))
    }

    /// The nearest place that is in the text. The excerpt is built from that one key and value and from nothing else
    /// on the line, which may hold private values too.
    pub fn find<'p>(&'p self, object: &Object, steps: &[Step<'p>], shown: Excerpt) -> Place {
        let item =
            |list: &'p Node, index: &usize| Some(&*list.child(Step::Key("items"))?.1.child(Step::Index(*index))?.1);
        let mut node = object.within.iter().try_fold(&*self.0, item).unwrap_or(&Node::Unknown);
        let (mut reached, mut at) = (Path::default(), 0);
        for step in steps {
            let Some(child) = node.child(*step) else { break };
            (at, node) = (child.0, &child.1);
            reached.0.push(*step);
        }
        if !matches!(reached.0.last(), Some(Step::Key(_)))
            && let Node::Map { members, first: Some(key) } = node
            && let Some(first) = members.get(key)
        {
            (at, node) = (first.0, &first.1);
            reached.0.push(Step::Key(key));
        }
        let written =
            |start: usize, end: usize| object.source.text.get(object.span.start + start..object.span.start + end);
        let is_private = is_private(&object.kind, &reached);
        let value = match node {
            _ if shown == Excerpt::Key => "",
            Node::Scalar { value, .. } if is_private || embeds_private(value) => HIDDEN,
            Node::Scalar { value, start, end } => {
                written(*start, *end).filter(|text| !text.contains('\n')).unwrap_or(value)
            }
            _ => "",
        };
        let lacks_colon = || match node {
            Node::Scalar { start, end, .. } => {
                start == end && written(at, *start).is_some_and(|key| !key.trim_end().ends_with(':'))
            }
            _ => false,
        };
        let (key, is_key_private) = match reached.0.last() {
            Some(Step::Key(key))
                if is_private && (lacks_colon() || key.contains([':', '='])) || embeds_private(key) =>
            {
                (format!("{HIDDEN}: "), reached.0.len() == steps.len())
            }
            Some(Step::Key(key)) => (format!("{}: ", shorten(key, 100)), false),
            _ => (String::new(), false),
        };
        let excerpt = printable((key + &shorten(value, 80)).trim_end());
        Place { is_key_private, ..Place::at(&object.source, object.span.start + at, excerpt) }
    }
}

impl Node {
    fn child(&self, step: Step<'_>) -> Option<&Placed> {
        match (self, step) {
            (Self::Map { members, .. }, Step::Key(key)) => members.get(key),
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
        EventData::MappingStart { anchor, .. } => {
            let members = read_members(events, anchors)?;
            let first = members.iter().min_by_key(|(_, placed)| placed.0).map(|(key, _)| key.clone());
            (anchor, Node::Map { members, first })
        }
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
            if let Node::Map { members: others, .. } = &**map {
                members.extend(others.clone());
            }
        }
    }
    Ok(members)
}
