//! Collects one object's findings over the several writes that a forecast puts to the rules.
//!
//! Each write is one [`Pass`]. A pass is the screen of its reports: it decides, before a finding is made, whether a
//! rule's claim is news and whether the manifest can bear it out. A finding that has been made is never changed.

use std::cell::RefCell;

use rustc_hash::FxHashSet;
use write_guard_policy::claim::{Admitted, Claim, Screen};
use write_guard_policy::evaluate;
use write_guard_policy::finding::{Certainty, Finding, InManifest};
use write_guard_policy::report::Report;
use write_guard_policy::review::Review;
use write_guard_policy::rule::Rule;
use write_guard_policy::rules::{
    apply_conflict, clashing_fields, dropped_write, immutable_field, invalid_value, kept_value,
};
use write_guard_policy::settings::Settings;
use write_guard_policy::subject::Subject;
use write_guard_server::field_set::{Cursor, Tracer};
use write_guard_value::json::Json;
use write_guard_value::owned_path::OwnedPath;
use write_guard_value::path::Path;

use crate::fingerprint;
use crate::unfinished::Unfinished;

/// The rules whose findings mean that the server or the tool refuses the write.
static REFUSING: [&Rule; 4] =
    [&invalid_value::RULE, &immutable_field::RULE, &clashing_fields::RULE, &apply_conflict::RULE];

/// A claim that the settings have on, whether or not it has become a finding.
pub struct Record<'a> {
    pub rule: &'static Rule,
    pub certainty: Certainty,
    pub path: Path<'a>,
    in_manifest: Path<'a>,
    /// False if an earlier pass has made the claim already, or if the merge that it rests on is not known.
    is_news: bool,
}

impl Record<'_> {
    pub fn is_refusal(&self) -> bool {
        self.certainty == Certainty::Certain && REFUSING.contains(&self.rule)
    }
}

/// What the passes over one object have found so far.
pub struct Ledger<'r, 'a> {
    settings: &'r Settings<'a>,
    subject: Subject<'a>,
    /// The object as it was read. Findings point into it.
    manifest: Json<'a>,
    /// `None` for an old object, which is as final as it will ever be.
    unfinished: Option<&'r Unfinished<'a>>,
    /// The rule and the printed path of each claim that has been news. Several writes often show one fault.
    known: FxHashSet<(&'static str, String)>,
    /// The places in the manifest for which the write is refused.
    refused: FxHashSet<Path<'a>>,
    entries: Entries<'a>,
}

/// What one pass, or all of them, has entered.
#[derive(Default)]
struct Entries<'a> {
    findings: Vec<Finding>,
    /// The places in the manifest of claims that rest on a placeholder.
    placeholders: Vec<Path<'a>>,
    /// The places in the manifest of claims that rest on what a chart looks up.
    lookups: Vec<Path<'a>>,
    /// The pointers of values that are refused whatever their placeholders become.
    refused_anyway: Vec<String>,
}

/// What a pass knows beyond its write.
#[derive(Clone, Copy, Default)]
pub struct Scope<'s, 'a> {
    /// Lists of the manifest whose items the tool may pair in several ways, so that their merged form is not known.
    pub undecided_lists: &'s [Path<'a>],
    /// The write is a fresh install, and an update of the object has been judged already.
    pub follows_update: bool,
    /// The claims are not about a write, so they repeat no earlier ones even where they share a rule and a path.
    pub stands_apart: bool,
}

/// One write, or one group of checks, for an object.
pub struct Pass<'p, 'a> {
    ledger: &'p Ledger<'p, 'a>,
    scope: Scope<'p, 'a>,
    tracer: RefCell<Tracer<'a>>,
    records: RefCell<Vec<Record<'a>>>,
    entries: RefCell<Entries<'a>>,
}

impl<'r, 'a> Ledger<'r, 'a> {
    pub fn new(
        settings: &'r Settings<'a>,
        subject: Subject<'a>,
        manifest: Json<'a>,
        unfinished: Option<&'r Unfinished<'a>>,
    ) -> Self {
        let (known, refused) = Default::default();
        Self { settings, subject, manifest, unfinished, known, refused, entries: Entries::default() }
    }

    /// Makes one pass, whose paths lead through the object `seen`. Returns every claim that was made in it.
    pub fn pass(
        &mut self,
        seen: Cursor<'a>,
        scope: Scope<'_, 'a>,
        work: impl FnOnce(&Pass<'_, 'a>),
    ) -> Vec<Record<'a>> {
        let tracer = RefCell::new(Tracer::new(seen, self.manifest));
        let pass = Pass { ledger: self, scope, tracer, records: RefCell::default(), entries: RefCell::default() };
        work(&pass);
        let (records, entries) = (pass.records.into_inner(), pass.entries.into_inner());
        for record in records.iter().filter(|record| record.is_news) {
            self.known.insert((record.rule.id, record.path.to_string()));
            self.refused.extend(record.is_refusal().then(|| record.in_manifest.clone()));
        }
        self.entries.findings.extend(entries.findings);
        self.entries.placeholders.extend(entries.placeholders);
        self.entries.lookups.extend(entries.lookups);
        self.entries.refused_anyway.extend(entries.refused_anyway);
        records
    }

    /// A report under the settings that hold for this object. It has no screen.
    pub fn empty_report(&self) -> Report<'r, 'a> {
        Report::new(self.settings, &self.subject)
    }

    /// Whether the server or the tool will refuse the object.
    pub fn is_refused(&self) -> bool {
        !self.refused.is_empty()
    }

    /// The places in the manifest for which it will be refused.
    pub fn refused_paths(&self) -> impl Iterator<Item = &Path<'a>> {
        self.refused.iter()
    }

    /// Gives all findings. `last` adds those that hold whatever becomes of the manifest, so they pass no screen.
    pub fn close(self, last: impl FnOnce(&mut Report<'_, 'a>)) -> Vec<Finding> {
        let mut report = self.empty_report();
        let Entries { mut findings, mut placeholders, mut lookups, refused_anyway } = self.entries;
        last(&mut report);
        if let Some(unfinished) = self.unfinished {
            let judged: FxHashSet<_> = refused_anyway.into_iter().collect();
            placeholders.retain(|path| !judged.contains(&path.pointer()));
            keep_first_of_each(&mut placeholders);
            keep_first_of_each(&mut lookups);
            unfinished.report(&mut report, self.manifest, &placeholders, &lookups);
        }
        findings.extend(report.into_findings());
        findings
    }
}

fn keep_first_of_each(paths: &mut Vec<Path<'_>>) {
    let mut seen = FxHashSet::default();
    paths.retain(|path| seen.insert(path.clone()));
}

impl<'a> Pass<'_, 'a> {
    /// Lets some checks of this crate report.
    pub fn report(&self, checks: impl FnOnce(&mut Report<'_, 'a>)) {
        let mut report = self.ledger.empty_report().behind(Some(self));
        checks(&mut report);
        self.entries.borrow_mut().findings.extend(report.into_findings());
    }

    /// Runs those of the policy's rules that judge any write.
    pub fn run_policy(&self, review: &Review<'_, 'a>) {
        let findings = evaluate::write(review, Some(self)).into_findings();
        self.entries.borrow_mut().findings.extend(findings);
    }

    /// As much of a path as the manifest has, with the list indices that it has there.
    pub fn in_manifest(&self, path: &Path<'a>) -> Path<'a> {
        self.tracer.borrow_mut().trace(path)
    }

    /// Whether a claim so far in this pass is a refusal.
    pub fn has_refusal(&self) -> bool {
        self.records.borrow().iter().any(Record::is_refusal)
    }

    /// The paths of one rule's claims so far in this pass.
    pub fn paths_of(&self, rule: &Rule) -> Vec<Path<'a>> {
        self.records.borrow().iter().filter(|record| record.rule == rule).map(|record| record.path.clone()).collect()
    }

    fn is_news(&self, claim: &Claim<'_, 'a>, in_manifest: &Path<'a>) -> bool {
        let Scope { undecided_lists, follows_update, stands_apart } = self.scope;
        let is_known = !stands_apart && self.ledger.known.contains(&(claim.rule.id, claim.path.to_string()));
        let rests_on_pairing = claim.rule == &clashing_fields::RULE || claim.rule == &kept_value::RULE;
        let is_undecided = rests_on_pairing && undecided_lists.iter().any(|list| in_manifest.0.starts_with(&list.0));
        // A fresh install would discard such a value, but the update is refused for it.
        let is_refused_instead =
            follows_update && claim.rule == &dropped_write::RULE && self.ledger.refused.contains(in_manifest);
        !is_known && !is_undecided && !is_refused_instead
    }
}

impl<'a> Screen<'a> for Pass<'_, 'a> {
    fn admit(&self, claim: &Claim<'_, 'a>) -> Option<Admitted> {
        let Claim { rule, certainty, path, .. } = *claim;
        let in_manifest = self.in_manifest(path);
        let is_news = self.is_news(claim, &in_manifest);
        self.records.borrow_mut().push(Record {
            rule,
            certainty,
            path: path.clone(),
            in_manifest: in_manifest.clone(),
            is_news,
        });
        if !is_news {
            return None;
        }
        let fingerprint = fingerprint::of(claim, self.ledger.subject.kind);
        let mut caveat = None;
        if let Some(unfinished) = self.ledger.unfinished {
            let mut entries = self.entries.borrow_mut();
            if unfinished.rests_on_placeholder(claim) {
                entries.placeholders.push(in_manifest);
                return None;
            }
            entries
                .refused_anyway
                .extend((rule == &invalid_value::RULE || rule == &immutable_field::RULE).then(|| path.pointer()));
            // Only a claim about values has a fingerprint, and only a value can be looked up.
            if fingerprint.is_some() && unfinished.is_looked_up(path) {
                entries.lookups.push(in_manifest);
                return None;
            }
            if !unfinished.can_judge(claim) {
                return None;
            }
            caveat = unfinished.caveat(claim, &in_manifest);
        }
        Some(Admitted { in_manifest: InManifest { path: OwnedPath::new(&in_manifest.0), fingerprint }, caveat })
    }
}
