//! Finds the controllers that never settle: faults that show in a stream of writes, and in no single one.
//!
//! A source tells a [`History`] what it sees, in the order of time. The history works out what each write changed and
//! who made it, and shows that to each rule. Rules do no input or output, and take the time from the stream. All that
//! they remember is kept in a `Memory`, which has a limit.

mod admitted;
mod attribution;
mod catalog;
mod causes;
mod changes;
mod context;
mod engine;
mod event;
mod incidents;
mod input;
mod memory;
mod objects;
mod readers;
mod requests;
mod rules;
mod state;
mod streak;
mod watched;
mod writer;

pub use engine::{Ending, History};
pub use incidents::{Incident, News};
pub use input::{Read, ReadKind, Request, Source, Target, Verb};
pub use writer::{Role, Writer};
