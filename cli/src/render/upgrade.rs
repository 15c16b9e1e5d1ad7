//! What Helm will know when it renders NEW: the release's next revision, the kinds that are served, and the objects.

use write_guard_forecast::catalog::served_by;
use write_guard_server::kinds::is_builtin_group;

use super::lookups::{Answer, Question};
use crate::input::Object;

/// Used when a release's revision is not known. It is so high that no stored object has it in its name yet.
pub const UNKNOWN_REVISION: u64 = 9999;

/// Returns the revision that NEW is rendered as. If OLD is manifests, they count as the first install.
pub fn revision_after(old: &[Object]) -> u64 {
    match old {
        [] => 1,
        _ if old.iter().any(|object| object.is_stored) => UNKNOWN_REVISION,
        _ => 2,
    }
}

/// The group, version and name of the custom kinds that OLD defines, or has objects of.
pub fn kinds_after(old: &[Object]) -> Vec<[String; 3]> {
    let custom = old.iter().filter(|object| !is_builtin_group(&object.group) && object.group.contains('.'));
    let defined = old.iter().filter(|object| object.is_crd()).flat_map(|crd| served_by(&crd.json));
    defined.chain(custom.map(|object| [&object.group, &object.version, &object.kind].map(String::clone))).collect()
}

/// Answers a chart's `lookup` from OLD. An object that OLD lacks may still exist, so the answer for it is `Unknown`.
pub fn look_up(old: &[Object], release: Option<&str>, question: &Question) -> Answer {
    let group = question.api_version.split_once('/').map_or("", |(group, _)| group);
    let is_asked_for = |object: &&Object| {
        (&*object.group, &object.kind, &object.name) == (group, &question.kind, &question.name)
            && (object.namespace.is_empty() || question.namespace.is_empty() || object.namespace == question.namespace)
    };
    let Some(object) = old.iter().filter(|_| !question.name.is_empty()).find(is_asked_for) else {
        return Answer::Unknown;
    };
    if object.is_stored {
        Answer::Stored(serde_json::from_str(&object.json).unwrap_or_default())
    } else {
        Answer::Deployed(object.as_installed_by_helm(release.unwrap_or_default(), &question.namespace))
    }
}
