//! The object that defines a unit: where the unit goes, under which name, and what becomes of it when the object goes.

use std::fmt;

use serde_json::Value;

use super::fields::{Fields, is_disabled_in_flux};
use crate::appliers::tool::Applier;
use crate::fingerprint::sha256;
use crate::object::Object;

/// Helm takes no longer name for a release.
const LONGEST_RELEASE_NAME: usize = 53;
/// The finalizer with which Argo CD deletes what an Application has deployed.
pub(super) const ARGO_FINALIZER: &str = "resources-finalizer.argocd.argoproj.io";
const SYNC_OPTIONS: &str = "argocd.argoproj.io/sync-options";

/// The kinds of object that define units.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Kind {
    /// Flux's Kustomization.
    Kustomization,
    /// Flux's HelmRelease.
    HelmRelease,
    /// Argo CD's Application.
    Application,
    /// Argo CD's ApplicationSet, which deploys only Applications.
    ApplicationSet,
}

impl Kind {
    /// Every kind.
    pub const ALL: [Self; 4] = [Self::Kustomization, Self::HelmRelease, Self::Application, Self::ApplicationSet];

    /// Its API group and its name.
    pub fn names(self) -> (&'static str, &'static str) {
        match self {
            Self::Kustomization => ("kustomize.toolkit.fluxcd.io", "Kustomization"),
            Self::HelmRelease => ("helm.toolkit.fluxcd.io", "HelmRelease"),
            Self::Application => ("argoproj.io", "Application"),
            Self::ApplicationSet => ("argoproj.io", "ApplicationSet"),
        }
    }

    /// The kind of an object, if that defines a unit.
    pub fn of(object: &Object) -> Option<Self> {
        Self::named(&object.group, &object.kind)
    }

    fn named(group: &str, kind: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|known| known.names() == (group, kind))
    }
}

/// An object that defines a unit.
#[derive(Clone, PartialEq, Eq)]
pub struct Definition {
    /// Its kind.
    pub kind: Kind,
    /// Its namespace, which is empty if that is not known.
    pub namespace: String,
    /// The whole object.
    pub object: Value,
}

impl fmt::Display for Definition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let separator = if self.namespace.is_empty() { "" } else { "/" };
        write!(f, "{} {}{separator}{}", self.kind.names().1, self.namespace, self.name())
    }
}

impl Definition {
    /// Returns `None` if the object defines no unit. `namespace` is the one that it gets if it names none.
    pub fn of(object: Value, namespace: &str) -> Option<Self> {
        let (group, _) = object.text("apiVersion").split_once('/')?;
        let kind = Kind::named(group, object.text("kind"))?;
        let own = object.text("metadata.namespace");
        Some(Self { kind, namespace: if own.is_empty() { namespace } else { own }.into(), object })
    }

    /// Returns `None` if the object defines no unit.
    pub fn in_object(object: &Object) -> Option<Self> {
        Kind::of(object)?;
        Self::of(serde_json::from_str(&object.json).ok()?, &object.namespace)
    }

    /// Its name.
    pub fn name(&self) -> &str {
        self.object.text("metadata.name")
    }

    /// Its `spec`.
    pub fn spec(&self) -> &Value {
        self.object.at("spec")
    }

    /// The tool that deploys the unit.
    pub fn applier(&self) -> Applier {
        match self.kind {
            Kind::Kustomization => Applier::Flux,
            Kind::HelmRelease => Applier::FluxHelm,
            Kind::Application | Kind::ApplicationSet => Applier::ArgoCd,
        }
    }

    /// The namespace of the unit's objects that name none. It is empty if there is no such default.
    pub fn target_namespace(&self) -> &str {
        match self.spec().first_text(&["targetNamespace", "destination.namespace"]) {
            "" if self.kind == Kind::HelmRelease => &self.namespace,
            named => named,
        }
    }

    /// Names the cluster that the unit goes to. It is empty for the cluster that holds the definition.
    pub fn destination(&self) -> &str {
        let keys =
            ["destination.server", "destination.name", "kubeConfig.secretRef.name", "kubeConfig.configMapRef.name"];
        match self.spec().first_text(&keys).trim_end_matches('/') {
            "https://kubernetes.default.svc" | "in-cluster" => "",
            other => other,
        }
    }

    /// The name of a HelmRelease's release. Flux shortens a long one, and ends it with a digest of the whole.
    pub fn release_name(&self) -> String {
        let name = match (self.spec().text("releaseName"), self.spec().text("targetNamespace")) {
            ("", "") => self.name().into(),
            ("", namespace) => format!("{namespace}-{}", self.name()),
            (name, _) => name.into(),
        };
        if name.len() <= LONGEST_RELEASE_NAME {
            return name;
        }
        format!("{}-{}", name.chars().take(40).collect::<String>(), sha256(&name, 6))
    }

    /// Whether Flux uninstalls the release of this HelmRelease, and installs another, when it is changed to `new`.
    pub fn names_another_release(&self, new: &Self) -> bool {
        let release = |definition: &Self| {
            let storage = Some(definition.spec().text("storageNamespace")).filter(|name| !name.is_empty());
            [&definition.release_name(), definition.target_namespace(), storage.unwrap_or(&definition.namespace)]
                .map(String::from)
        };
        // Without the object's own namespace, a namespace that is now stated may be that very one.
        let differs =
            |(present, wanted): (String, String)| present != wanted && !present.is_empty() && !wanted.is_empty();
        self.kind == Kind::HelmRelease && release(self).into_iter().zip(release(new)).any(differs)
    }

    /// Whether an upgrade leaves the installed CRDs from a chart's `crds/` as they are.
    pub fn leaves_crds_folder(&self) -> bool {
        self.kind == Kind::HelmRelease && self.spec().text("upgrade.crds") == "Skip"
    }

    /// Whether the tool deletes, without being asked, an object that the unit no longer has.
    pub fn prunes(&self) -> bool {
        let spec = self.spec();
        match self.kind {
            Kind::Kustomization => spec.is_on("prune"),
            Kind::HelmRelease => true,
            Kind::Application => {
                spec.is_on("syncPolicy.automated.prune") && spec.at("syncPolicy.automated.enabled") != false
            }
            Kind::ApplicationSet => {
                !matches!(spec.text("syncPolicy.applicationsSync"), "create-only" | "create-update")
            }
        }
    }

    /// Whether the tool does not sync on its own if that would prune every object.
    pub fn refuses_to_empty(&self) -> bool {
        self.kind == Kind::Application && !self.spec().is_on("syncPolicy.automated.allowEmpty")
    }

    /// Whether an annotation or a label on `object` keeps this unit's tool from pruning it.
    pub fn spares(&self, object: &Value) -> bool {
        match self.kind {
            Kind::Kustomization => ["prune", "reconcile"].iter().any(|setting| is_disabled_in_flux(object, setting)),
            Kind::HelmRelease => is_kept_by_helm(object),
            Kind::Application => ["Prune=false", "Prune=confirm"].iter().any(|option| has_sync_option(object, option)),
            Kind::ApplicationSet => false,
        }
    }

    /// Whether deleting this definition deletes what the unit has deployed.
    pub fn cascades(&self) -> bool {
        let spec = self.spec();
        match self.kind {
            Kind::Kustomization | Kind::HelmRelease if spec.is_on("suspend") => false,
            Kind::Kustomization => match spec.text("deletionPolicy") {
                "" | "MirrorPrune" => spec.is_on("prune"),
                policy => policy != "Orphan",
            },
            Kind::HelmRelease => true,
            Kind::Application => {
                let finalizers = self.object.texts("metadata.finalizers");
                finalizers.iter().any(|name| name.starts_with(ARGO_FINALIZER))
                    && !spec.texts("syncPolicy.syncOptions").contains(&"Delete=false")
            }
            Kind::ApplicationSet => !spec.is_on("syncPolicy.preserveResourcesOnDeletion"),
        }
    }

    /// Whether an object of the unit outlives this definition. Argo CD heeds other marks then than when it prunes.
    pub fn leaves_behind(&self, object: &Value) -> bool {
        match self.kind {
            Kind::Application => {
                is_kept_by_helm(object)
                    || ["Delete=false", "Delete=confirm"].iter().any(|option| has_sync_option(object, option))
            }
            _ => self.spares(object),
        }
    }
}

fn annotation<'o>(object: &'o Value, key: &str) -> &'o str {
    object.at("metadata.annotations").get(key).and_then(Value::as_str).unwrap_or_default()
}

fn has_sync_option(object: &Value, option: &str) -> bool {
    annotation(object, SYNC_OPTIONS).split(',').any(|listed| listed.trim() == option)
}

fn is_kept_by_helm(object: &Value) -> bool {
    annotation(object, "helm.sh/resource-policy") == "keep"
}
