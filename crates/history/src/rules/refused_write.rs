//! `refused-write`: a request that is refused again and again, and never succeeds.

use write_guard_policy::rules::refused_write::RULE;
use write_guard_policy::rules::{clashing_fields, immutable_field};
use write_guard_value::json::Json;

use super::refusal::Refusal;
use crate::context::Context;
use crate::event::Event;
use crate::incidents::{Grade, Site, Span, Statement};
use crate::input::{Target, Verb};
use crate::memory::{HOUR, Memory};
use crate::state::fingerprint;

const TRIES: usize = 10;
/// The most requests that are followed for one writer and endpoint.
const MOST_REQUESTS: usize = 8;

/// One request, and its refusals.
pub struct Retried {
    content: u64,
    verb: Verb,
    span: Span,
}

pub struct Refusals {
    /// The refused requests of each writer to each endpoint.
    pub by_target: Memory<Vec<Retried>>,
}

impl Refusals {
    pub fn new() -> Self {
        // A controller's back-off grows to a quarter of an hour, and a user may take a day to mend its input.
        Self { by_target: Memory::new(8, 24 * HOUR) }
    }

    /// `exists` tells whether the object is known to be stored.
    pub fn refused<'a>(
        &mut self,
        context: &mut Context,
        event: &Event<'_, 'a>,
        code: u16,
        status: Json<'a>,
        exists: bool,
    ) {
        let Some(verb) = event.request.map(|request| request.verb) else { return };
        let refusal = Refusal { code, verb, status };
        let content = match (code, event.content()) {
            _ if !refusal.is_lasting() => return,
            // These rules foretell a refusal, and name its cause better than the server does.
            _ if event.was_reported(&immutable_field::RULE) || event.was_reported(&clashing_fields::RULE) => return,
            (409, None) => return,
            (409, Some(content)) => {
                let sent = [event.body, event.admitted.get("object")].map(|sent| sent.at("metadata.resourceVersion"));
                fingerprint((content, sent))
            }
            // A log without bodies tells one request from another only by the answer.
            (_, None) => fingerprint(refusal.message()),
            (_, Some(content)) => content,
        };
        let key = key(event);
        let mut requests = self.by_target.take(key).unwrap_or_default();
        let earlier = requests.iter().position(|earlier| (earlier.content, earlier.verb) == (content, verb));
        let earlier = earlier.map(|index| requests.remove(index).span).filter(|span| event.ended - span.last <= HOUR);
        let span = Span::one_more(earlier, event.ended);
        requests.insert(0, Retried { content, verb, span });
        requests.truncate(MOST_REQUESTS);
        let bytes = size_of::<Retried>() * requests.capacity();
        self.by_target.put(key, requests, bytes, event.ended);
        if span.count >= TRIES {
            context.incidents.report(fingerprint((RULE.id, key, verb)), Grade::Certain, span, || {
                let (reason, remedy) = refusal.words(event, exists);
                let part =
                    if event.subresource().is_empty() { String::new() } else { format!(" of {}", event.subresource()) };
                let (verb, writer) = (format!("{verb:?}").to_lowercase(), event.writer.name());
                let problem = format!("the server keeps refusing this {verb}{part} by {writer} with {code}: {reason}");
                let words = (problem.trim_end_matches([':', ' ', '.']).into(), remedy);
                Statement { rule: &RULE, site: Site::of(event), path: refusal.path(), words }
            });
        }
    }

    pub fn succeeded(&mut self, context: &mut Context, event: &Event<'_, '_>, is_idle: bool) {
        let Some(verb) = event.request.map(|request| request.verb).filter(|_| !event.writer.is_kubernetes()) else {
            return;
        };
        let key = key(event);
        let Some(mut requests) = self.by_target.take(key) else { return };
        // Another request that changes nothing is only one more step of the reconcile that keeps failing.
        let content = is_idle.then(|| event.content()).flatten();
        let is_mended = |retried: &Retried| match content {
            Some(content) => retried.content == content,
            None => (retried.verb == Verb::Delete) == (verb == Verb::Delete),
        };
        for mended in requests.extract_if(.., |retried| is_mended(retried)) {
            context.incidents.withdraw(fingerprint((RULE.id, key, mended.verb)));
        }
        if !requests.is_empty() {
            let bytes = size_of::<Retried>() * requests.capacity();
            self.by_target.put(key, requests, bytes, event.ended);
        }
    }
}

/// The writer and the endpoint. Objects with generated names go by their prefix.
fn key(event: &Event<'_, '_>) -> u64 {
    let is_create = event.request.is_some_and(|request| request.verb == Verb::Create);
    let sent = [event.body, event.admitted.get("object")];
    let prefix = sent.into_iter().find_map(|sent| sent.at("metadata.generateName").as_text()).filter(|_| is_create);
    let target = Target { name: prefix.unwrap_or(event.target.name), ..event.target };
    // The user is left out, because a proxy does not learn it from a request that admission never sees.
    fingerprint((target.key(), event.subresource(), &event.writer.manager))
}
