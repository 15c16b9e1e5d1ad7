//! Works out which Pod Security policy a namespace enforces once a deployment is done.

use write_guard_validate::placeholder::Unfilled;
use write_guard_validate::pod_security::{ENFORCE, ENFORCE_VERSION, Policy};
use write_guard_value::json::Json;
use write_guard_value::path::{Path, Step};

use crate::appliers::decide;
use crate::appliers::definition::Application;
use crate::appliers::forecast::Forecast;
use crate::appliers::plan::{Plan, Side, Upgrade};
use crate::deployment::Inputs;
use crate::inspection::Inspection;
use crate::object::Object;

#[derive(Clone, Copy)]
pub(super) struct Enforcement {
    pub policy: Policy,
    /// The policy before the deployment.
    pub before: Policy,
    /// A clause that says why `policy` may not hold.
    pub doubt: Option<&'static str>,
    /// Whether a label holds a placeholder. `policy` is then the strictest.
    pub has_placeholder: bool,
    /// Whether the namespace is OpenShift's, whose own admission fills in the settings that a pod lacks.
    pub fills_in: bool,
}

impl Enforcement {
    /// Returns `None` if nothing shows that the namespace enforces a policy.
    pub fn of(inspection: &Inspection<'_, '_>, name: &str) -> Option<Self> {
        let Some(known) = inspection.deployment.pod_security.get(name) else { return Self::by_argo(inspection, name) };
        let manifests = known.nearest(inspection.object);
        let Some(&first) = manifests.first() else {
            let namespace = inspection.defaults.arena.read(&known.before?.json).ok()?;
            let found = Self::in_namespace(namespace)?;
            return Some(Self { before: found.policy, ..found });
        };
        let all: Vec<_> = manifests.iter().map(|new| Self::after(inspection, known.before, new)).collect();
        let strictest = all.iter().flatten().copied().max_by_key(|found| found.policy)?;
        let is_agreed = all.iter().all(|found| found.is_some_and(|found| found.policy == strictest.policy));
        if is_agreed && !known.may_be_apart(first, inspection.object) {
            return Some(strictest);
        }
        Some(Self { doubt: Some("unless that Namespace is for another cluster"), ..strictest })
    }

    /// What a Namespace enforces once the manifest `new` is deployed over `old`.
    pub fn after<'a>(inspection: &Inspection<'_, 'a>, old: Option<&'a Object>, new: &'a Object) -> Option<Self> {
        let Inspection { defaults, deployment, .. } = *inspection;
        let Inputs { tool, is_first_install, settings, .. } = deployment.inputs;
        let sent = Side::of(defaults.arena, new, None);
        let Some(old) = old.map(|old| Side::of(defaults.arena, old, None)) else {
            return Some(Self::in_namespace(sent.object)?.unless_edited(new));
        };
        let previous = deployment.previous_of(defaults.arena, new);
        let upgrade = Upgrade { tool, is_first_install, old, previous, new: sent };
        let (merged, is_sure) = match decide::plan(&upgrade) {
            Plan::Update(method) | Plan::UpdateOrRecreate(method, _) => {
                let forecast = Forecast::of(defaults, &upgrade, method, settings.versions);
                (forecast.result.object, forecast.knows_leftovers || labels(sent.object).get(ENFORCE).is_set())
            }
            Plan::Leave | Plan::NotAdopted(_) | Plan::HookInTheWay => (old.object, true),
            _ => (sent.object, true),
        };
        let stored = Self::in_namespace(old.object);
        // The server refuses invalid labels, and so the old ones stay.
        let found = Self::in_namespace(merged).or(stored)?;
        let found = Self {
            before: stored.map_or(Policy::NONE, |stored| stored.policy),
            doubt: (!is_sure).then_some("unless the deployment removes the Namespace's label"),
            ..found
        };
        Some(found.unless_edited(new))
    }

    /// Argo CD labels the namespace that it creates for an Application.
    fn by_argo(inspection: &Inspection<'_, '_>, name: &str) -> Option<Self> {
        let tool = inspection.deployment.inputs.tool;
        let metadata = Application::of(tool).filter(|_| tool.namespace == Some(name))?.namespace_metadata()?;
        let arena = inspection.defaults.arena;
        let found = Self::in_namespace(arena.map([("metadata", arena.copy(metadata))]))?;
        Some(Self { before: found.policy, ..found })
    }

    /// Returns `None` if the labels are invalid.
    fn in_namespace(namespace: Json<'_>) -> Option<Self> {
        let labels = labels(namespace);
        let stated = Policy::of(labels);
        let is_unfilled = |key: &&str| Unfilled::of(labels.get(key).text()).is_some();
        let has_placeholder = stated.is_none() && [ENFORCE, ENFORCE_VERSION].iter().any(is_unfilled);
        Some(Self {
            policy: if has_placeholder { Policy::STRICTEST } else { stated? },
            before: Policy::NONE,
            doubt: None,
            has_placeholder,
            fills_in: namespace.at("metadata.annotations").get("openshift.io/sa.scc.uid-range").is_set(),
        })
    }

    fn unless_edited(self, namespace: &Object) -> Self {
        let label = |key| Path::of("metadata.labels").join(&[Step::Key(key)]);
        let is_edited = [ENFORCE, ENFORCE_VERSION].into_iter().any(|key| namespace.may_be_edited_at(&label(key)));
        Self { doubt: self.doubt.or(is_edited.then_some("unless a kustomization changes the Namespace")), ..self }
    }
}

fn labels(namespace: Json<'_>) -> Json<'_> {
    namespace.at("metadata.labels")
}
