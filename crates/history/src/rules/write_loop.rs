//! `write-loop`: a writer that keeps bringing an object back to a state that it has had.

use rustc_hash::FxHashSet;
use write_guard_policy::report::Words;
use write_guard_policy::rules::write_loop::RULE;
use write_guard_server::ownership::{ManagedFieldsEntry, entries};
use write_guard_value::json::Json;
use write_guard_value::path::{Path, Step};
use write_guard_value::time::{Nanos, SECOND};

use crate::causes::Cause;
use crate::changes::{Change, Meaning};
use crate::context::{Context, Update};
use crate::event::Effect;
use crate::incidents::{Grade, Site, Span, Statement};
use crate::input::Source;
use crate::memory::{HOUR, Memory};
use crate::state::fingerprint;
use crate::streak::{PAUSE, Pace, SHORT, Streak, Turn};
use crate::writer::{NAME_THE_CONTROLLER, Role, is_own_manager};

/// The longest cycle of states that is recognised.
const MOST_STATES: usize = 256;

/// One writer's latest writes to one object.
pub struct Run {
    streak: Streak,
    /// The states since the last slow write.
    states: FxHashSet<u64>,
    /// Whether any of the writes has changed the object, and whether any has changed its state.
    has_stored: bool,
    has_flipped: bool,
    /// Under a watch, the newest time in `managedFields`, and when it was first seen.
    stamp: (Option<Nanos>, Nanos),
}

/// The writes to one object that are wrong at any pace.
pub struct Habit {
    writer: u64,
    span: Span,
}

pub struct Loops {
    pub runs: Memory<Run>,
    pub habits: Memory<Habit>,
}

impl Loops {
    pub fn new() -> Self {
        Self { runs: Memory::new(8, 10 * PAUSE), habits: Memory::new(4, HOUR) }
    }

    pub fn updated(&mut self, context: &mut Context, update: &Update<'_, '_>) {
        let is_heartbeat = update.cause.effect == Effect::Empty && update.changes.iter().any(Change::is_heartbeat);
        if !is_heartbeat && !update.event.writer.is_kubernetes() {
            self.check_habit(context, update);
            self.check_pace(context, update);
        }
    }

    fn check_habit(&mut self, context: &mut Context, update: &Update<'_, '_>) {
        let Update { event, cause, .. } = *update;
        let earlier = self.habits.take(update.id);
        let is_explained =
            |habit: &Habit| cause.effect == Effect::New || cause.effect != Effect::Idle && habit.writer != cause.writer;
        let mut habit = earlier.filter(|habit| !is_explained(habit));
        if let Some(change) = wrong_at_any_pace(update) {
            let span = Span::one_more(habit.map(|habit| habit.span), event.ended);
            if span.count >= SHORT {
                context.incidents.report(key(update), Grade::Certain, span, || state(update, Some(change), None));
            }
            habit = Some(Habit { writer: cause.writer, span });
        }
        if let Some(habit) = habit {
            self.habits.put(update.id, habit, 0, event.ended);
        }
    }

    fn check_pace(&mut self, context: &mut Context, update: &Update<'_, '_>) {
        let Update { event, cause, .. } = *update;
        let is_idle = cause.effect == Effect::Idle;
        // Idle writes that ask for different things are the steps of one reconcile.
        let state =
            if is_idle { fingerprint((update.state, event.subresource(), event.content())) } else { update.state };
        let stamp = context.source.is_watch().then(|| entries(event.object).filter_map(ManagedFieldsEntry::time).max());
        let stamp = stamp.flatten();
        // A watch that catches up shows old writes in a burst, but the seconds in `managedFields` give that away.
        let is_replayed = |run: &Run| run.stamp.0 != stamp && event.ended - run.stamp.1 < SECOND / 2;
        let earlier = self.runs.take(key(update)).filter(|run| cause.effect != Effect::New && !is_replayed(run));
        let Some(mut run) = earlier else {
            let (streak, states) = (Streak::begin(event, &context.causes), FxHashSet::from_iter([state]));
            let run = Run { streak, states, has_stored: false, has_flipped: false, stamp: (stamp, 0) };
            return self.runs.put(key(update), run, 64, event.ended);
        };
        if run.stamp.0 != stamp {
            run.stamp = (stamp, event.ended);
        }
        if run.streak.is_slow(event) || run.states.len() > MOST_STATES {
            run.states.clear();
        }
        let is_first = run.states.insert(state);
        // A test that edits an object waits for the controller to have looked at it.
        let was_read = cause.effect == Effect::Repeat
            && !cause.is_status
            && context.readers.of(event.target).any(|(client, time)| client != cause.client && time > run.streak.last);
        let turn = if is_first || was_read { Turn::Old } else { Turn::Again(run.states.len()) };
        let pace = run.streak.add(event, turn, &context.causes, |other| explains(other, update));
        if run.streak.writes == 1 {
            (run.states, run.has_stored, run.has_flipped) = (FxHashSet::from_iter([state]), false, false);
        }
        run.has_stored |= !is_idle;
        run.has_flipped |= cause.effect == Effect::Repeat;
        // A loop is described by its most telling write.
        let is_telling = if run.has_flipped { cause.effect == Effect::Repeat } else { run.has_stored != is_idle };
        if let Some((grade, doubt)) =
            pace.filter(|_| is_telling).and_then(|pace| grade(context.source, update, &run, pace))
        {
            let span = Span { count: run.streak.writes, first: run.streak.first, last: event.ended };
            let change = update.changes.iter().min_by_key(|change| change.meaning);
            context.incidents.report(key(update), grade, span, || self::state(update, change, doubt));
        }
        let bytes = 9 * run.states.capacity();
        self.runs.put(key(update), run, bytes, event.ended);
    }
}

pub fn key(update: &Update<'_, '_>) -> u64 {
    fingerprint((RULE.id, update.id, update.cause.writer))
}

/// Whether another write could have led to this one.
fn explains(other: &Cause, update: &Update<'_, '_>) -> bool {
    let own = update.cause;
    if other.writer == own.writer {
        let is_elsewhere = other.object != own.object;
        let may_be_tests = update.event.writer.may_be_test() && (is_elsewhere || other.is_status != own.is_status);
        return other.effect == Effect::New && is_elsewhere || other.effect == Effect::Repeat && may_be_tests;
    }
    let is_workload = matches!(update.event.target.group, "apps" | "batch");
    match (other.effect, own.effect) {
        // A rollout is the consequence of a needless change to a template, and not its cause.
        (_, Effect::Empty) if other.is_by_kubernetes && is_workload && !own.is_status => false,
        // An idle write wakes nobody, but it may be the answer that a test waits for before its next edit.
        (Effect::Idle, _) => own.effect != Effect::Idle && !own.is_status,
        // Two controllers that wake each other with times are one loop.
        (Effect::Empty, Effect::Empty) => !(other.is_status && own.is_status),
        _ => true,
    }
}

/// Finds the change of a write that only moves a transition's time, or only appends a duplicate.
fn wrong_at_any_pace<'u, 'a>(update: &Update<'u, 'a>) -> Option<&'u Change<'a>> {
    let is_transition = |change: &&Change<'_>| change.path.0.last() == Some(&Step::Key("lastTransitionTime"));
    let is_duplicate = |change: &&Change<'a>| {
        // A list of samples repeats numbers, and a log repeats entries with other times. A condition must be unique.
        let is_twice = |item: &Json<'a>| {
            let is_condition =
                item.get("type").is_set() && matches!(item.get("status").text(), "True" | "False" | "Unknown");
            is_condition || (item.is_map() || item.as_text().is_some()) && change.old.items().contains(item)
        };
        let ends = [change.new.items().first(), change.new.items().last()];
        change.meaning == Meaning::Duplicate && ends.into_iter().flatten().all(is_twice)
    };
    let mut changes = update.changes.iter();
    let are_all_times = changes.clone().all(|change| change.meaning == Meaning::Time);
    let duplicate = changes.clone().find(is_duplicate).filter(|_| update.cause.effect != Effect::New);
    duplicate.or_else(|| changes.find(is_transition).filter(|_| are_all_times))
}

/// Why a streak may be sound after all: a clause that follows "but", and how to find out.
type Doubt = Option<(&'static str, &'static str)>;

fn grade(source: Source, update: &Update<'_, '_>, run: &Run, pace: Pace) -> Option<(Grade, Doubt)> {
    let undecided = |but, remedy| Some((Grade::Undecided, Some((but, remedy))));
    match pace {
        // Idle writes wake nobody, so if they last, something else drives them.
        Pace::Slow if !run.has_stored => None,
        Pace::Long if !run.has_stored && !run.streak.is_unexplained() => None,
        Pace::Slow => Some((Grade::Possible, Some(("that may be a timer", "")))),
        Pace::Long if run.has_stored => Some((Grade::Certain, None)),
        _ if source.is_watch() && is_input_of_another(update) => {
            undecided("its controller may be answering with idle writes", "An audit log shows those.")
        }
        // No test reorders or restamps without a pause.
        _ if run.has_stored && !run.has_flipped => Some((Grade::Certain, None)),
        _ if update.event.writer.may_be_test() => {
            Some((Grade::MaybeTest, Some(("these may be the test's writes", NAME_THE_CONTROLLER))))
        }
        _ if source == Source::PartialWatch => undecided("the cause may be in another kind", "Watch every kind."),
        _ => Some((Grade::Certain, None)),
    }
}

/// Whether this is an edit of an object whose status another controller keeps.
fn is_input_of_another(update: &Update<'_, '_>) -> bool {
    let is_another = |manager: &str| manager != update.event.writer.manager && !is_own_manager(manager);
    !update.cause.is_status
        && entries(update.event.object).any(|entry| entry.subresource() == "status" && is_another(entry.manager()))
}

fn state<'a>(update: &Update<'_, 'a>, change: Option<&Change<'a>>, doubt: Doubt) -> Statement<'a> {
    let site = Site::of(update.event);
    let (path, values) = change.map_or((Path::default(), String::new()), |change| change.shown(&site.kind));
    let (deed, remedy) = words(update, change, &path, &values);
    let writer = update.event.writer;
    let problem =
        format!("{} keeps {deed}", if writer.role == Role::Unknown { "a writer".into() } else { writer.name() });
    let words = match doubt {
        None => (problem, remedy),
        Some((but, "")) => (format!("{problem}, but {but}"), remedy),
        Some((but, how_to_tell)) => (format!("{problem}, but {but}"), how_to_tell.into()),
    };
    Statement { rule: &RULE, site, path, words }
}

/// Says what the writer keeps doing, and the remedy.
fn words(update: &Update<'_, '_>, change: Option<&Change<'_>>, path: &Path<'_>, values: &str) -> Words {
    let event = update.event;
    let applies = || entries(event.object).any(|entry| entry.is_apply() && entry.manager() == event.writer.manager);
    let (deed, remedy) = match change.map(|change| change.meaning) {
        None => (
            "sending a write that changes nothing".into(),
            "Compare only the fields that you set. The server fills in defaults and prunes unknown fields, so the \
             stored object never equals the one that you have built.",
        ),
        Some(Meaning::Value) if applies() => (
            format!("changing {path} back and forth ({values})"),
            "Each apply replaces all that its field manager applied before. Apply everything at once, or give each \
             part a field manager of its own, and each instance its own object.",
        ),
        Some(Meaning::Value) => (
            format!("changing {path} back and forth ({values})"),
            "Work out the final value first, and write it once, and only if it differs from the stored one.",
        ),
        Some(Meaning::Duplicate) => (
            format!("adding to {path} what it holds already ({values})"),
            "Look for the entry before you add it, and replace it if it is there.",
        ),
        Some(Meaning::Order) => (format!("changing only the order in {path}"), "Sort it before you compare and write."),
        // Such a value may be a password, wherever it is.
        Some(Meaning::Token) => (
            format!("generating {path} anew"),
            "Generate it once, and keep the stored value. Leave a request's id out of a message.",
        ),
        Some(Meaning::Attempts) => (
            format!("counting attempts in {path} ({values})"),
            "Each count wakes the controller at once, which defeats its back-off. Keep the count in memory.",
        ),
        Some(Meaning::Version) => (
            format!("writing the object's own version to {path} ({values})"),
            "That write makes the next version. Record the generation, through the status subresource.",
        ),
        Some(Meaning::Time) if path.0.last() == Some(&Step::Key("lastTransitionTime")) => (
            format!("moving {path} without a transition ({values})"),
            "Keep the stored time unless the condition's status changes, as meta.SetStatusCondition does.",
        ),
        Some(Meaning::Time) => (
            format!("writing only a new time to {path} ({values})"),
            "Write the time only when something else has changed.",
        ),
    };
    (deed, remedy.into())
}
