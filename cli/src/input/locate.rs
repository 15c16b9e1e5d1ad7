//! Finds the line and column of a path in an object's text. This parses the text again, so it is done only for objects
//! with findings.

use std::collections::HashMap;
use std::rc::Rc;

use write_guard_server::privacy::{embeds_private, is_private};
use write_guard_value::path::{Path, Step};
use write_guard_value::text::{printable, shorten};
use write_guard_value::url::HIDDEN;

use super::events::{Event, EventData, Events, SyntaxError};
use super::object::Object;
use super::source::Source;
use super::yaml::is_merge_key;

/// Columns are not counted beyond this many bytes. In minified JSON, doing so for each finding would take quadratic
/// time.
const LONGEST_COUNTED_LINE: usize = 1 << 16;
const MOST_INDENTATION: usize = 120;

/// A place in a text, counted from 1, and the YAML that is there.
#[derive(Clone, Default)]
pub struct Place {
    pub line: usize,
    pub column: Option<usize>,
    /// The spaces and list dashes to print before the excerpt.
    pub indentation: String,
    /// The key and the value to show. It is empty if there is nothing to show.
    pub excerpt: String,
    /// Whether the key is really a private value that a typo has turned into a key, as in `{password:x}` or `{password:
    /// a,b}`.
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
        let line = source.line_of(offset);
        let column = width.map(|width| width + 1);
        Self { line, column, indentation, excerpt, is_key_private: false }
    }
}

/// How much of a place a report shows.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Excerpt {
    Key,
    KeyAndValue,
}

/// A YAML value with its position. Offsets count from the start of the object's text.
enum Node {
    Scalar {
        value: String,
        start: usize,
        end: usize,
    },
    List(Vec<Child>),
    Map {
        members: HashMap<String, Child>,
        /// The key that comes first in the text.
        first: Option<String>,
    },
    /// An alias of something outside the object.
    Unknown,
}

/// An item of a list, or a member of a map.
#[derive(Clone)]
struct Child {
    /// The offset of the item, or of the member's key.
    at: usize,
    node: Rc<Node>,
}

/// The parsed text that holds an object. The items of a nested `List` all share one.
pub struct Outline(Rc<Node>);

impl Outline {
    pub fn around(object: &Object) -> Self {
        let text = &object.source.text[object.span.clone()];
        let indentation = if text.starts_with('{') { 0 } else { object.source.before(object.span.start).len() };
        let mut events = Events::of(text, indentation);
        let first_event = events.root().ok().flatten();
        let root = first_event.and_then(|event| read_node(event, &mut events, &mut HashMap::new()).ok());
        Self(root.unwrap_or_else(|| Rc::new(Node::Unknown)))
    }

    /// Returns the path's place, or that of its nearest ancestor in the text.
    ///
    /// The excerpt has only that one key and value, because the rest of the line may hold private values.
    pub fn find<'p>(&'p self, object: &Object, steps: &[Step<'p>], shown: Excerpt) -> Place {
        let (reached, at, node) = self.descend(object, steps);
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

    /// Follows `steps` as far as the text has them. Returns the path that was reached, its offset and its node.
    fn descend<'p>(&'p self, object: &Object, steps: &[Step<'p>]) -> (Path<'p>, usize, &'p Node) {
        let item = |list: &'p Node, index: &usize| {
            let items = list.child(Step::Key("items"))?;
            Some(&*items.node.child(Step::Index(*index))?.node)
        };
        let mut node = object.within.iter().try_fold(&*self.0, item).unwrap_or(&Node::Unknown);
        let mut reached = Path::default();
        let mut at = 0;
        for step in steps {
            let Some(child) = node.child(*step) else { break };
            at = child.at;
            node = &child.node;
            reached.0.push(*step);
        }
        // The root and a list's item have no key of their own to show, so a map is shown by its first member.
        if !matches!(reached.0.last(), Some(Step::Key(_)))
            && let Node::Map { members, first: Some(key) } = node
            && let Some(first) = members.get(key)
        {
            at = first.at;
            node = &first.node;
            reached.0.push(Step::Key(key));
        }
        (reached, at, node)
    }
}

impl Node {
    fn child(&self, step: Step<'_>) -> Option<&Child> {
        match (self, step) {
            (Self::Map { members, .. }, Step::Key(key)) => members.get(key),
            (Self::List(items), Step::Index(index)) => items.get(index),
            _ => None,
        }
    }
}

/// Builds the node that begins with `event`. It needs no limits on depth or aliases, because the first parse enforced
/// them.
fn read_node(
    event: Event,
    events: &mut Events<'_>,
    anchors: &mut HashMap<String, Rc<Node>>,
) -> Result<Rc<Node>, SyntaxError> {
    let (anchor, node) = match event.data {
        EventData::Scalar { anchor, value, .. } => (anchor, Node::Scalar { value, start: event.start, end: event.end }),
        EventData::Alias { anchor } => {
            return Ok(anchors.get(&anchor).map_or_else(|| Rc::new(Node::Unknown), Rc::clone));
        }
        EventData::SequenceStart { anchor, .. } => {
            let mut items = Vec::new();
            while let Some(item) = events.child()? {
                items.push(Child { at: item.start, node: read_node(item, events, anchors)? });
            }
            (anchor, Node::List(items))
        }
        EventData::MappingStart { anchor, .. } => {
            let members = read_members(events, anchors)?;
            let first = members.iter().min_by_key(|(_, member)| member.at).map(|(key, _)| key.clone());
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
) -> Result<HashMap<String, Child>, SyntaxError> {
    let mut members = HashMap::new();
    while let Some(key) = events.child()? {
        let at = key.start;
        let is_merge = is_merge_key(&key.data);
        let key = read_node(key, events, anchors)?;
        let value = read_node(events.next()?, events, anchors)?;
        let merged = match (&*key, &*value) {
            (_, Node::List(maps)) if is_merge => maps.iter().rev().map(|map| &map.node).collect(),
            _ if is_merge => vec![&value],
            (Node::Scalar { value: key, .. }, _) => {
                members.insert(key.clone(), Child { at, node: Rc::clone(&value) });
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
