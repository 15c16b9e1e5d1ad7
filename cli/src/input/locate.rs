//! Finds a path in a document's text. Only documents with something to report are read this second time.

use std::collections::HashMap;
use std::fmt;

use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_saphyr::{Location, Spanned};
use write_guard_policy::path::{Path, Step};
use write_guard_policy::text::{embeds_private, printable, shorten};

use super::documents::{Document, yaml_options};

const MOST_INDENTATION: usize = 120;

/// A place in a file, counted from 1, and the YAML that is there.
#[derive(Clone)]
pub struct Place {
    pub line: usize,
    pub column: usize,
    /// Indentation, key and value.
    pub excerpt: [String; 3],
}

enum Node {
    Scalar(String),
    List(Vec<Spanned<Node>>),
    Map(HashMap<String, (Location, Spanned<Node>)>),
}

pub struct Outline<'d> {
    document: &'d Document,
    lines: Vec<&'d str>,
    root: Option<Spanned<Node>>,
}

impl<'d> Outline<'d> {
    pub fn of(document: &'d Document) -> Self {
        let root = serde_saphyr::from_str_with_options(document.text(), yaml_options()).ok();
        Self { document, lines: document.text().lines().collect(), root }
    }

    pub fn find(&self, path: &Path<'_>) -> Place {
        self.find_showing(path, |_| false)
    }

    /// The nearest place that is in the text. The excerpt is built from that one key and value and from nothing else
    /// on the line, which may hold private values too.
    pub fn find_showing(&self, path: &Path<'_>, may_show: impl Fn(&Path<'_>) -> bool) -> Place {
        let Some(mut node) = self.root.as_ref() else {
            return Place { line: self.document.first_line, column: 1, excerpt: Default::default() };
        };
        let (mut reached, mut at, mut key) = (Path::default(), node.referenced, None);
        for step in &path.0 {
            (at, key, node) = match (step, &node.value) {
                (Step::Key(name), Node::Map(members)) if members.contains_key(*name) => {
                    (members[*name].0, Some(*name), &members[*name].1)
                }
                (Step::Index(index), Node::List(items)) if *index < items.len() => {
                    (items[*index].referenced, None, &items[*index])
                }
                _ => break,
            };
            reached.0.push(*step);
        }
        if let (None, Node::Map(members)) = (key, &node.value)
            && let Some((name, first)) = members.iter().min_by_key(|(_, (at, _))| (at.line(), at.column()))
        {
            (at, key, node) = (first.0, Some(name.as_str()), &first.1);
            reached.0.push(Step::Key(name));
        }
        let (line, column) = ((at.line() as usize).max(1), (at.column() as usize).max(1));
        let before: String =
            self.lines.get(line - 1).unwrap_or(&"").chars().take((column - 1).min(MOST_INDENTATION)).collect();
        let value = match &node.value {
            Node::Scalar(text) if may_show(&reached) && !embeds_private(text) => self.as_written(node).unwrap_or(text),
            Node::Scalar(_) => "<hidden>",
            _ => "",
        };
        let excerpt = [
            match before.chars().count() {
                _ if before.chars().all(|c| c == ' ' || c == '-') => before,
                width @ ..MOST_INDENTATION => " ".repeat(width),
                _ => String::new(),
            },
            key.map(|key| format!("{}:{}", printable(&shorten(key, 100)), if value.is_empty() { "" } else { " " }))
                .unwrap_or_default(),
            printable(&shorten(value, 80)),
        ];
        Place { line: self.document.first_line + line - 1, column, excerpt }
    }

    fn as_written(&self, scalar: &Spanned<Node>) -> Option<&'d str> {
        let span = scalar.defined.span();
        let start = usize::try_from(span.byte_offset()?).ok()?;
        self.document
            .text()
            .get(start..start + usize::try_from(span.byte_len()?).ok()?)
            .filter(|text| !text.contains('\n'))
    }
}

impl<'de> Deserialize<'de> for Node {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(NodeVisitor)
    }
}

struct NodeVisitor;

macro_rules! scalars {
    ($($visit:ident: $type:ty),+) => {$(
        fn $visit<E>(self, value: $type) -> Result<Node, E> {
            Ok(Node::Scalar(value.to_string()))
        }
    )+};
}

impl<'de> Visitor<'de> for NodeVisitor {
    type Value = Node;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("YAML")
    }

    scalars!(visit_bool: bool, visit_i64: i64, visit_u64: u64, visit_f64: f64, visit_str: &str);

    fn visit_unit<E>(self) -> Result<Node, E> {
        Ok(Node::Scalar("null".into()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut seq: A) -> Result<Node, A::Error> {
        std::iter::from_fn(|| seq.next_element().transpose()).collect::<Result<_, _>>().map(Node::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Node, A::Error> {
        let members = std::iter::from_fn(|| map.next_entry::<Spanned<String>, Spanned<Node>>().transpose());
        members
            .map(|member| member.map(|(key, value)| (key.value, (key.defined, value))))
            .collect::<Result<_, _>>()
            .map(Node::Map)
    }
}
