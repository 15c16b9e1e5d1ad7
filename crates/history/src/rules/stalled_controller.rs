//! `stalled-controller` under a watch, which runs the policy's own check as time passes.

use write_guard_policy::lookup::{LookupError, Parent, Parts, Surroundings};
use write_guard_policy::report::Report;
use write_guard_policy::review::Review;
use write_guard_policy::rules::stalled_controller::{RULE, check, may_lag};
use write_guard_policy::subject::Subject;
use write_guard_value::json::Arena;
use write_guard_value::time::Nanos;

use crate::context::Context;
use crate::event::Event;
use crate::incidents::{Grade, Site, Span};
use crate::memory::{FOR_EVER, Memory};
use crate::objects::parse;
use crate::state::fingerprint;

pub struct Lags {
    /// The objects that may be waiting for their controllers, each with its text.
    pub waiting: Memory<(Site, Box<str>)>,
}

impl Lags {
    pub fn new() -> Self {
        Self { waiting: Memory::new(16, FOR_EVER) }
    }

    pub fn seen(&mut self, context: &mut Context, event: &Event<'_, '_>) {
        let key = event.target.key();
        self.forget(key);
        if let Some(text) = event.object.source().filter(|_| may_lag(event.object)) {
            let site = Site { writers: Vec::new(), ..Site::of(event) };
            if !is_decided(context, key, &site, text, event.ended) {
                let bytes = site.bytes() + text.len();
                self.waiting.put(key, (site, text.into()), bytes, event.ended);
            }
        }
    }

    pub fn forget(&mut self, key: u64) {
        self.waiting.take(key);
    }

    pub fn advance(&mut self, context: &mut Context, now: Nanos) {
        let stalled = self.waiting.iter().filter(|(key, (site, text))| is_decided(context, *key, site, text, now));
        stalled.map(|(key, _)| key).collect::<Vec<_>>().into_iter().for_each(|key| self.forget(key));
    }
}

/// Reports the object if it is stalled by now. Returns `false` if it is not, but will be unless it changes.
fn is_decided(context: &mut Context, key: u64, site: &Site, text: &str, now: Nanos) -> bool {
    let arena = Arena::default();
    let write = site.write(&arena, None, parse(&arena, text));
    let settings = &context.incidents.settings;
    let finding_at = |now| {
        let mut report = Report::new(settings, &Subject::of_write(&write, write.kind));
        check(&Review::new(&arena, &write, settings, &[], &Clock(now)), &mut report);
        report.into_findings().into_iter().find(|finding| finding.rule() == &RULE)
    };
    let Some(finding) = finding_at(now) else { return finding_at(Nanos::from(i64::MAX)).is_none() };
    let key = fingerprint((RULE.id, key));
    if !context.incidents.has(key) {
        context.incidents.add(key, Grade::Certain, Span { count: 0, ..Span::once(now) }, site.clone(), finding);
    }
    true
}

/// The check needs only the time.
struct Clock(Nanos);

impl Surroundings for Clock {
    fn now(&self) -> Option<Nanos> {
        Some(self.0)
    }

    fn crd(&self, _: &str, _: Parts, _: &[&str]) -> Result<Option<Vec<u8>>, LookupError> {
        Ok(None)
    }

    fn parent(&self, _: &Parent<'_>) -> Result<Vec<u8>, String> {
        Err("a history looks nothing up".into())
    }
}
