//! `invalid-value`: a value that the server refuses whatever is stored.

use crate::review::rule::{Page, Rule, Strictness};

/// The rule.
pub static RULE: Rule = Rule {
    id: "invalid-value",
    strictness: Strictness::Warns,
    page: Page {
        summary: "A value that the server refuses whatever is stored.",
        server: "The server answers 400 or 422, and the deployment stops half done.",
        details: "In the command only: in a cluster, the server's own answer names the field. A custom resource is held to \
            all of its CRD: types, required fields, enumerations, bounds, patterns, formats, list types and CEL rules. On \
            an update, a value that has not changed passes as it does on the server. A built-in kind is held to its types, \
            and to the common rules for required fields, enumerations, ranges, names, labels, selectors and sizes. What only \
            some of the releases in question refuse is a note. `diff` adds what stops the [applier](appliers.md): a \
            `generateName`, a namespace that is missing, and a last-applied annotation past 256 KiB.",
        example: "invalid-value: ConfigMap a: the server will refuse data.port (hidden): it must be a string. Put it in quotes.",
        remedy: "Correct the value as the message says.",
    },
};

#[cfg(not(target_arch = "wasm32"))]
pub(super) use in_the_command::check;

#[cfg(target_arch = "wasm32")]
pub(super) fn check<'a>(_: &crate::review::context::Review<'_, 'a>, _: &mut crate::review::findings::Report<'_, 'a>) {}

#[cfg(not(target_arch = "wasm32"))]
mod in_the_command {
    use std::collections::HashSet;

    use super::RULE;
    use crate::review::context::Review;
    use crate::review::findings::{Evidence, Report};
    use crate::server::crd::{self, Definition};
    use crate::server::crd_changes::Upgrade;
    use crate::server::validation::{self, Cause, Edit, Violation};
    use crate::server::versions::Versions;
    use crate::server::write::Operation;
    use crate::server::{privacy, served};
    use crate::value::json::Json;

    pub fn check<'a>(review: &Review<'_, 'a>, report: &mut Report<'_, 'a>) {
        let write = review.write;
        if !review.is_modelled() || !matches!(write.operation, Operation::Create | Operation::Update) {
            return;
        }
        let violations = if review.is_custom { of_custom(review) } else { of_built_in(review) };
        for violation in violations.iter().flatten() {
            let evidence = Evidence::Invalid {
                value: violation.value,
                also_reads: violation.also_reads.clone(),
                awaits_substitution: violation.awaits_substitution(write.new),
            };
            report.on_evidence(evidence, |report| add(report, review.settings.versions, violation));
        }
        // On an update, these are for `breaking-crd`.
        if let Some(upgrade) = Upgrade::of(write).filter(|_| write.operation == Operation::Create) {
            for refusal in upgrade.refusals(review.arena) {
                report.add_for_crd(&RULE, upgrade, &refusal, false, "");
            }
        }
    }

    fn of_custom<'a>(review: &Review<'_, 'a>) -> Option<Vec<Violation<'a>>> {
        let (write, crd) = (review.write, crd::defining(review.settings.crds, review.write)?);
        let edit = if write.operation == Operation::Update { Edit::From(write.old) } else { Edit::Create };
        let mut found = validation::of_custom(review.arena, Definition::new(crd, write.version)?, edit, write.new);
        found.extend(validation::of_namespace(write.new).filter(|_| crd.at("spec.scope").text() == "Namespaced"));
        Some(found)
    }

    fn of_built_in<'a>(review: &Review<'_, 'a>) -> Option<Vec<Violation<'a>>> {
        let write = review.write;
        let resource = served::resource(write, review.settings.versions)?;
        let mut found = validation::of_built_in(resource.shape(), write.new);
        found.extend(validation::of_namespace(write.new).filter(|_| resource.is_namespaced));
        if write.operation == Operation::Update && !found.is_empty() {
            // The server lets most stored values stand that it would not take anew.
            let stored = validation::of_built_in(resource.shape(), write.old);
            let stored: HashSet<_> = stored.iter().map(|old| (&old.path, old.value, &old.demand)).collect();
            let is_undecodable = |new: &Violation<'a>| {
                matches!(new.cause, Cause::Unquoted | Cause::Type) && !new.path.is_under("status")
            };
            found.retain(|new| is_undecodable(new) || !stored.contains(&(&new.path, new.value, &new.demand)));
        }
        Some(found)
    }

    fn add<'a>(report: &mut Report<'_, 'a>, releases: Versions, violation: &Violation<'a>) {
        let Violation { path, value, demand, cause, .. } = violation;
        let shown = match value.read() {
            Json::Map(_) | Json::Null if *cause != Cause::Type => String::new(),
            _ => format!(" ({})", privacy::value(report.kind, path, *value)),
        };
        let remedy = String::from(match cause {
            Cause::Unquoted => "Put it in quotes.",
            Cause::Missing => "Set it.",
            Cause::Repeat => "Remove one of the two.",
            Cause::Type | Cause::Value => "Correct it.",
            Cause::Unknown => "The server will still check it; try --dry-run=server.",
        });
        let refusal = format!("refuse {path}{shown}: {}", demand.trim_end_matches('.'));
        if *cause == Cause::Unknown {
            report.not_checked(path, || (format!("at {path}, {demand}"), remedy));
        } else if violation.releases.include(releases) {
            report.add(&RULE, path, || (format!("the server will {refusal}"), remedy));
        } else if violation.releases.meet(releases) {
            report.note(&RULE, path, || (format!("Kubernetes {} will {refusal}", violation.releases), remedy));
        }
    }
}
