//! Reads how to deploy from an Argo CD Application, a Flux Kustomization or a HelmRelease.
//!
//! Where that object is not known, every option has its default.

use serde_json::Value;

use super::tool::{Applier, Tool};
use crate::units::Fields;

/// The spec of the tool's object, if the tool is `applier`.
fn spec_of(tool: Tool<'_>, applier: Applier) -> Option<&Value> {
    (tool.applier == Some(applier)).then(|| tool.definition.map_or(&Value::Null, |object| &object["spec"]))
}

/// The options of an Argo CD Application.
#[derive(Clone, Copy)]
pub(crate) struct Application<'a>(&'a Value);

impl<'a> Application<'a> {
    pub fn of(tool: Tool<'a>) -> Option<Self> {
        spec_of(tool, Applier::ArgoCd).map(Self)
    }

    pub fn sync_options(self) -> impl Iterator<Item = &'a str> {
        self.0.items("syncPolicy.syncOptions").iter().filter_map(Value::as_str)
    }

    pub fn has(self, option: &str) -> bool {
        self.sync_options().any(|stated| stated == option)
    }

    /// The labels and annotations that a sync gives the destination's namespace.
    pub fn namespace_metadata(self) -> Option<&'a Value> {
        self.has("CreateNamespace=true").then(|| self.0.at("syncPolicy.managedNamespaceMetadata"))
    }

    /// Whether a sync leaves alone what `ignoreDifferences` names. By default, that only hides a difference.
    pub fn respects_ignored(self) -> bool {
        self.has("RespectIgnoreDifferences=true")
    }

    pub fn ignore_rules(self) -> &'a [Value] {
        self.0.items("ignoreDifferences")
    }
}

/// The options of a Flux Kustomization.
#[derive(Clone, Copy)]
pub(crate) struct Kustomization<'a>(&'a Value);

impl<'a> Kustomization<'a> {
    pub fn of(tool: Tool<'a>) -> Option<Self> {
        spec_of(tool, Applier::Flux).map(Self)
    }

    pub fn forces(self) -> bool {
        self.0["force"] == true
    }

    pub fn ignore_rules(self) -> &'a [Value] {
        self.0.items("ignore")
    }
}

/// What a tool does with a chart's `crds/`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum CrdPolicy {
    Skip,
    Create,
    CreateReplace,
}

/// The options of a HelmRelease, for either its install or an upgrade.
#[derive(Clone, Copy)]
pub(crate) struct HelmRelease<'a> {
    spec: &'a Value,
    is_install: bool,
}

impl<'a> HelmRelease<'a> {
    pub fn of(tool: Tool<'a>, is_install: bool) -> Option<Self> {
        spec_of(tool, Applier::FluxHelm).map(|spec| Self { spec, is_install })
    }

    /// The member of the spec that holds these options.
    pub fn action(self) -> &'static str {
        if self.is_install { "install" } else { "upgrade" }
    }

    fn option(self, name: &str) -> &'a Value {
        self.spec.at(self.action()).at(name)
    }

    /// The API's reference gives `Skip` as an upgrade's default, but the controller takes `Create` for both actions.
    pub fn crds(self) -> CrdPolicy {
        match self.option("crds").as_str() {
            Some("Skip") => CrdPolicy::Skip,
            Some("CreateReplace") => CrdPolicy::CreateReplace,
            _ => CrdPolicy::Create,
        }
    }

    pub fn takes_ownership(self) -> bool {
        self.option("disableTakeOwnership") != true
    }

    pub fn runs_hooks(self) -> bool {
        self.option("disableHooks") != true
    }

    pub fn runs_tests(self) -> bool {
        self.spec.is_on("test.enable")
    }

    /// Whether it replaces objects. That counts only where it does not apply server-side.
    pub fn forces(self) -> bool {
        !self.is_install && self.option("force") == true
    }

    /// Whether it applies server-side, or `None` for an upgrade that does as the release's last revision did.
    pub fn applies_server_side(self) -> Option<bool> {
        match self.option("serverSideApply").as_str() {
            _ if self.is_install => Some(self.installs_server_side()),
            Some("enabled") => Some(true),
            Some("disabled") => Some(false),
            _ => None,
        }
    }

    pub fn installs_server_side(self) -> bool {
        self.spec.at("install.serverSideApply") != false
    }

    pub fn creates_namespace(self) -> bool {
        self.is_install && self.option("createNamespace") == true && self.spec["targetNamespace"].is_string()
    }
}
