//! Where in the schema the value of each part of an expression comes from, which decides its estimated size.

use super::types::{Contents, Declared, Type};

/// A variable's name and the steps from it: fields, `@items`, `@keys` and `@values`. It may be empty.
#[derive(Clone, Copy, Default)]
pub(super) struct Trail {
    buffer: usize,
    length: usize,
}

/// Holds the steps of all trails.
///
/// The server keeps them in Go slices that share their spare capacity, so extending one trail can overwrite the last
/// step of another. That changes its estimates, and so it happens here too.
#[derive(Default)]
pub(super) struct Trails<'t>(Vec<Vec<&'t str>>);

impl<'t> Trails<'t> {
    pub fn steps(&self, trail: Trail) -> &[&'t str] {
        self.0.get(trail.buffer).and_then(|buffer| buffer.get(..trail.length)).unwrap_or_default()
    }

    pub fn extended(&mut self, trail: Trail, step: &'t str) -> Trail {
        let is_full = trail.length == 0 || trail.length.is_power_of_two();
        let Some(buffer) = self.0.get_mut(trail.buffer).filter(|_| !is_full) else {
            self.0.push([self.steps(trail), &[step]].concat());
            return Trail { buffer: self.0.len() - 1, length: trail.length + 1 };
        };
        match buffer.get_mut(trail.length) {
            Some(shared) => *shared = step,
            None => buffer.push(step),
        }
        Trail { length: trail.length + 1, ..trail }
    }
}

/// Takes one step into a declared value.
pub(super) fn step_into<'d>(whole: &'d Declared, step: &str) -> Option<&'d Declared> {
    match (step, &whole.contents) {
        ("@items" | "@values", _) => whole.element(),
        ("@keys", Contents::Map(key, _)) => Some(key),
        // A device's attribute has a size even if it is selected as a field.
        (_, Contents::Map(_, value)) if matches!(value.contents, Contents::Plain(Type::Any)) => Some(value),
        _ => whole.field(step),
    }
    .map(AsRef::as_ref)
}
