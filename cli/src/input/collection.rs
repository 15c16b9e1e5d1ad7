//! The result of reading some input: its objects, and whatever could not be read.

use std::collections::HashMap;
use std::sync::Arc;

use write_guard_forecast::catalog::Catalog;
use write_guard_forecast::pairing;
use write_guard_forecast::streams::Streams;

use super::object::Object;
use super::source::Source;
use crate::error::Error;

/// Text that was skipped on purpose, and that the report must mention.
pub struct Unread {
    pub source: Arc<Source>,
    pub at: Option<usize>,
    pub reason: Reason,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reason {
    ChartTemplate,
    Template,
    /// A `.json` file for some other tool that does not parse, such as one with comments.
    OtherJson,
    Encrypted,
    /// A file that holds only unquoted text, such as a link's target or an encrypted file in ASCII.
    BareText,
    /// A document with a type that is not known, and without metadata.
    Nameless,
}

impl Reason {
    /// Whether the text stands for content that cannot be seen here.
    pub fn hides_objects(self) -> bool {
        matches!(self, Self::ChartTemplate | Self::Template | Self::Encrypted | Self::BareText)
    }
}

#[derive(Default)]
pub struct Input {
    pub objects: Vec<Object>,
    /// Kustomize patches, which must not be taken for the objects that they name.
    pub patches: Vec<Object>,
    pub files: usize,
    /// Documents that are not Kubernetes objects.
    pub skipped: usize,
    pub unread: Vec<Unread>,
    pub errors: Vec<Error>,
    /// The start of each skipped document that looks like a part of an object. It is an error if an object precedes it.
    pub(super) fragments: Vec<(Arc<Source>, usize)>,
}

impl Input {
    pub fn joined(mut self, other: Self) -> Self {
        self.objects.extend(other.objects);
        self.patches.extend(other.patches);
        self.files += other.files;
        self.skipped += other.skipped;
        self.unread.extend(other.unread);
        self.errors.extend(other.errors);
        self.fragments.extend(other.fragments);
        self
    }

    /// Gives the objects their namespaces, and drops the extra copies of a stored object that kubectl listed twice.
    pub fn settle_namespaces(&mut self, catalog: &Catalog, default: Option<&str>) {
        for object in &mut self.objects {
            pairing::settle_namespace(object, catalog, default);
        }
        let repeats = pairing::repeated_copies(self.models());
        let mut indices = 0..;
        self.objects.retain(|_| indices.next().is_none_or(|index| !repeats.contains(&index)));
    }

    /// The objects, as a forecast takes them.
    pub fn models(&self) -> Vec<&write_guard_forecast::Object> {
        self.objects.iter().map(|object| &object.model).collect()
    }

    /// Makes it an error if there is nothing to check, so that a failed rendering cannot pass a gate.
    pub fn expect_objects(&mut self, place: &str, advice: &str) {
        if self.objects.is_empty() && self.patches.is_empty() && self.errors.is_empty() {
            let has_chart = self.unread.iter().any(|unread| unread.reason == Reason::ChartTemplate);
            let advice = if has_chart { ": to check a chart, add --render" } else { advice };
            self.errors.push(Error::general(format!("no Kubernetes object in {place}{advice}")));
        }
    }

    /// Turns a repeat of an object into an error, unless one file or chart has both: a rule judges that. Namespaces must
    /// be settled.
    pub fn refuse_repeats(&mut self) {
        let streams = Streams::of(&self.objects.iter().map(|object| &object.model).collect::<Vec<_>>());
        let mut first = HashMap::with_capacity(self.objects.len());
        let mut is_kept = Vec::with_capacity(self.objects.len());
        for object in &self.objects {
            // A chart may have the same hook twice, for different events.
            let may_repeat = object.name.is_empty() || object.is_hook;
            let identity = [&object.group, &object.kind, &object.name, &object.namespace];
            let earlier: &Object = if may_repeat { object } else { first.entry(identity).or_insert(object) };
            let is_allowed = std::ptr::eq(earlier, object) || streams.are_together(earlier, object);
            is_kept.push(is_allowed);
            if !is_allowed {
                let file = &earlier.source.name;
                let line = earlier.source.line_of(earlier.start());
                self.errors.push(object.error(format!(
                    "{} {} is given twice: also at {file}:{line}. Compare one environment at a time",
                    object.kind, object.name
                )));
            }
        }
        let mut is_kept = is_kept.into_iter();
        self.objects.retain(|_| is_kept.next() == Some(true));
    }
}
