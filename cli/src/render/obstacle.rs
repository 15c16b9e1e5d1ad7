//! Why something was not rendered.

use crate::error::Error;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Obstacle {
    /// The deploying tool would fail too. This is an error.
    Fault(String),
    /// A chart could not be fetched, which tells nothing about what the deploying tool would do. This is an error too.
    Unpulled(String),
    /// The deploying tool has something that is not available here. This is reported as not checked.
    Unknown(Gap),
}

/// Something that is not available here: a clause that says what, and the remedy.
pub type Gap = (String, &'static str);

impl From<Error> for Obstacle {
    fn from(error: Error) -> Self {
        let place = [error.file, error.line.map(|line| line.to_string())].into_iter().flatten().collect::<Vec<_>>();
        Self::Fault(if place.is_empty() { error.message } else { format!("{}: {}", place.join(":"), error.message) })
    }
}
