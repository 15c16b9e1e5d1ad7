//! `status-overwrites-metadata`: a status write that changes or removes someone else's metadata.

use std::cell::LazyCell;

use super::{Page, Rule};
use crate::review::context::Review;
use crate::review::findings::Report;
use crate::review::repair::{self, Owners, SECTIONS};
use crate::review::settings::Action;
use crate::server::kinds::STATUS_MAINTAINED_KEYS;
use crate::server::ownership::{self, Entry};
use crate::server::write::Operation;
use crate::value::{glob, text};

pub(super) const PAGE: Page = Page {
    summary: "A `/status` write that would change or remove labels, annotations, finalizers or owner references \
        belonging to someone else.",
    server: "For many built-in kinds `/status` stores metadata too. A controller that writes from a cached copy without \
        a `resourceVersion` undoes whatever others changed since, and gets a 200.",
    details: "Owners are those in the stored `managedFields`. The writer is the request's `fieldManager`, or else the \
        entry that is new, newer or gained fields; when none is, keys owned through `/status` count as the writer's. \
        Unowned keys are not reported. On a conditional write, keys that well-known components maintain through \
        `/status` are exempt; add your own with `overrides`. A write is unconditional when its `resourceVersion` is \
        absent or `\"0\"`.",
    example: "status-overwrites-metadata: Pod web: this status write would change metadata.labels[\"track\"] \
        (\"stable\" -> \"canary\"), owned by developer. It was restored; the writer should patch only status.",
    remedy: "Patch only status, or send the `resourceVersion` that was read. `repair` restores the changed and removed \
        keys, unowned ones too, with their entries in `managedFields`, and lets the status through. It keeps the writer's \
        own changes and added keys, since a stale copy cannot be told from a deliberate addition. On a conditional write \
        the writer has seen the value, so a repair there may undo what it meant.",
};

pub(super) fn check<'a>(review: &Review<'_, 'a>, report: &mut Report<'_, 'a>) {
    const RULE: Rule = Rule::StatusOverwritesMetadata;
    let write = review.write;
    let is_status_update = write.operation == Operation::Update && write.subresource == "status";
    // A custom resource's `/status` stores no metadata.
    let Some(endpoint) = review.endpoint(review.builtin).filter(|_| is_status_update) else { return };
    let writer = LazyCell::new(|| ownership::writer(write));
    let is_writers =
        |entry: &Entry<'a>| writer.map_or(entry.subresource() == "status", |writer| entry.manager() == writer);
    let is_exempt =
        |key| !write.is_unconditional() && STATUS_MAINTAINED_KEYS.iter().any(|known| glob::matches(known, key));
    let (mut to_restore, mut repairs) = (Vec::new(), false);
    for section in SECTIONS {
        let losses = repair::losses(review.arena, section, write.old, write.new);
        if losses.is_empty() || !endpoint.stores(&format!("metadata.{section}")) {
            continue;
        }
        let owners = LazyCell::new(|| Owners::new(write.old, section));
        for loss in losses.into_iter().filter(|loss| !is_exempt(loss.id)) {
            let (path, kind) = (loss.path(), report.kind);
            let action = report.actions.at(RULE, &path);
            let other = owners.of(&loss).find(|owner| !is_writers(owner));
            if action == Action::Repair && (other.is_some() || owners.of(&loss).next().is_none()) {
                to_restore.push(loss);
            }
            let Some(owner) = other else { continue };
            repairs |= action == Action::Repair;
            report.add_as(RULE, action, &path, || {
                let change = || format!("change {path} ({})", text::change(kind, &path, loss.old, loss.new));
                let damage = if loss.new.is_set() { change() } else { format!("remove {path}") };
                let remedy = match action {
                    Action::Repair => "It was restored; the writer should patch only status.",
                    _ if write.is_unconditional() => "Patch only status, or send the resourceVersion that was read.",
                    _ => "Leave others' metadata as it is stored, or patch only status.",
                };
                (
                    format!("this status write would {damage}, owned by {}", text::shorten(owner.manager(), 40)),
                    remedy.into(),
                )
            });
        }
    }
    if repairs {
        report.repaired = Some(repair::restore(review.arena, write.old, write.new, &to_restore));
    }
}
