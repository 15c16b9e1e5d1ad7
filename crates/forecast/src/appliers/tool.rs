//! The deployment tools, and the labels and annotations that steer them or show which one deployed an object.

use write_guard_server::ownership::{self, ManagedFieldsEntry};
use write_guard_server::privacy::LAST_APPLIED;
use write_guard_value::json::Json;

/// A tool that deploys manifests.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Applier {
    /// A forced server-side apply.
    ServerSide,
    /// A three-way patch from the last-applied annotation.
    ClientSide,
    /// A PUT.
    Replace,
    /// A three-way patch from the release's manifest; two-way for custom resources.
    Helm3,
    /// An unforced server-side apply.
    Helm4,
    /// Argo CD: a client-side apply, unless its sync options say otherwise.
    ArgoCd,
    /// Flux's kustomize-controller: a forced server-side apply.
    Flux,
    /// Flux's helm-controller: Helm, forcing conflicts and taking ownership.
    FluxHelm,
}

impl Applier {
    /// Every applier.
    pub const ALL: [Self; 8] = [
        Self::ServerSide,
        Self::ClientSide,
        Self::Replace,
        Self::Helm3,
        Self::Helm4,
        Self::ArgoCd,
        Self::Flux,
        Self::FluxHelm,
    ];

    /// Its name as a value of `--applier`.
    pub fn id(self) -> &'static str {
        match self {
            Self::ServerSide => "server-side",
            Self::ClientSide => "client-side",
            Self::Replace => "replace",
            Self::Helm3 => "helm3",
            Self::Helm4 => "helm4",
            Self::ArgoCd => "argocd",
            Self::Flux => "flux",
            Self::FluxHelm => "flux-helm",
        }
    }

    /// Its name as the subject of a sentence in a message.
    pub fn title(self) -> &'static str {
        match self {
            Self::ServerSide => "a server-side apply",
            Self::ClientSide => "a client-side apply",
            Self::Replace => "a replace",
            Self::Helm3 => "Helm 3",
            Self::Helm4 => "Helm 4",
            Self::ArgoCd => "Argo CD",
            Self::Flux | Self::FluxHelm => "Flux",
        }
    }

    /// Whether it is Helm, on its own or inside Flux.
    pub fn is_helm(self) -> bool {
        matches!(self, Self::Helm3 | Self::Helm4 | Self::FluxHelm)
    }
}

/// What the user has said about the tool.
#[derive(Clone, Copy, Default)]
pub struct Tool<'a> {
    /// The applier that was named. The default is a server-side apply, unless a stored object points to another.
    pub applier: Option<Applier>,
    /// The field manager under which the tool applies.
    pub field_manager: Option<&'a str>,
    /// The name of the Helm release.
    pub release: Option<&'a str>,
    /// The namespace of the release.
    pub namespace: Option<&'a str>,
    /// Whether it deletes what the new manifests lack. Helm always does.
    pub prunes: bool,
    /// Whether the definition itself is deleted, and takes all that it has deployed with it.
    pub is_retired: bool,
    /// The Application, Kustomization or HelmRelease that tells Argo CD or Flux how to deploy, if that is known.
    pub definition: Option<&'a serde_json::Value>,
}

impl<'a> Tool<'a> {
    /// Whether Helm was named.
    pub fn is_helm(self) -> bool {
        self.applier.is_some_and(Applier::is_helm)
    }

    /// Whether it follows the annotations of both Argo CD and Flux, because it may stand for either.
    pub(crate) fn heeds_both_gitops_tools(self) -> bool {
        matches!(self.applier, None | Some(Applier::ServerSide | Applier::ClientSide | Applier::Replace))
    }

    pub(crate) fn definition_name(self) -> Option<&'a str> {
        self.definition?.pointer("/metadata/name")?.as_str()
    }
}

pub(super) const CLIENT_SIDE_APPLY: &str = "kubectl-client-side-apply";
/// The label that Helm sets to its own name.
pub const MANAGED_BY: &str = "app.kubernetes.io/managed-by";
/// The annotation in which Helm names an object's release.
pub const RELEASE_NAME: &str = "meta.helm.sh/release-name";
/// The annotation with that release's namespace.
pub const RELEASE_NAMESPACE: &str = "meta.helm.sh/release-namespace";

/// A view of an object's marks: the labels, annotations and `managedFields` that deployment tools read.
#[derive(Clone, Copy)]
pub(crate) struct Marks<'a>(pub Json<'a>);

impl<'a> Marks<'a> {
    pub fn kind(self) -> &'a str {
        self.0.get("kind").text()
    }

    pub fn annotation(self, key: &str) -> &'a str {
        self.0.at("metadata.annotations").get(key).text()
    }

    pub fn label(self, key: &str) -> &'a str {
        self.0.at("metadata.labels").get(key).text()
    }

    /// The items of the comma-separated list in an annotation.
    pub fn listed(self, key: &str) -> impl Iterator<Item = &'a str> + use<'a> {
        self.annotation(key).split(',').map(str::trim)
    }

    /// Whether the list in an annotation contains `word`, in any case.
    pub fn lists(self, key: &str, word: &str) -> bool {
        self.listed(key).any(|listed| listed.eq_ignore_ascii_case(word))
    }

    pub fn argo_options(self) -> impl Iterator<Item = &'a str> {
        self.listed("argocd.argoproj.io/sync-options")
    }

    pub fn has_argo_option(self, option: &str) -> bool {
        self.argo_options().any(|listed| listed == option)
    }

    pub fn has_argo_option_in_any_case(self, option: &str) -> bool {
        self.argo_options().any(|listed| listed.eq_ignore_ascii_case(option))
    }

    /// Flux takes its settings from labels as well as from annotations.
    pub fn has_flux_setting(self, name: &str, value: &str) -> bool {
        let states = |map: &str| {
            let mut members = self.0.get("metadata").get(map).members().iter();
            members.any(|(key, stated)| {
                key.strip_prefix("kustomize.toolkit.fluxcd.io/") == Some(name)
                    && stated.text().eq_ignore_ascii_case(value)
            })
        };
        states("annotations") || states("labels")
    }

    pub fn is_helm_hook(self) -> bool {
        !self.annotation("helm.sh/hook").is_empty()
    }

    pub fn is_argo_hook(self) -> bool {
        !self.annotation("argocd.argoproj.io/hook").is_empty()
    }

    /// Whether any Helm release owns the object.
    pub fn is_released(self) -> bool {
        self.label(MANAGED_BY) == "Helm"
            && [RELEASE_NAME, RELEASE_NAMESPACE].iter().all(|key| !self.annotation(key).is_empty())
    }

    /// Whether the tool's release owns it, as far as that release is known.
    pub fn is_released_by(self, tool: Tool<'_>) -> bool {
        let is_in_namespace = tool.namespace.is_none_or(|namespace| self.annotation(RELEASE_NAMESPACE) == namespace);
        self.is_released()
            && tool.release.is_none_or(|release| self.annotation(RELEASE_NAME) == release && is_in_namespace)
    }

    /// The `managedFields` entries of server-side applies to the main endpoint.
    pub fn appliers(self) -> impl Iterator<Item = ManagedFieldsEntry<'a>> + Clone {
        ownership::entries(self.0).filter(|entry| is_apply(*entry))
    }

    /// Returns the client-side applier that last deployed a stored object, unless anybody has applied it server-side.
    pub fn client_side_applier(self) -> Option<Applier> {
        let mut entries = ownership::entries(self.0).peekable();
        let shows_helm = self.is_released() && (entries.peek().is_none() || entries.any(is_helms));
        if self.appliers().next().is_some() {
            None
        } else if shows_helm {
            Some(Applier::Helm3)
        } else {
            (!self.annotation(LAST_APPLIED).is_empty()).then_some(Applier::ClientSide)
        }
    }
}

pub(super) fn is_apply(entry: ManagedFieldsEntry<'_>) -> bool {
    entry.0.get("operation").text() == "Apply" && entry.subresource().is_empty()
}

pub(crate) fn is_helms(entry: ManagedFieldsEntry<'_>) -> bool {
    matches!(entry.manager(), "helm" | "helm-controller") && entry.subresource().is_empty()
}

/// Whether an entry is what a client-side tool has left, from before the object was applied server-side.
pub(crate) fn is_former_deployer(entry: ManagedFieldsEntry<'_>) -> bool {
    const CLIENTS: [&str; 5] =
        [CLIENT_SIDE_APPLY, "argocd-controller", "before-first-apply", "kubectl-create", "kubectl-replace"];
    !is_apply(entry) && (is_helms(entry) || CLIENTS.contains(&entry.manager()))
}

/// Whether the path in a `# Source:` comment lies in the `crds/` of a chart or of a subchart.
pub fn is_in_crds_folder(source: &str) -> bool {
    let mut folders = source.split('/').peekable();
    // Some releases of Helm leave the chart's own name out.
    if source.starts_with("crds/") && !source.starts_with("crds/templates/") && !source.starts_with("crds/charts/") {
        return true;
    }
    folders.next_if(|folder| *folder != "charts");
    while folders.next_if_eq(&"charts").is_some() {
        folders.next();
    }
    folders.next() == Some("crds")
}
