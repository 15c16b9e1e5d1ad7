//! The path to a value in an object, which can be written for people or as a JSON Pointer.

use std::fmt::{self, Write};

use super::budget;
use super::json::{Json, keys};
use super::text::shorten;
use super::url::{has_password, without_passwords};

/// The cost of a visit grows with the path's length, because visitors go over its steps a few times.
const UNITS_PER_STEP: usize = 60;
const UNITS_PER_VISIT: usize = 300;
/// No valid label or annotation has a longer key.
const LONGEST_KEY: usize = 320;

/// One step into an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Step<'a> {
    /// A member.
    Key(&'a str),
    /// An item.
    Index(usize),
    /// An item that was removed, by its index in the old list.
    Removed(usize),
    /// A finalizer or an owner, by name. A JSON Pointer ends before this step.
    Named(&'a str),
}

/// The steps from an object's root to a value.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Path<'a>(pub Vec<Step<'a>>);

/// Maps whose keys are the user's, and so are written in brackets even when they look like field names.
const FREE_MAPS: [&str; 4] = ["labels", "annotations", "matchLabels", "nodeSelector"];

impl<'a> Path<'a> {
    /// Builds a path from keys joined by dots.
    pub fn of(keys: &'a str) -> Self {
        Self(self::keys(keys).filter(|key| !key.is_empty()).map(Step::Key).collect())
    }

    /// Returns the JSON Pointer (RFC 6901), which is empty for the whole object.
    pub fn pointer(&self) -> String {
        let mut pointer = String::new();
        for step in &self.0 {
            let _ = match step {
                Step::Key(key) if key.bytes().any(|byte| byte == b'~' || byte == b'/') => {
                    write!(pointer, "/{}", key.replace('~', "~0").replace('/', "~1"))
                }
                Step::Key(key) => write!(pointer, "/{key}"),
                Step::Index(index) | Step::Removed(index) => write!(pointer, "/{index}"),
                Step::Named(_) => break,
            };
        }
        pointer
    }

    /// Returns the JSON Pointer that reports may show. It ends before any key that is a URL with a password.
    pub fn shown_pointer(&self) -> String {
        let is_shown = |step: &&Step<'_>| !matches!(step, Step::Key(key) if has_password(key));
        Self(self.0.iter().take_while(is_shown).copied().collect()).pointer()
    }

    /// Appends `step`, calls `visit`, and removes the step again, so that a walk reuses one buffer.
    pub fn within<T>(&mut self, step: Step<'a>, visit: impl FnOnce(&mut Self) -> T) -> T {
        budget::charge(UNITS_PER_VISIT + UNITS_PER_STEP * self.0.len());
        self.0.push(step);
        let result = visit(self);
        self.0.pop();
        result
    }

    /// Whether this is the path of those keys, joined by dots, or lies under it.
    pub fn is_under(&self, keys: &str) -> bool {
        let mut steps = self.0.iter();
        self::keys(keys).all(|key| steps.next() == Some(&Step::Key(key)))
    }

    /// Returns a copy of this path with `steps` appended.
    pub fn join(&self, steps: &[Step<'a>]) -> Self {
        budget::charge(UNITS_PER_VISIT + UNITS_PER_STEP * self.0.len());
        Self([&self.0, steps].concat())
    }

    /// The steps that are keys.
    pub fn keys(&self) -> impl DoubleEndedIterator<Item = &'a str> + Clone {
        self.0.iter().filter_map(|step| if let Step::Key(key) = step { Some(*key) } else { None })
    }

    /// The value at this path.
    pub fn find(&self, root: Json<'a>) -> Json<'a> {
        self.0.iter().fold(root, |value, step| match step {
            Step::Key(key) => value.get(key),
            Step::Index(index) | Step::Removed(index) => value.item(*index),
            Step::Named(_) => value,
        })
    }
}

impl fmt::Display for Path<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_name = |key: &str| {
            (1..=LONGEST_KEY).contains(&key.len())
                && key.bytes().all(|c| c.is_ascii_alphanumeric() || b"_-".contains(&c))
        };
        let is_free_map = |step| matches!(step, Some(Step::Key(map)) if FREE_MAPS.contains(&map));
        let mut parent = None;
        for step in &self.0 {
            match *step {
                Step::Index(index) | Step::Removed(index) => write!(f, "[{index}]")?,
                Step::Key(key) if is_name(key) && parent.is_none() => f.write_str(key)?,
                Step::Key(key) if is_name(key) && !is_free_map(parent) => write!(f, ".{key}")?,
                Step::Key(key) | Step::Named(key) => {
                    write!(f, "[{:?}]", shorten(&without_passwords(key.into()), LONGEST_KEY))?;
                }
            }
            parent = Some(*step);
        }
        if parent.is_none() { f.write_str("the object") } else { Ok(()) }
    }
}
