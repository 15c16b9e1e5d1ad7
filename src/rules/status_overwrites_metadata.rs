//! `status-overwrites-metadata`: a status write that changes or removes someone else's metadata.

use std::cell::LazyCell;

use write_guard_server::kinds::STATUS_MAINTAINED_KEYS;
use write_guard_server::metadata::SECTIONS;
use write_guard_server::origin::Origin;
use write_guard_server::ownership::{self, ManagedFieldsEntry};
use write_guard_server::privacy;
use write_guard_server::write::{Operation, Write};
use write_guard_value::{glob, text};

use crate::repair::{self, Edit, Owners};
use crate::report::{Report, Words};
use crate::review::Review;
use crate::rule::{Action, Page, Rule, Strictness};

/// The rule.
pub static RULE: Rule = Rule {
    id: "status-overwrites-metadata",
    strictness: Strictness::Repairable,
    page: Page {
        summary: "A `/status` write that would change or remove labels, annotations, finalizers or owner references \
            belonging to someone else.",
        server: "For many built-in kinds `/status` stores metadata too. A controller that writes from a cached copy without \
            a `resourceVersion` undoes whatever others changed since, and gets a 200.",
        details: "Owners are those in the stored `managedFields`. The writer is the request's `fieldManager`, or else the \
            entry that is new, newer or gained fields; when none is, keys owned through `/status` count as the writer's. \
            Unowned keys are not reported. On a conditional write, keys that well-known components maintain through \
            `/status` are exempt; add your own with `overrides`. A write is unconditional when its `resourceVersion` is \
            absent or zero.",
        example: "status-overwrites-metadata: Pod web: this status write would change metadata.labels[\"track\"] \
            (\"stable\" -> \"canary\"), owned by developer. It was restored; the writer should patch only status.",
        remedy: "Patch only status, or send the `resourceVersion` that was read. `repair` restores the changed and removed \
            keys, unowned ones too, with their entries in `managedFields`, and lets the status through. It keeps the writer's \
            own changes and added keys, since a stale copy cannot be told from a deliberate addition, unless the \
            server would refuse them beside what is restored: a second controlling owner, `orphan` with \
            `foregroundDeletion`, or annotations past 256 KiB. An object that would grow past 1.4 MiB is not repaired, \
            and gets a warning. On a conditional write \
            the writer has seen the value, so a repair there may undo what it meant.",
    },
};

/// A repaired object must stay below the 1.5 MiB that etcd takes by default. Its JSON is longer than what is stored.
const MOST_REPAIRED_BYTES: usize = 1_400 << 10;

/// An edit to report.
struct Damage<'a> {
    edit: Edit<'a>,
    action: Action,
    /// The manager that loses by the edit. There is none if the edit is the writer's own, and must give way to a repair.
    owner: Option<ManagedFieldsEntry<'a>>,
}

pub(super) fn check<'a>(review: &Review<'_, 'a>, report: &mut Report<'_, 'a>) {
    let write = review.write;
    let is_status_update = write.operation == Operation::Update && write.subresource == "status";
    // A custom resource's `/status` stores no metadata.
    let Some(endpoint) = review.endpoint(review.builtin).filter(|_| is_status_update) else { return };
    let writer = LazyCell::new(|| ownership::writer(write));
    let is_writers = |entry: &ManagedFieldsEntry<'a>| {
        writer.map_or(entry.subresource() == "status", |writer| entry.manager() == writer)
    };
    let is_exempt =
        |key| !write.is_unconditional() && STATUS_MAINTAINED_KEYS.iter().any(|known| glob::matches(known, key));
    let (mut damages, mut to_undo) = (Vec::new(), Vec::new());
    for section in SECTIONS {
        let edits = repair::edits(review.arena, section, write.old, write.new);
        if edits.is_empty() || !endpoint.stores(&format!("metadata.{section}")) {
            continue;
        }
        let owners = LazyCell::new(|| Owners::new(write.old, section));
        let (mut undone, mut kept) = (Vec::new(), Vec::new());
        for edit in edits {
            if !edit.old.is_set() || is_exempt(edit.id) {
                kept.push(edit);
                continue;
            }
            let action = report.actions.at(&RULE, &edit.path());
            let owner = owners.of(&edit).find(|owner| !is_writers(owner));
            let is_undone = action == Action::Repair && (owner.is_some() || owners.of(&edit).next().is_none());
            if is_undone {
                undone.push(edit);
            } else {
                kept.push(edit);
            }
            damages.extend(owner.map(|_| Damage { edit, action, owner }));
        }
        let displaced = repair::displaced(write.new, &undone, kept);
        damages.extend(displaced.iter().map(|&edit| Damage { edit, action: Action::Repair, owner: None }));
        to_undo.extend(undone.into_iter().chain(displaced));
    }
    if damages.iter().any(|damage| damage.action == Action::Repair && damage.owner.is_some()) {
        let repaired = repair::restore(review.arena, write.old, write.new, &to_undo);
        report.repaired = Some(repaired).filter(|repaired| repaired.text_length() <= MOST_REPAIRED_BYTES);
    }
    let (kind, is_repaired) = (report.kind, report.repaired.is_some());
    for mut damage in damages.into_iter().filter(|damage| is_repaired || damage.owner.is_some()) {
        if damage.action == Action::Repair && !is_repaired {
            damage.action = Action::Warn;
        }
        report.add_as(&RULE, damage.action, &damage.edit.path(), || words(write, kind, &damage));
    }
}

fn words(write: &Write<'_>, kind: &str, &Damage { edit, action, owner }: &Damage<'_>) -> Words {
    const SEND_THE_VERSION: &str = "Patch only status, or send the resourceVersion that was read.";
    let path = edit.path();
    let remedy = match action {
        // Only the policy carries a repair out. Under a test suite, the write goes through as it is.
        Action::Repair if write.origin != Origin::Admission => SEND_THE_VERSION,
        Action::Repair if owner.is_none() => "It was left as it is stored; the writer should patch only status.",
        Action::Repair => "It was restored; the writer should patch only status.",
        _ if write.is_unconditional() => SEND_THE_VERSION,
        _ => "Leave others' metadata as it is stored, or patch only status.",
    };
    let Some(owner) = owner else {
        return (format!("the server would refuse {path} beside the restored metadata"), remedy.into());
    };
    let change = || format!("change {path} ({})", privacy::change(kind, &path, edit.old, edit.new));
    let damage = if edit.new.is_set() { change() } else { format!("remove {path}") };
    (format!("this status write would {damage}, owned by {}", text::shorten(owner.manager(), 40)), remedy.into())
}
