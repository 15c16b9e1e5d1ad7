//! One object under inspection, and the checks that need no old self: those of its manifest, and of its creation.

use write_guard_policy::lookup::Surroundings;
use write_guard_policy::report::Report;
use write_guard_policy::review::Review;
use write_guard_policy::settings::Settings;
use write_guard_policy::subject::Subject;
use write_guard_server::defaults::Defaults;
use write_guard_server::field_set::Cursor;
use write_guard_server::write::{Operation, Write};
use write_guard_value::json::Json;

use crate::appliers::method::{Mechanism, Occasion};
use crate::appliers::plan::Side;
use crate::appliers::tool::Applier;
use crate::deployment::Deployment;
use crate::ledger::{Ledger, Record, Scope};
use crate::object::Object;
use crate::rules::clashing_fields::{self, KnownTool, Sent};
use crate::rules::invalid_value::InvalidValues;
use crate::rules::locked_field::{self, Chance};
use crate::rules::pruned_field::{self, Undeclared};
use crate::rules::{crd_upgrade, kept_value, prerequisites, unserved_api};
use crate::unfinished::Unfinished;

/// One object, and all that its rules may look at.
pub struct Inspection<'r, 'a> {
    pub defaults: &'r Defaults<'a>,
    pub deployment: &'a Deployment<'a>,
    pub clock: &'a dyn Surroundings,
    pub object: &'a Object,
    /// The object, parsed.
    pub side: Side<'a>,
    /// What its tool looks at, to choose how to send it.
    pub occasion: Occasion<'a>,
    /// What a tool would send. For a stored object, that leaves out what the server has added.
    pub manifest: Json<'a>,
    /// The object whose labels count for overrides: the old one, if there is one.
    pub labelled: Json<'a>,
    /// The object's CRD, if it has one.
    pub crds: &'a [Json<'a>],
    pub unfinished: Option<&'r Unfinished<'a>>,
}

/// Whether the places where a CRD would prune everything are worth reporting.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum CrdHoles {
    Reported,
    /// The CRD exists already. An upgrade is not blamed for old holes, and its update reports the new ones.
    Known,
}

impl<'r, 'a> Inspection<'r, 'a> {
    /// Checks the object on its own.
    pub fn check(&self) -> Ledger<'r, 'a> {
        self.check_with(CrdHoles::Reported).0
    }

    /// Checks the object on its own. Also returns the claims about its create.
    pub fn check_with(&self, holes: CrdHoles) -> (Ledger<'r, 'a>, Vec<Record<'a>>) {
        let mut ledger = self.ledger_for_sending();
        let records = self.judge_create(&mut ledger, Scope::default(), holes, |report, review| {
            InvalidValues::of(review, report, self.side.is_stored).report(report);
        });
        let fresh = self.cursor(self.defaults.complete(self.side.shape, self.manifest));
        let sent = Sent {
            create: self.create(),
            applier: Applier::ServerSide,
            manifest: self.side.object,
            previous: Json::Null,
            result: fresh,
            stored: Json::Null,
            is_stored: false,
            versions: self.settings().versions,
        };
        ledger.pass(fresh, Scope::default(), |pass| pass.report(|report| sent.merged().report(report)));
        (ledger, records)
    }

    /// Checks an object that OLD lacks.
    pub fn install(&self) -> Ledger<'r, 'a> {
        let (tool, method) = (self.occasion.tool, self.occasion.method());
        let known = if tool.applier.is_some() { KnownTool::Yes } else { KnownTool::Guessed };
        let mut ledger = self.check();
        self.report(&mut ledger, |report| {
            if tool.is_helm() && self.side.is_in_crds_folder {
                kept_value::report_not_installed(report, self.deployment, self.object);
            }
            self.report_last_applied(report);
            clashing_fields::report_repeats(report, self.cursor(self.manifest), method, known);
            clashing_fields::report_stated_nulls(report, self.as_read(), method, known);
        });
        ledger
    }

    /// Judges the manifest as a create, and a stored object also as it stands. `report_invalid` says what the server
    /// would refuse, since that means less for an object that exists already. Returns the claims about the create.
    pub fn judge_create(
        &self,
        ledger: &mut Ledger<'r, 'a>,
        scope: Scope<'_, 'a>,
        holes: CrdHoles,
        report_invalid: impl FnOnce(&mut Report<'_, 'a>, &Review<'_, 'a>),
    ) -> Vec<Record<'a>> {
        let create = self.create();
        let review = self.review(&create);
        let records = ledger.pass(self.as_read(), scope, |pass| {
            pass.report(|report| pruned_field::report_in_built_in(report, &review, self.undeclared()));
            pass.run_policy(&review);
            pass.report(|report| {
                if holes == CrdHoles::Reported {
                    crd_upgrade::report_holes(report, &create);
                }
                report_invalid(report, &review);
                unserved_api::report(report, &review);
            });
        });
        if self.side.is_stored {
            let audit = Write { operation: Operation::Audit, new: self.side.object, ..create };
            ledger.pass(self.as_read(), scope, |pass| pass.run_policy(&self.review(&audit)));
        }
        records
    }

    /// Holds the object's creation to the locks.
    pub fn lock_creation(&self, ledger: &mut Ledger<'r, 'a>) {
        if self.settings().has_lock_on(Operation::Create) {
            let new = self.defaults.complete(self.side.shape, self.manifest);
            self.hold_to_locks(ledger, &Write { new, ..self.create() }, Chance::Certain);
        }
    }

    /// Holds the deletion of the old object to the locks.
    pub fn lock_deletion(&self, ledger: &mut Ledger<'r, 'a>, old: Side<'a>, chance: Chance) {
        if self.settings().has_lock_on(Operation::Delete) {
            let old = if old.is_stored { old.object } else { self.defaults.complete(old.shape, old.object) };
            let deletion = Write { operation: Operation::Delete, old, new: Json::Null, ..self.create() };
            self.hold_to_locks(ledger, &deletion, chance);
        }
    }

    fn hold_to_locks(&self, ledger: &mut Ledger<'r, 'a>, write: &Write<'a>, chance: Chance) {
        ledger.pass(self.as_read(), Scope { stands_apart: true, ..Scope::default() }, |pass| {
            pass.report(|report| locked_field::report(report, &self.review(write), chance));
        });
    }

    pub fn report_last_applied(&self, report: &mut Report<'_, 'a>) {
        let method = self.occasion.method();
        if method.mechanism == Mechanism::ClientSide {
            prerequisites::report_last_applied(
                report,
                self.defaults.arena,
                self.manifest,
                &self.object.namespace,
                method,
            );
        }
    }

    fn undeclared(&self) -> Undeclared {
        Undeclared::on(self.occasion, self.side.shape)
    }

    /// A ledger that has the manifest's undeclared fields in its tool's words, before the policy's rule can use others.
    pub fn ledger_for_sending(&self) -> Ledger<'r, 'a> {
        let mut ledger = self.ledger();
        let create = self.create();
        self.report(&mut ledger, |report| {
            pruned_field::report_in_custom(report, &self.review(&create), self.undeclared())
        });
        ledger
    }

    /// A ledger with nothing in it yet.
    pub fn ledger(&self) -> Ledger<'r, 'a> {
        let subject = Subject::of_write(&self.object.create(self.labelled), &self.object.kind);
        Ledger::new(self.settings(), subject, self.side.object, self.unfinished)
    }

    /// Makes a pass whose paths lead through the object as it was read.
    pub fn report(&self, ledger: &mut Ledger<'r, 'a>, checks: impl FnOnce(&mut Report<'_, 'a>)) {
        ledger.pass(self.as_read(), Scope::default(), |pass| pass.report(checks));
    }

    pub fn settings(&self) -> &'a Settings<'a> {
        self.deployment.inputs.settings
    }

    pub fn review<'w>(&self, write: &'w Write<'a>) -> Review<'w, 'a> {
        Review::new(self.defaults.arena, write, self.settings(), self.crds, self.clock)
    }

    pub fn create(&self) -> Write<'a> {
        self.object.create(self.manifest)
    }

    pub fn as_read(&self) -> Cursor<'a> {
        self.cursor(self.side.object)
    }

    /// A cursor at the root of some form of this object.
    pub fn cursor(&self, object: Json<'a>) -> Cursor<'a> {
        Cursor { arena: self.defaults.arena, shape: self.side.shape, object }
    }
}
