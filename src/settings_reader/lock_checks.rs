//! The checks of a lock that are too slow for every request: that its `when` compiles, and that it can match something.
//!
//! Invalid settings stop a policy server, so a lock is refused only if none of it can work. The policy reports the other
//! slips at a write.

use write_guard_server::cel::Condition;
use write_guard_server::kinds::is_builtin_group;
use write_guard_server::origin::Origin;
use write_guard_server::shape::{self, Resource, Shape};
use write_guard_server::write::Operation;
use write_guard_value::glob::has_wildcard;
use write_guard_value::json::Json;
use write_guard_value::text::{nearest, shorten};

use super::error::{Result, SettingsError};
use super::setting::Setting;
use crate::locks::lock::Lock;
use crate::locks::misses;
use crate::scope::{Match, is_listed};

/// `crds` are those in the settings.
pub fn check<'a>(setting: &Setting<'_, 'a>, lock: &Lock<'a>, crds: &[Json<'a>]) -> Result<()> {
    if let Some(source) = lock.when {
        // The module's limits hold for the command too, so that settings which pass a gate also load in the cluster.
        let compiled = Condition::new(source, Origin::Admission);
        compiled.map_err(|cause| SettingsError::Condition { key: setting.get("when").key(), cause })?;
    }
    let scope = setting.get("match");
    let idle = |at: Setting<'_, 'a>, (cause, remedy)| Err(SettingsError::Idle { key: at.key(), cause, remedy });
    if lock.except.iter().any(Match::is_empty) {
        let remedy = "Give it users, groups, paths or another key of `match`.".into();
        return idle(setting.get("except"), ("an empty exception lets every write through".into(), remedy));
    }
    if let Some(words) = no_group(&lock.scope) {
        return idle(scope.get("apiGroups"), words);
    }
    let built_in: Vec<_> =
        shape::resources().filter(|resource| lock.scope.is_for(resource.group, resource.kind)).collect();
    let groups = &lock.scope.api_groups;
    let is_closed = !groups.is_empty() && groups.iter().all(|group| is_builtin_group(group));
    let is_defined = |crd: &Json<'a>| lock.scope.is_for(crd.at("spec.group").text(), crd.at("spec.names.kind").text());
    if built_in.is_empty()
        && !crds.iter().any(is_defined)
        && let Some(words) = no_kind(&lock.scope, is_closed)
    {
        return idle(scope.get(if lock.scope.kinds.is_empty() { "apiGroups" } else { "kinds" }), words);
    }
    if is_closed && !is_listed(&lock.scope.namespaces, "") && !built_in.iter().copied().any(misses::has_namespace) {
        let remedy = "Leave out namespaces.".into();
        return idle(scope.get("namespaces"), ("its kinds live in no namespace".into(), remedy));
    }
    // Any group but Kubernetes' own may have a kind of the same name, of which only the metadata is known.
    let shapes: Vec<_> =
        if is_closed { built_in.into_iter().map(Resource::shape).collect() } else { vec![Shape::of_any_kind()] };
    let missing: Option<Vec<_>> =
        lock.paths.iter().map(|path| Some((path, misses::of_path(path, shapes.iter().copied())?))).collect();
    match missing.unwrap_or_default().first() {
        Some((path, miss)) if !lock.operations.contains(&Operation::Delete) => {
            let cause = format!("{} is no field that a write can change", shorten(path.text, 200));
            idle(setting.get("paths"), (cause, miss.remedy(path)))
        }
        _ => Ok(()),
    }
}

/// Returns the cause and the remedy, if none of the groups can exist.
fn no_group(scope: &Match<'_>) -> Option<(String, String)> {
    let meant: Vec<_> = scope.api_groups.iter().map(|group| misses::of_group(group)).collect::<Option<_>>()?;
    let (written, meant) = scope.api_groups.first().zip(meant.first())?;
    Some((format!("{:?} is no API group", shorten(written, 80)), format!("Did you mean {meant:?}?")))
}

/// Returns the cause and the remedy, if a match that is for no built-in kind cannot be for a custom one either. It is
/// `is_closed` if it names only Kubernetes' own groups.
fn no_kind(scope: &Match<'_>, is_closed: bool) -> Option<(String, String)> {
    let first = scope.kinds.first().copied().unwrap_or("*");
    let shown = shorten(first, 80);
    let suggest = |meant: &Resource| format!("Did you mean the kind {} in the group {:?}?", meant.kind, meant.group);
    if is_closed {
        let names = || shape::resources().map(|resource| resource.kind);
        let near = nearest(first, names(), usize::MAX).map(|(_, name)| name);
        let meant = names().find(|kind| *kind == first).or(names().find(|kind| misses::respells(first, kind))).or(near);
        let remedy = shape::resources().find(|resource| Some(resource.kind) == meant && !has_wildcard(first));
        return Some((format!("its API groups have no kind {shown:?}"), remedy.map(suggest).unwrap_or_default()));
    }
    let is_malformed = |kind: &str| kind.is_empty() || kind.contains(['/', '.', ' ', ',', '_']);
    let is_slip = |kind: &&str| is_malformed(kind) || scope.api_groups.is_empty() && misses::of_kind(kind).is_some();
    (!scope.kinds.is_empty() && scope.kinds.iter().all(is_slip)).then(|| {
        let remedy = match misses::of_kind(first) {
            Some(meant) if !is_malformed(first) => suggest(meant) + " For a custom kind, name its group in apiGroups.",
            Some(meant) => suggest(meant),
            None => "Write it as in an object's `kind`, and put its group in apiGroups.".into(),
        };
        (format!("{shown:?} is no kind"), remedy)
    })
}
