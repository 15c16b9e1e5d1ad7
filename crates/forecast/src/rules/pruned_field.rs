//! `pruned-field` where only a manifest shows it: in a built-in kind, and for a key that is given twice.

use write_guard_policy::report::Report;
use write_guard_policy::review::Review;
use write_guard_policy::rules::pruned_field::RULE;
use write_guard_policy::undeclared::remedy;
use write_guard_server::prune::undeclared;
use write_guard_validate::served;
use write_guard_value::json::Json;
use write_guard_value::path::{Path, Step};

use crate::object::Object;

/// Reports the fields that a built-in kind does not have. In a cluster they are gone before admission.
pub fn report_in_built_in<'a>(report: &mut Report<'_, 'a>, review: &Review<'_, 'a>) {
    let (write, releases) = (review.write, review.settings.versions);
    if review.is_custom || !report.is_on(&RULE) {
        return;
    }
    let Some(root) = served::resource(write, releases).map(|resource| resource.shape()) else { return };
    // Only a CRD's schema can be malformed, so the walk cannot fail here.
    let _ = undeclared(&mut Path::default(), root, write.new, releases, &mut |path, value| {
        let words = |fate| (format!("{fate} {path}, which {} does not have", write.kind), remedy(root, path));
        if value.is_set() {
            report.add(&RULE, path, || words("the server will prune"));
        } else {
            report.note(&RULE, path, || words("strict validation will refuse the empty"));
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
