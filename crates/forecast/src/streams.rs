//! Tells which objects came out of one file or one chart, and so are deployed together whatever else the input holds.

use std::collections::{HashMap, HashSet};

use crate::object::Object;
use crate::pairing::identity;

/// A file or a chart's folder, and the name of the chart if there is one.
type Stream<'o> = [&'o str; 2];

pub(crate) fn stream_of(object: &Object) -> Stream<'_> {
    match object.helm_source.as_deref().and_then(|source| source.split_once('/')) {
        Some((chart, template)) => [object.file.strip_suffix(template).unwrap_or(&object.file), chart],
        None => [&object.file, ""],
    }
}

/// The streams of some objects.
pub struct Streams<'o> {
    /// Those in which most names come more than once. They hold several environments, one after another.
    mixed: HashSet<Stream<'o>>,
}

impl<'o> Streams<'o> {
    /// The objects' namespaces must be settled.
    pub fn of(objects: &[&'o Object]) -> Self {
        let mut copies = HashMap::<_, usize>::with_capacity(objects.len());
        for object in objects.iter().filter(|object| !object.name.is_empty() && !object.is_hook) {
            *copies.entry((stream_of(object), identity(object))).or_default() += 1;
        }
        let mut names = HashMap::<_, [usize; 2]>::new();
        for ((stream, _), count) in copies {
            let [single, repeated] = names.entry(stream).or_default();
            *(if count > 1 { repeated } else { single }) += 1;
        }
        let mixed = names.into_iter().filter(|&(_, [single, repeated])| repeated > single.max(1));
        Self { mixed: mixed.map(|(stream, _)| stream).collect() }
    }

    pub(crate) fn is_mixed(&self, object: &Object) -> bool {
        self.mixed.contains(&stream_of(object))
    }

    /// Whether two manifests are certain to be deployed together.
    pub fn are_together(&self, one: &Object, other: &Object) -> bool {
        !one.is_stored && !other.is_stored && stream_of(one) == stream_of(other) && !self.is_mixed(one)
    }
}
