//! What to say about a field that its shape does not declare.

use write_guard_server::crd::Edge;
use write_guard_server::shape::GoStruct;
use write_guard_server::shape::{Shape, Type};
use write_guard_value::json::Json;
use write_guard_value::path::{Path, Step};
use write_guard_value::text;

/// Suggests the nearest declared name, or the level where this name belongs. `root` is the whole object's shape.
pub fn remedy<'a>(root: Shape<'a>, path: &Path<'a>) -> String {
    let is_declarable = !root.is_built_in() && matches!(path.0.last(), Some(Step::Key(_)));
    hint(root, path)
        .unwrap_or_else(|| if is_declarable { "Remove it, or declare it in the CRD." } else { "Remove it." }.into())
}

/// Like [`remedy`], but returns `None` if nothing that is declared comes near.
pub(crate) fn hint<'a>(root: Shape<'a>, path: &Path<'a>) -> Option<String> {
    let Some((Step::Key(name), outer)) = path.0.split_last() else { return None };
    let parent = root.at(&Path(outer.to_vec()));
    if let Some(field) = parent.member(name).filter(|_| parent.is_built_in()) {
        return Some(format!("It needs one of Kubernetes {}.", field.releases()));
    }
    let suggest =
        |most| text::nearest(name, names_around(parent, name), most).map(|(_, known)| format!("Did you mean {known}?"));
    let elsewhere = || {
        let mut search = Search { name, nodes_left: MOST_NODES, skips_status: !path.is_under("status") };
        let mut ancestors = (0..=outer.len()).rev().filter_map(|depth| Some(Path(outer.get(..depth)?.to_vec())));
        ancestors.find_map(|ancestor| search.under(root.at(&ancestor), &ancestor))
    };
    suggest(usize::from(name.len() > 2))
        .or_else(|| elsewhere().map(|place| format!("That name is declared at {place}.")))
        .or_else(|| suggest(name.len() / 3))
}

/// With these two bounds, a hint takes no longer in a larger schema.
const MOST_NODES: usize = 6_000;
const MOST_NAMES: usize = 256;

/// The names that `parent` declares. If there are very many, it takes only those that sort nearest to `name`.
fn names_around<'a>(parent: Shape<'a>, name: &str) -> impl Iterator<Item = &'a str> {
    let before = parent.keyword("properties").members().partition_point(|member| member.0 < name);
    let declared = parent.keyword("properties").members().len();
    let skipped = before.saturating_sub(MOST_NAMES / 2).min(declared.saturating_sub(MOST_NAMES));
    parent.fields().skip(skipped).take(MOST_NAMES).map(|field| field.0)
}

/// A breadth-first search of a schema for the place that declares a name.
struct Search<'a> {
    name: &'a str,
    nodes_left: usize,
    /// Nobody means to write into a built-in kind's status.
    skips_status: bool,
}

fn children(shape: Shape<'_>) -> impl Iterator<Item = (Edge<'_>, Shape<'_>)> {
    let is_go = |wanted| shape.is_built_in() && shape.value_type() == wanted;
    let values = if is_go(Type::Map) { shape.member("").unwrap_or_default() } else { Edge::Values.follow(shape) };
    let nested = [(Edge::Values, values), (Edge::Items, shape.items())];
    let named = shape.fields().map(|(name, field)| (Edge::Property(name), field));
    named.chain(nested).filter(|(_, child)| child.is_built_in() || child.schema().is_set())
}

impl<'a> Search<'a> {
    /// Finds the shallowest place that declares the name. A schema whose text lacks the name is not even parsed.
    fn under(&mut self, start: Shape<'a>, place: &Path<'a>) -> Option<String> {
        let declaration = format!("{}:", Json::Text(self.name));
        let is_worth_it = |(edge, child): &(Edge<'a>, Shape<'a>)| match child.schema().source() {
            Some(_) => child.schema().may_mention(&declaration),
            None => !(self.skips_status && child.is_built_in() && *edge == Edge::Property("status")),
        };
        // Each shape is queued with the index of its parent and the edge from there, so that the way back can be told.
        let (mut queue, mut index) = (vec![(start, None)], 0);
        loop {
            let &(shape, _) = queue.get(index)?;
            let properties = shape.keyword("properties");
            if properties.member(self.name).is_some()
                || shape.go_struct() != GoStruct::None && shape.member(self.name).is_some()
            {
                break;
            }
            // An object with very many properties is a table of some sort, and no place that a field has slipped from.
            if properties.members().len() > MOST_NAMES {
                index += 1;
                continue;
            }
            self.nodes_left = self.nodes_left.checked_sub(1 + properties.members().len() / 8)?;
            queue.extend(children(shape).filter(is_worth_it).map(|(edge, child)| (child, Some((index, edge)))));
            index += 1;
        }
        let way = std::iter::successors(queue.get(index)?.1, |(parent, _)| queue.get(*parent)?.1);
        let edges: Vec<_> = [Edge::Property(self.name)].into_iter().chain(way.map(|step| step.1)).collect();
        let start = if place.0.is_empty() { String::new() } else { place.to_string() };
        Some(edges.iter().rfold(start, |parent, edge| edge.after(&parent)))
    }
}
