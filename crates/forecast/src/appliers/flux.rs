//! What Flux's kustomize-controller sets out to do with an object, and what it makes of a manifest first.

use base64::prelude::{BASE64_STANDARD, Engine as _};
use write_guard_server::shape::{GoStruct, Shape};
use write_guard_value::json::{Arena, Json};

use super::definition::Kustomization;
use super::plan::{Fate, Plan, Recreation, Upgrade};
use super::tool::{Marks, Tool};

pub(super) fn plan(upgrade: &Upgrade<'_>, kustomization: Kustomization<'_>) -> Plan {
    let (old, new) = (Marks(upgrade.old.object), Marks(upgrade.new.object));
    let is_forced = [old, new].iter().any(|marks| marks.has_flux_setting("force", "enabled"));
    if is_excluded(old) || new.has_flux_setting("ssa", "IfNotPresent") {
        Plan::Leave
    } else if is_forced {
        Plan::UpdateOrRecreate(upgrade.method(), Recreation::FluxForce)
    } else if kustomization.forces() {
        Plan::UpdateOrRecreate(upgrade.method(), Recreation::KustomizationForce)
    } else {
        Plan::Update(upgrade.method())
    }
}

/// Whether Flux neither applies nor prunes the object.
pub(super) fn is_excluded(marks: Marks<'_>) -> bool {
    marks.has_flux_setting("reconcile", "disabled") || marks.has_flux_setting("ssa", "Ignore")
}

/// What becomes of an object that Flux has deployed, and that the new manifests lack.
pub(super) fn fate(tool: Tool<'_>, old: Marks<'_>) -> Fate {
    if !tool.prunes {
        Fate::Untouched
    } else if is_excluded(old) || old.has_flux_setting("prune", "disabled") {
        Fate::Exempt
    } else {
        Fate::Deleted
    }
}

/// Whether a stored object bears the label of the tool's Kustomization, or of any if that is not known.
pub(super) fn is_own(tool: Tool<'_>, stored: Marks<'_>) -> bool {
    let owner = stored.label("kustomize.toolkit.fluxcd.io/name");
    !owner.is_empty() && tool.definition_name().is_none_or(|name| name == owner)
}

/// Whether Flux passes a manifest through its Go type, which loses what that type lacks. It has client-go's types, and
/// leaves roles as they are.
pub(crate) fn decodes(shape: Shape<'_>) -> bool {
    shape.is_built_in()
        && !matches!(
            shape.go_struct(),
            GoStruct::ApiextensionsV1CustomResourceDefinition
                | GoStruct::ApiregistrationV1APIService
                | GoStruct::RbacV1ClusterRole
                | GoStruct::RbacV1Role
        )
}

/// The manifest as Flux sends it.
pub(super) fn normalised<'a>(arena: &'a Arena, shape: Shape<'a>, manifest: Json<'a>) -> Json<'a> {
    let manifest = arena.with(manifest, "status", Json::Null);
    if !decodes(shape) {
        return manifest;
    }
    let manifest = shape.decoded(arena, manifest);
    let plain = manifest.get("stringData").members();
    if shape.go_struct() != GoStruct::CoreV1Secret || plain.is_empty() {
        return manifest;
    }
    let encoded = |text: Json<'a>| Json::Text(arena.text(&BASE64_STANDARD.encode(text.text())));
    let data = arena.overlay(manifest.get("data"), arena.map(plain.iter().map(|(key, text)| (*key, encoded(*text)))));
    arena.with(arena.with(manifest, "stringData", Json::Null), "data", data)
}
