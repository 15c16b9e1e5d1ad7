//! `recreate-loop`: a writer that keeps deleting what it has just created.

use write_guard_policy::rules::recreate_loop::RULE;
use write_guard_value::path::Path;
use write_guard_value::time::{Nanos, SECOND};

use crate::causes::Cause;
use crate::context::Context;
use crate::event::{Effect, Event};
use crate::incidents::{Grade, Site, Span, Statement};
use crate::input::{Source, Target};
use crate::memory::Memory;
use crate::state::fingerprint;
use crate::streak::{Pace, Streak, Turn};
use crate::writer::NAME_THE_CONTROLLER;

/// How long an object may take to go. A pod's grace period is 30 seconds by default.
const LONGEST_DELETION: Nanos = 60 * SECOND;

/// The objects that have had one name, or one `generateName`.
pub struct Family {
    /// The client and the user that made the latest, and what they asked for.
    maker: u64,
    content: u64,
    /// The key of the latest, and when it was made.
    member: u64,
    created: Nanos,
    is_deleted: bool,
    is_repeat: bool,
    streak: Streak,
}

pub struct Recreations {
    pub families: Memory<Family>,
    /// The family of each object with a generated name.
    generated: Memory<u64>,
}

impl Recreations {
    pub fn new() -> Self {
        Self { families: Memory::new(8, LONGEST_DELETION), generated: Memory::new(4, LONGEST_DELETION) }
    }

    pub fn created(&mut self, context: &mut Context, event: &Event<'_, '_>) -> Effect {
        if event.writer.is_kubernetes() {
            return Effect::New;
        }
        let member = event.target.key();
        let prefix = event.metadata("generateName").as_text();
        let key = prefix.map_or(member, |name| Target { name, ..event.target }.key());
        if prefix.is_some() {
            self.generated.put(member, key, 0, event.ended);
        }
        let (maker, content) = (maker(event), content(event));
        let earlier = self.families.take(key);
        let earlier = earlier.filter(|family| family.is_deleted && (family.maker, family.content) == (maker, content));
        let is_repeat = earlier.is_some();
        let mut streak = earlier.map_or_else(|| Streak::begin(event, &context.causes), |family| family.streak);
        if is_repeat && let Some(pace) = streak.add(event, Turn::Again(1), &context.causes, explains(event)) {
            report(context, event, fingerprint((RULE.id, key, maker)), &streak, pace);
        }
        let family = Family { maker, content, member, created: event.ended, is_deleted: false, is_repeat, streak };
        self.families.put(key, family, 0, event.ended);
        if is_repeat { Effect::Repeat } else { Effect::New }
    }

    pub fn deleted(&mut self, context: &Context, event: &Event<'_, '_>) -> Effect {
        let Some((key, mut family)) = self.take_family(event) else { return Effect::New };
        // A node ends a pod's deletion with a request of its own.
        if !family.is_deleted {
            if family.maker != maker(event) || has_finished(event) || is_fixture(context, event, family.created) {
                return Effect::New;
            }
            family.is_deleted = true;
            family.streak.add(event, Turn::Between, &context.causes, explains(event));
        }
        let effect = if family.is_repeat { Effect::Repeat } else { Effect::New };
        self.families.put(key, family, 0, event.ended);
        effect
    }

    /// The writer has had to wait until the object was gone.
    pub fn gone(&mut self, event: &Event<'_, '_>) {
        if let Some((key, mut family)) = self.take_family(event) {
            if family.is_deleted {
                family.streak.resume(event.ended);
            }
            self.families.put(key, family, 0, event.ended);
        }
    }

    /// Takes the family whose latest member the event is about.
    fn take_family(&mut self, event: &Event<'_, '_>) -> Option<(u64, Family)> {
        let member = event.target.key();
        let key = self.generated.get(member).copied().unwrap_or(member);
        self.families.get(key).filter(|family| family.member == member)?;
        Some((key, self.families.take(key)?))
    }
}

/// A deletion has no field manager, so the writer goes by its client.
fn maker(event: &Event<'_, '_>) -> u64 {
    fingerprint((&event.writer.client, &event.writer.user))
}

/// A fingerprint of what was asked for. The stored object is a last resort, since admission may add random names to it.
fn content(event: &Event<'_, '_>) -> u64 {
    match event.request.map(|request| request.body) {
        Some(bytes @ [_, ..]) if !event.body.is_set() => fingerprint(bytes),
        _ => event.content().unwrap_or_else(|| {
            let parts = event.object.members().iter().filter(|(key, _)| !matches!(*key, "metadata" | "status"));
            parts.map(|(key, part)| event.scales().weight(fingerprint(key), *part)).fold(0, u64::wrapping_add)
        }),
    }
}

/// Whether the object is a pod or a job that has run to its end, so that it is rightly replaced.
fn has_finished(event: &Event<'_, '_>) -> bool {
    let status = event.object.get("status");
    let holds = |condition| status.get("conditions").item_with("type", condition).get("status").text() == "True";
    matches!(status.get("phase").text(), "Succeeded" | "Failed") || holds("Complete") || holds("Failed")
}

/// Whether the object was made for another client to look at.
fn is_fixture(context: &Context, event: &Event<'_, '_>, created: Nanos) -> bool {
    let own = event.writer.client_id();
    let watchers: Vec<_> = context.readers.watchers(event.target.resource_key(), created).collect();
    // A controller watches what it makes, and is then woken by it, whoever else looks on.
    !watchers.contains(&own)
        && (!watchers.is_empty()
            || context.readers.of(event.target).any(|(client, time)| client != own && time >= created))
}

/// Tells whether another write could have led to this one. Kubernetes' own only follow from it, as when a pod is bound.
fn explains(event: &Event<'_, '_>) -> impl Fn(&Cause) -> bool {
    let (client, key, may_be_test) = (event.writer.client_id(), event.target.key(), event.writer.may_be_test());
    move |other| match other.effect {
        _ if other.is_by_kubernetes => false,
        _ if other.client != client => true,
        Effect::New => other.object != key || may_be_test,
        Effect::Repeat => may_be_test && other.object != key,
        Effect::Idle | Effect::Empty => false,
    }
}

fn report(context: &mut Context, event: &Event<'_, '_>, key: u64, streak: &Streak, pace: Pace) {
    let Target { group, resource, .. } = event.target;
    let is_controllers = matches!(group, "apps" | "batch")
        || (group, resource) == ("", "pods")
        || event.writer.user.starts_with("system:serviceaccount:")
        || event.metadata("ownerReferences").items().iter().any(|owner| owner.get("controller").is_true());
    let undecided = |but, remedy| (Grade::Undecided, but, remedy);
    let remedy = "Compare only the fields that you set, or a hash of the wanted object that you keep in an annotation.";
    let (grade, but, remedy) = match (context.source, pace) {
        (Source::Watch | Source::PartialWatch, _) => {
            undecided(", but a watch does not show who deletes it", "An audit log does.")
        }
        (_, Pace::Slow) => (Grade::Possible, ", but that may be a timer", remedy),
        (_, Pace::Quick) if event.writer.may_be_test() => {
            (Grade::MaybeTest, ", but it may be the test's fixture", NAME_THE_CONTROLLER)
        }
        (Source::AuditLog, Pace::Quick) if !is_controllers => undecided(
            ", but it may be a test's fixture",
            "Run the writer's tests under write-guard run, which also sees reads.",
        ),
        _ => (Grade::Certain, "", remedy),
    };
    let deed = if context.source.is_watch() { "again as soon as it is deleted" } else { "and deleting it again" };
    let span = Span { count: streak.writes, first: streak.first, last: event.ended };
    context.incidents.report(key, grade, span, || {
        let problem = format!("{} keeps creating this object {deed}{but}", event.writer.name());
        Statement { rule: &RULE, site: Site::of(event), path: Path::default(), words: (problem, remedy.into()) }
    });
}
