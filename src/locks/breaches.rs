//! Finds what a write does that one lock forbids, and puts that into words.

use write_guard_server::metadata::SERVER_METADATA;
use write_guard_server::shape::Shape;
use write_guard_server::write::{Operation, Write};
use write_guard_server::{compare, privacy, spellings};
use write_guard_value::json::Json;
use write_guard_value::path::{Path, Step};
use write_guard_value::pattern::Pattern;
use write_guard_value::text::shorten;
use write_guard_value::undo::undone;

use super::lock::{Lock, Mode};
use super::{allowed, indirect};
use crate::lookup::Parts;
use crate::report::{Words, change_in_words};
use crate::review::Review;
use crate::scope::Fit;
use crate::subject::Subject;

/// One way in which a write breaks a lock.
pub enum Breach<'a> {
    /// It changes the old value to the new one. The shape is that of the values.
    Change(Shape<'a>, [Json<'a>; 2]),
    /// It creates an object that has this value.
    Set(Json<'a>),
    Deletion,
    /// A binding carries the value, and does not show what the pod has there.
    Binding,
    /// It changes what another API version has at this locked path.
    Respelt(&'static str),
    /// It may break the lock, and this cause keeps that from being checked.
    Unchecked(String),
}

/// Receives each breach with its path.
type Found<'f, 'a> = dyn FnMut(&Path<'a>, Breach<'a>) + 'f;

/// Visits each breach, whether or not the lock's `match` and `when` hold.
pub fn each<'a>(review: &Review<'_, 'a>, lock: &Lock<'a>, subject: &Subject<'a>, found: &mut Found<'_, 'a>) {
    let write = review.write;
    let exceptions = lock.except.iter().filter(|exception| exception.fit(subject) == Fit::Yes);
    if exceptions.clone().any(|exception| exception.paths.is_empty()) {
        return;
    }
    let excepted = exceptions.flat_map(|exception| &exception.paths).cloned().collect();
    let mut search = Search { review, lock, excepted, found };
    match write.operation {
        Operation::Delete if finishes_deletion(write) => {}
        Operation::Delete => (search.found)(&Path::default(), Breach::Deletion),
        _ if write.is_binding() => search.through_binding(),
        _ if write.subresource == "scale" => search.through_scale(),
        _ => {
            search.through_another_version();
            search.between(review.shape(), [write.old, write.new]);
        }
    }
}

/// Whether there is any breach.
pub fn any<'a>(review: &Review<'_, 'a>, lock: &Lock<'a>, subject: &Subject<'a>) -> bool {
    let mut is_found = false;
    each(review, lock, subject, &mut |_, _| is_found = true);
    is_found
}

/// A kubelet sends a second DELETE once a pod has stopped. A deletion cannot be taken back, so refusing that would only
/// leave the pod terminating for ever.
fn finishes_deletion(write: &Write<'_>) -> bool {
    write.old.at("metadata.deletionTimestamp").is_set() && write.is_by_kubernetes()
}

struct Search<'s, 'a> {
    review: &'s Review<'s, 'a>,
    lock: &'s Lock<'a>,
    /// The paths that the lock's exceptions leave free in this write.
    excepted: Vec<Pattern<'a>>,
    found: &'s mut Found<'s, 'a>,
}

impl<'a> Search<'_, 'a> {
    fn between(&mut self, root: Shape<'a>, [old, new]: [Json<'a>; 2]) {
        let Self { review, lock, .. } = *self;
        let mut unpaired = None;
        let mut list_keys = |path: &Path<'a>| {
            // A new object's items have nothing to be paired with.
            if !review.is_custom || path.is_under("metadata") || !old.is_set() {
                return root.at(path).list_keys();
            }
            let definition = review.definition(Parts::of(path.keys().take(1)));
            unpaired = unpaired.take().or_else(|| review.lookup_error().map(|error| (path.clone(), error)));
            definition.map(|definition| definition.shape().at(path).list_keys()).unwrap_or_default()
        };
        let new = self.excepted.iter().fold(new, |new, free| undone(review.arena, free, [old, new], &mut list_keys));
        let is_create = review.write.operation == Operation::Create;
        let mode = if is_create { &Mode::Fixed } else { &lock.mode };
        let mut forbid = |path: &mut Path<'a>, old, new| {
            if lock.scope.admits_path(path) && is_stored(review, path) {
                (self.found)(
                    path,
                    if is_create { Breach::Set(new) } else { Breach::Change(root.at(path), [old, new]) },
                );
            }
        };
        for pattern in lock.patterns() {
            pattern.changed(old, new, &mut list_keys, &mut |path, old, new| {
                allowed::judge(mode, path, root.at(path), [old, new], &mut forbid);
            });
        }
        if let Some((path, error)) = unpaired {
            (self.found)(&path, Breach::Unchecked(error.problem));
        }
    }

    fn through_scale(&mut self) {
        let Self { review, lock, .. } = *self;
        if !indirect::may_scale_against(review, lock) {
            return;
        }
        let is_ambiguous = indirect::may_set_zero(review);
        let definition = review.definition(if is_ambiguous { Parts::SPEC } else { Parts::NONE });
        if let Some(error) = review.lookup_error() {
            return (self.found)(&Path::of("spec.replicas"), Breach::Unchecked(error.problem));
        }
        let field = indirect::scaled_field(review);
        let covers_field = |pattern: &Pattern<'a>| pattern.covers(&field);
        if !is_ambiguous || definition.is_none_or(|found| indirect::is_always_set(review, found.shape(), &field)) {
            let objects = [review.write.old, review.write.new].map(|scale| indirect::scaled(review, Json::Null, scale));
            self.between(Shape::of_any_kind(), objects);
        } else if lock.patterns().any(covers_field) && !self.excepted.iter().any(covers_field) {
            (self.found)(&field, Breach::Unchecked(format!("a Scale does not tell whether {field} is 0 or unset")));
        }
    }

    fn through_binding(&mut self) {
        let Self { review, lock, .. } = *self;
        let undo = |pod, free| undone(review.arena, free, [Json::Null, pod], &mut |_| Vec::new());
        let pod = self.excepted.iter().fold(indirect::bound(review, Json::Null), undo);
        for pattern in lock.patterns() {
            pattern.changed_in_place(Json::Null, pod, &mut |path, old, new| {
                // A lock on all of a pod's spec is not meant to stop scheduling, so only one that names the node does.
                let names_node = path.is_under("spec.nodeName") && lock.mode == Mode::Fixed;
                let shape = Shape::of_any_kind().at(path);
                compare::changes(path, shape, old, new, &mut |path, old, new| {
                    if lock.scope.admits_path(path) && (names_node || path.is_under("metadata")) {
                        (self.found)(
                            path,
                            if names_node { Breach::Change(shape, [old, new]) } else { Breach::Binding },
                        );
                    }
                });
            });
        }
    }

    /// Follows the lock's paths and its exceptions into the API version of the write. Only the server can convert
    /// between versions, so any change to such a value counts.
    fn through_another_version(&mut self) {
        let (review, write) = (self.review, self.review.write);
        for value in spellings::of(write.group, write.version, write.kind) {
            let [here, elsewhere, stored] = [value.here, value.elsewhere, value.stored].map(Pattern::known);
            let is_missed = |locked: &Pattern<'a>| locked.meets(&elsewhere) && !locked.meets(&here);
            if self.excepted.iter().any(|free| free.includes(&elsewhere) && !free.meets(&here)) {
                self.excepted.push(here);
            } else if self.lock.patterns().any(is_missed) && is_stored(review, &stored.leading_keys()) {
                here.changed_in_place(write.old, write.new, &mut |path, _, _| {
                    (self.found)(path, Breach::Respelt(value.elsewhere));
                });
            }
        }
    }
}

/// In the mutating phase a write still carries what its endpoint will discard. That breaks no lock, and neither does
/// the metadata that the server keeps.
fn is_stored<'a>(review: &Review<'_, 'a>, path: &Path<'a>) -> bool {
    let write = review.write;
    if matches!(path.0.as_slice(), [Step::Key("metadata"), Step::Key(key), ..] if SERVER_METADATA.contains(key)) {
        return false;
    }
    if write.operation == Operation::Create {
        let drops_status = || review.behaviour().is_some_and(|kind| !kind.creates_with_status);
        return !(path.is_under("status") && drops_status());
    }
    let is_spec_through_main = review.is_custom && write.subresource.is_empty() && !path.is_under("status");
    is_spec_through_main
        || review.endpoint(review.behaviour()).is_none_or(|endpoint| endpoint.stores_change(write, path))
}

impl<'a> Breach<'a> {
    /// Words the breach of a lock at a path, in an object of this kind.
    pub fn words(&self, lock: &Lock<'a>, kind: &str, path: &Path<'a>) -> Words {
        let title = lock.title();
        let or_message = |remedy: String| if lock.message.is_empty() { remedy } else { lock.message.into() };
        match *self {
            Self::Change(shape, [old, new]) => {
                let is_private = privacy::is_private(kind, path);
                let remedy = or_message(how_it_may_change(&lock.mode, shape, old, is_private));
                (change_in_words(&format!("{title} forbids changing"), kind, path, [old, new]), remedy)
            }
            Self::Set(value) => {
                let shown = privacy::path(path, value);
                (format!("{title} forbids creating it with {shown}"), or_message("Leave that out.".into()))
            }
            Self::Deletion => (format!("{title} forbids deleting it"), or_message("Ask whoever owns the lock.".into())),
            Self::Binding => (
                format!("{title} covers {path}, which this binding would overwrite unseen"),
                "Leave it out of the binding, and update the pod instead.".into(),
            ),
            Self::Respelt(locked) => (
                format!("{title} covers {locked}, which this write changes through {path}"),
                "Keep the stored value, or write in the API version that the lock names.".into(),
            ),
            Self::Unchecked(ref cause) => unchecked_words(&title, cause),
        }
    }
}

/// The words for a write that a lock may cover, and that cannot be checked.
pub fn unchecked_words(title: &str, cause: &str) -> Words {
    let problem = format!("{title} may cover this write, which cannot be checked: {cause}");
    (problem, "Remove the cause, or narrow the lock.".into())
}

fn how_it_may_change<'a>(mode: &Mode<'_>, shape: Shape<'a>, old: Json<'a>, is_private: bool) -> String {
    match mode {
        Mode::Fixed => "Keep the stored value.".into(),
        Mode::OnceSet => "It can be set only once: keep the stored value.".into(),
        Mode::GrowOnly => "It may only grow, as a number or a quantity.".into(),
        Mode::AppendOnly => "Keep what is stored, and add only after it.".into(),
        // The values that may follow would give a private value away.
        Mode::Transitions(_) if is_private => "Keep to the lock's transitions.".into(),
        Mode::Transitions(table) => {
            let next = allowed::transition_from(table, shape, old).into_iter().flat_map(|entry| &entry.to).take(8);
            let shown = |value: &str| format!("{:?}", shorten(value, 40));
            match next.map(|value| value.as_deref().map_or("unset".into(), shown)).collect::<Vec<_>>().join(" or ") {
                next if next.is_empty() => "The stored value is final: keep it.".into(),
                next => format!("It may only become {next}."),
            }
        }
    }
}
