//! One write that the server has accepted or refused, as the rules see it.

use write_guard_policy::rule::Rule;
use write_guard_value::json::Json;
use write_guard_value::time::Nanos;

use crate::input::{Request, Target};
use crate::state::Scales;
use crate::writer::Writer;

/// A write, or under a watch the change that it has made.
#[derive(Clone, Copy)]
pub struct Event<'e, 'a> {
    /// The object, with its name and its kind as far as those are known.
    pub target: Target<'a>,
    pub writer: &'e Writer,
    pub began: Nanos,
    pub ended: Nanos,
    /// The object as it is stored afterwards, or as it was last. It is `Null` if that is not known.
    pub object: Json<'a>,
    /// A watch shows no request.
    pub request: Option<&'e Request<'a>>,
    /// The request's body. It is `Null` unless it is JSON.
    pub body: Json<'a>,
    /// The AdmissionRequest, or `Null`.
    pub admitted: Json<'a>,
}

impl<'a> Event<'_, 'a> {
    pub fn subresource(&self) -> &'a str {
        self.request.map_or("", |request| request.subresource)
    }

    pub fn metadata(&self, key: &str) -> Json<'a> {
        self.object.get("metadata").get(key)
    }

    pub fn scales(&self) -> Scales {
        Scales { now: self.ended, is_status: false }
    }

    pub fn was_reported(&self, rule: &Rule) -> bool {
        self.request.is_some_and(|request| request.reported.contains(&rule))
    }

    /// A fingerprint of what the request asks for. Returns `None` if the source does not show that.
    pub fn content(&self) -> Option<u64> {
        let sent = [self.body, self.admitted.get("object")].into_iter().find(|sent| sent.is_set());
        let bytes = self.request.map(|request| request.body).filter(|bytes| !bytes.is_empty());
        sent.map(|sent| self.scales().of_request(sent, self.subresource())).or(bytes.map(crate::state::fingerprint))
    }
}

/// What a write has done to its object's state.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// Nothing was stored, so nobody was woken.
    Idle,
    /// Something was stored, but the state is the same.
    Empty,
    /// Every changed field has a value that it has had before.
    Repeat,
    /// It brings a new value, or it cannot be told what it has changed.
    New,
}
