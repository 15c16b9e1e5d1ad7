//! `locked-field`: a change that one of the user's locks forbids.

use write_guard_server::kinds;
use write_guard_server::origin::Origin;
use write_guard_server::shape;
use write_guard_server::write::{Operation, Write};
use write_guard_value::budget;
use write_guard_value::json::Json;
use write_guard_value::path::Path;
use write_guard_value::pattern::Pattern;
use write_guard_value::text::shorten;

use crate::claim::{Claim, Evidence};
use crate::locks::breaches::{self, Breach};
use crate::locks::lock::{Lock, operation_of};
use crate::locks::untouched::Untouched;
use crate::locks::when::{self, Outcome};
use crate::locks::{indirect, slips};
use crate::lookup::Parts;
use crate::report::{Report, Words};
use crate::review::Review;
use crate::rule::{Action, NOT_CHECKED, Page, Rule, Strictness};
use crate::scope::{Fit, Gap};
use crate::settings::Settings;
use crate::subject::Subject;

/// The rule.
pub static RULE: Rule = Rule {
    id: "locked-field",
    strictness: Strictness::Binding,
    page: Page {
        summary: "A change that one of the user's `locks` forbids.",
        server: "The server stores the change.",
        details: "On an update through any endpoint that stores the locked path, and on a create or a deletion if the lock \
            lists that operation. A write to `/scale` counts as one to the field behind it, and a pod's binding as one to \
            the annotations and labels that it carries. In `diff`, an object that is pruned or recreated is deleted. A \
            write that a lock may cover and that cannot be checked is reported too: that is the one way in which \
            write-guard fails closed.",
        example: "locked-field: StatefulSet zk: the lock tenant forbids changing metadata.labels[\"example.com/tenant\"] \
            (\"a\" -> \"b\"). Ask the storage team.",
        remedy: "Keep the stored value, or ask whoever owns the lock. Register locks as a validating policy, so that no \
            later mutation gets past them.",
    },
};

/// Finds the locks that are for a write's operation, and that may be for its subject.
fn locks_on<'s, 'a>(
    settings: &'s Settings<'a>,
    write: &Write<'a>,
    subject: &Subject<'a>,
) -> impl Iterator<Item = &'s Lock<'a>> {
    let operation = operation_of(write);
    let is_for_operation = move |lock: &&Lock<'_>| operation.is_some_and(|wanted| lock.operations.contains(&wanted));
    settings.locks.iter().filter(is_for_operation).filter(|lock| fit(lock, write, subject) != Fit::No)
}

fn fit<'a>(lock: &Lock<'a>, write: &Write<'a>, subject: &Subject<'a>) -> Fit {
    // Even if the kind is not known, the resource's name can show that a lock on a built-in kind is not meant for it.
    let is_another = |name: &&str| {
        let mut namesakes = shape::resources().filter(|resource| resource.kind == *name).peekable();
        budget::charge(2_000);
        !write.resource.is_empty()
            && namesakes.peek().is_some()
            && namesakes.all(|resource| resource.plural != write.resource)
            && !write.resource.starts_with(&name.to_lowercase())
    };
    let kinds = &lock.scope.kinds;
    if subject.kind.is_empty() && !kinds.is_empty() && kinds.iter().all(is_another) {
        return Fit::No;
    }
    lock.scope.fit(subject)
}

/// Refuses a write on which no rule could run, if a lock may cover it.
pub(crate) fn report_unchecked<'a>(
    report: &mut Report<'_, 'a>,
    write: &Write<'a>,
    settings: &Settings<'a>,
    cause: &str,
) {
    let subject = Subject::of_write(write, kinds::target_kind(write));
    let is_anonymous = write.kind.is_empty() && write.resource.is_empty() && write.operation == Operation::Update;
    let is_excepted = |lock: &Lock<'_>| {
        lock.except.iter().any(|exception| exception.paths.is_empty() && exception.fit(&subject) == Fit::Yes)
    };
    let covering = locks_on(settings, write, &subject).filter(|lock| !is_excepted(lock));
    let candidates = settings.locks.iter().filter(|_| is_anonymous).chain(covering);
    if let Some(lock) = candidates.max_by_key(|lock| report.actions.for_lock_anywhere(&RULE, lock)) {
        report_breach(report, lock, &Path::default(), &Breach::Unchecked(cause.into()), "");
    }
}

/// Refuses a write if settings that cannot be read have a lock for its operation.
pub(crate) fn report_unread<'a>(report: &mut Report<'_, 'a>, write: &Write<'a>, settings: Json<'a>, cause: &str) {
    let is_for_write = |lock: &Json<'a>| {
        let sent = write.request.get("operation");
        write.operation == Operation::Update
            || operation_of(write).is_some() && lock.get("operations").items().contains(&sent)
    };
    if settings.get("locks").items().iter().any(is_for_write) {
        report.add(&RULE, &Path::default(), || breaches::unchecked_words("a lock", cause));
    }
}

/// The kind that is written to. A custom resource's Scale does not tell, so it is looked up if a lock needs it.
pub(crate) fn target_kind<'a>(review: &Review<'_, 'a>) -> &'a str {
    let write = review.write;
    let is_needed = || {
        let subject = Subject::of_write(write, "");
        locks_on(review.settings, write, &subject).any(|lock| indirect::may_scale_against(review, lock))
    };
    match kinds::target_kind(write) {
        "" if is_needed() => review.definition(Parts::NONE).map_or("", |definition| definition.kind()),
        kind => kind,
    }
}

pub(super) fn check<'a>(review: &Review<'_, 'a>, report: &mut Report<'_, 'a>) {
    // A forecast tries every manifest as a create, also one that exists. It calls `enforce` for those that are new.
    let is_trial = review.write.origin == Origin::Forecast && review.write.operation == Operation::Create;
    if !review.settings.locks.is_empty() && !is_trial {
        enforce(review, report, None);
    }
}

/// Why a forecast cannot tell whether a lock will be broken.
#[derive(Clone, Copy)]
pub struct Doubt<'d> {
    /// A clause that follows the word "but".
    pub cause: &'d str,
    /// How to find out, in whole sentences.
    pub remedy: &'d str,
}

/// Holds a write to the locks, and to no other rule. With a `doubt` that the write will be made, a breach is only
/// `not-checked`.
pub fn enforce<'a>(review: &Review<'_, 'a>, report: &mut Report<'_, 'a>, doubt: Option<Doubt<'_>>) {
    let write = review.write;
    let Some(operation) = operation_of(write) else { return };
    let subject = Subject::of_write(write, target_kind(review));
    let mut untouched = Untouched::new(review);
    for lock in
        review.settings.locks.iter().filter(|lock| lock.operations.contains(&operation) && !untouched.includes(lock))
    {
        let applies = fit(lock, write, &subject) != Fit::No;
        if let Some(slip) =
            if applies { slips::missing_field(review, lock) } else { slips::misspelt_kind(review, lock, &subject) }
        {
            report_idle(report, lock, || slip.words(lock, subject.kind));
        }
        if applies {
            enforce_one(review, report, lock, subject, doubt);
        }
    }
}

/// A look-up or a condition costs far more than finding a breach, so neither happens before there is one.
fn enforce_one<'a>(
    review: &Review<'_, 'a>,
    report: &mut Report<'_, 'a>,
    lock: &Lock<'a>,
    mut subject: Subject<'a>,
    doubt: Option<Doubt<'_>>,
) {
    let write = review.write;
    if !breaches::any(review, lock, &subject) {
        return;
    }
    let mut objects = [write.old, write.new];
    if write.is_indirect() && (lock.reads_parent() || review.settings.overrides_locks_by_label()) {
        match review.parent(subject.kind) {
            Ok(parent) => {
                subject.labelled = parent;
                objects = indirect::parent_change(review, parent);
                report.actions = report.actions.for_subject(&subject);
            }
            Err(cause) if lock.reads_parent() => {
                return report_breach(report, lock, &Path::default(), &Breach::Unchecked(cause), "");
            }
            Err(_) => {}
        }
    }
    let gap = match lock.scope.fit(&subject) {
        Fit::No => return,
        Fit::Unknown(Gap::Namespace) if is_cluster_scoped(review) => return,
        Fit::Unknown(Gap::Kind) | Fit::Yes => excepted_by_namespace(review, lock, &subject).then_some(Gap::Namespace),
        Fit::Unknown(gap) => Some(gap),
    };
    let failure = match lock.when.map_or(Outcome::Holds, |source| when::evaluate(review, source, objects)) {
        Outcome::IsFalse => return,
        Outcome::Needs(field) => {
            let remedy = if field.starts_with("request") { TRY_IT } else { "Give the stored object as OLD." };
            return report_undecided(
                report,
                lock,
                Doubt { cause: &format!("its `when` reads {}", shorten(&field, 80)), remedy },
            );
        }
        Outcome::Fails(cause) => format!(", and applies because its `when` {cause}"),
        Outcome::Holds => String::new(),
    };
    let doubt = match gap {
        Some(Gap::Namespace) => {
            Some(Doubt { cause: "it has no namespace", remedy: "Name the namespace with --namespace." })
        }
        Some(Gap::Writer) => Some(Doubt { cause: "it is not known who will deploy it", remedy: TRY_IT }),
        Some(Gap::Labels | Gap::Kind) => {
            let breach = Breach::Unchecked("the request does not show the stored object".into());
            return report_breach(report, lock, &Path::default(), &breach, "");
        }
        None => doubt,
    };
    match doubt {
        Some(doubt) => report_undecided(report, lock, doubt),
        None => breaches::each(review, lock, &subject, &mut |path, breach| {
            report_breach(report, lock, path, &breach, &failure);
        }),
    }
}

const TRY_IT: &str = "Try the change with --dry-run=server, as the user who deploys.";

fn is_cluster_scoped(review: &Review<'_, '_>) -> bool {
    review.definition(Parts::NONE).is_some_and(|definition| definition.spec().get("scope").text() == "Cluster")
}

/// Whether an exception may hold, depending on the namespace that a manifest does not have.
fn excepted_by_namespace<'a>(review: &Review<'_, 'a>, lock: &Lock<'a>, subject: &Subject<'a>) -> bool {
    lock.except.iter().any(|exception| exception.fit(subject) == Fit::Unknown(Gap::Namespace))
        && !is_cluster_scoped(review)
}

/// `failure` is a clause about a `when` that has no result, or else empty.
fn report_breach<'a>(
    report: &mut Report<'_, 'a>,
    lock: &Lock<'a>,
    path: &Path<'a>,
    breach: &Breach<'a>,
    failure: &str,
) {
    let action = match breach {
        Breach::Unchecked(_) => report.actions.for_lock_anywhere(&RULE, lock),
        Breach::Respelt(locked) => report.actions.for_lock(&RULE, lock, &Pattern::known(locked).leading_keys()),
        _ => report.actions.for_lock(&RULE, lock, path),
    };
    let evidence = match *breach {
        Breach::Change(_, values) => Evidence::Change(values),
        Breach::Set(value) => Evidence::Change([Json::Null, value]),
        _ => Evidence::None,
    };
    let kind = report.kind;
    report.submit(Claim { action: Some(action), lock: lock.name, ..Claim::certain(&RULE, path).on(evidence) }, || {
        let (problem, remedy) = breach.words(lock, kind, path);
        (problem + failure, remedy)
    });
}

fn report_undecided(report: &mut Report<'_, '_>, lock: &Lock<'_>, Doubt { cause, remedy }: Doubt<'_>) {
    report_idle(report, lock, || (format!("{} may forbid this, but {cause}", lock.title()), remedy.into()));
}

/// Says that a lock has not done its work. That shows under the preset `none` too, and it never refuses the write.
fn report_idle(report: &mut Report<'_, '_>, lock: &Lock<'_>, words: impl FnOnce() -> Words) {
    let whole = Path::default();
    if report.actions.for_lock_anywhere(&RULE, lock) != Action::Off {
        let action = report.actions.chosen(&NOT_CHECKED, &whole).map_or(Action::Warn, |set| set.min(Action::Warn));
        report.submit(Claim { action: Some(action), lock: lock.name, ..Claim::certain(&NOT_CHECKED, &whole) }, words);
    }
}
