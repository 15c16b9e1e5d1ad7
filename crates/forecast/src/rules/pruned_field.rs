//! `pruned-field` as only a forecast can put it: for a built-in kind, for a tool that refuses the field or drops it
//! itself, and for a key that is given twice.

use write_guard_policy::report::Report;
use write_guard_policy::review::Review;
use write_guard_policy::rules::pruned_field::{RULE, report_undeclared};
use write_guard_policy::undeclared::remedy;
use write_guard_server::prune::undeclared;
use write_guard_server::shape::Shape;
use write_guard_validate::served;
use write_guard_value::json::Json;
use write_guard_value::path::{Path, Step};

use crate::appliers::flux;
use crate::appliers::method::{Mechanism, Occasion};
use crate::appliers::tool::Applier;
use crate::object::Object;

/// What becomes of a field that the schema does not declare.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Undeclared {
    /// No tool was named, and the server prunes it unless the tool asks for more.
    PrunedByDefault,
    Pruned,
    /// A server-side apply cannot even be merged with it.
    Refused,
    /// The tool asks for strict validation.
    RefusedAsStrict,
    /// It depends on how Flux installed the release.
    RefusedOrPruned,
    DroppedByFlux,
}

impl Undeclared {
    pub fn on(occasion: Occasion<'_>, shape: Shape<'_>) -> Self {
        let method = occasion.method();
        match (occasion.tool.applier, method.mechanism) {
            (None, _) => Self::PrunedByDefault,
            (Some(Applier::Flux), _) if flux::decodes(shape) => Self::DroppedByFlux,
            _ if occasion.is_assumed() => Self::RefusedOrPruned,
            (_, Mechanism::ServerSide) => Self::Refused,
            (Some(Applier::FluxHelm), Mechanism::Replace) if occasion.old.is_set() => Self::RefusedAsStrict,
            (Some(Applier::ArgoCd | Applier::FluxHelm), _) | (_, Mechanism::HelmPatch) => Self::Pruned,
            (_, Mechanism::ClientSide | Mechanism::Replace) => Self::RefusedAsStrict,
        }
    }

    /// The words before the field's path.
    fn lead(self) -> &'static str {
        match self {
            Self::PrunedByDefault | Self::Pruned => "the server will prune",
            Self::Refused => "the server will refuse",
            Self::RefusedAsStrict => "strict validation will refuse",
            Self::RefusedOrPruned => "the server will refuse or prune",
            Self::DroppedByFlux => "Flux will drop",
        }
    }
}

/// Reports a custom resource's undeclared fields, where the policy's own words for them would be untrue.
pub fn report_in_custom<'a>(report: &mut Report<'_, 'a>, review: &Review<'_, 'a>, fate: Undeclared) {
    if !matches!(fate, Undeclared::PrunedByDefault | Undeclared::Pruned) && report.is_on(&RULE) {
        report_undeclared(review, report, fate.lead());
    }
}

/// Reports the fields that a built-in kind does not have. In a cluster they are gone before admission.
pub fn report_in_built_in<'a>(report: &mut Report<'_, 'a>, review: &Review<'_, 'a>, fate: Undeclared) {
    let (write, releases) = (review.write, review.settings.versions);
    if review.is_custom || !report.is_on(&RULE) {
        return;
    }
    let Some(root) = served::resource(write, releases).map(|resource| resource.shape()) else { return };
    // Only a CRD's schema can be malformed, so the walk cannot fail here.
    let _ = undeclared(&mut Path::default(), root, write.new, releases, &mut |path, value| {
        let words = |lead| (format!("{lead} {path}, which {} does not have", write.kind), remedy(root, path));
        match fate {
            _ if value.is_set() => report.add(&RULE, path, || words(fate.lead())),
            Undeclared::Refused => report.add(&RULE, path, || words("the server will refuse the empty")),
            Undeclared::Pruned | Undeclared::DroppedByFlux => {}
            _ => report.note(&RULE, path, || words("strict validation will refuse the empty")),
        }
    });
}

pub fn report_duplicate_keys<'a>(report: &mut Report<'_, 'a>, object: &'a Object, manifest: Json<'a>) {
    for key in &object.duplicate_keys {
        let (mut path, mut value) = (Path::default(), manifest);
        for name in &key.path {
            let index = name.parse().ok().filter(|index| *index < value.items().len());
            path.0.push(index.map_or(Step::Key(name), Step::Index));
            value = index.map_or(value.get(name), |index| value.item(index));
        }
        let line = key.first_line.map(|line| format!(", on line {line},")).unwrap_or_default();
        report.add(&RULE, &path, || {
            let problem = format!("{path} is given twice, and the first value{line} will be dropped");
            (problem, "Give the key once, with all that it should hold.".into())
        });
    }
}
