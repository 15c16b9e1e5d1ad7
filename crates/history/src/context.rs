//! What the rules share, and what they are shown of an update.

use write_guard_value::json::{Arena, Json};

use crate::catalog::Catalog;
use crate::causes::{Cause, Causes};
use crate::changes::Change;
use crate::event::Event;
use crate::incidents::Incidents;
use crate::input::Source;
use crate::readers::Readers;

/// All that a rule may look at beside its own memory, and where it reports.
pub struct Context {
    pub source: Source,
    pub incidents: Incidents,
    pub causes: Causes,
    pub readers: Readers,
    pub catalog: Catalog,
}

/// A write to an object that existed.
pub struct Update<'e, 'a> {
    pub arena: &'a Arena,
    pub event: &'e Event<'e, 'a>,
    /// It tells the object from an earlier one of the same name.
    pub id: u64,
    /// The object before the write. It is `Null` if the write was idle, or if its changes are not known.
    pub old: Json<'a>,
    pub changes: &'e [Change<'a>],
    /// The write's outline, with its effect.
    pub cause: Cause,
    /// The object's state after the write.
    pub state: u64,
}
