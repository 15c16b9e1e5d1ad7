//! Fills in what a cluster adds to an object after its creation, which a manifest does not show.

use write_guard_server::shape::GoStruct;
use write_guard_server::shape::Shape;
use write_guard_server::versions::Versions;
use write_guard_value::json::{Arena, Json};

use super::pod_creation;

/// A placeholder for a value that the cluster chose, such as a cluster IP.
const ASSIGNED: &str = "assigned-by-the-cluster";
/// The server sets this annotation on every DaemonSet, whatever the manifest says.
pub(super) const TEMPLATE_GENERATION: &str = "deprecated.daemonset.template.generation";
const JOB_NAMES: [&str; 2] = ["job-name", "batch.kubernetes.io/job-name"];
const JOB_UID: &str = "batch.kubernetes.io/controller-uid";
const JOB_UIDS: [&str; 2] = ["controller-uid", JOB_UID];
const TOLERATED_BY_DEFAULT: [&str; 2] = ["node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable"];

/// A guess at what the cluster stores for an old manifest, for when the stored object is not given.
pub(super) struct Assumption<'a> {
    arena: &'a Arena,
    pub object: Json<'a>,
    manifest: Json<'a>,
    /// The paths that only the new manifest sets. The cluster is assumed to have chosen those same values.
    pub adopted: Vec<&'static str>,
}

impl<'a> Assumption<'a> {
    /// Guesses the stored form of `old`, which must already have its defaults. `manifest` is the new manifest.
    pub fn after_creation(
        arena: &'a Arena,
        shape: Shape<'a>,
        old: Json<'a>,
        manifest: Json<'a>,
        releases: Versions,
    ) -> Self {
        let mut this = Self { arena, object: old, manifest, adopted: Vec::new() };
        let spec = old.get("spec");
        match shape.go_struct() {
            GoStruct::ApiextensionsV1CustomResourceDefinition => this.establish_crd(spec),
            GoStruct::BatchV1Job => this.start_job(spec),
            GoStruct::CoreV1PersistentVolumeClaim => this.bind_claim(spec),
            GoStruct::CoreV1Pod => {
                this.admit_pod(spec);
                this.create_pod(releases);
            }
            GoStruct::CoreV1Service if spec.get("type").text() != "ExternalName" => this.allocate_service(),
            _ => {}
        }
        this
    }

    fn fill(&mut self, path: &'static str, value: Json<'a>) {
        self.object = self.arena.fill(self.object, path, value);
    }

    fn set(&mut self, path: &'static str, value: Json<'a>) {
        self.object = self.arena.with_at(self.object, path, value);
    }

    /// Assumes that the cluster chose the new manifest's value, if the old object has none at `path`.
    fn adopt(&mut self, path: &'static str) {
        let wanted = self.manifest.at(path);
        if !self.object.at(path).is_set() && wanted.is_set() && wanted != Json::Text("") {
            self.fill(path, wanted);
            self.adopted.push(path);
        }
    }

    /// Like [`Self::adopt`], for the keys that the new manifest adds to a map.
    fn adopt_keys(&mut self, path: &'static str) {
        let (stored, wanted) = (self.object.at(path), self.manifest.at(path));
        if wanted.members().iter().any(|(key, _)| !stored.get(key).is_set()) {
            self.set(path, self.arena.overlay(wanted, stored));
            self.adopted.push(path);
        }
    }

    fn establish_crd(&mut self, spec: Json<'a>) {
        let storage = spec.get("versions").items().iter().filter(|version| version.get("storage").is_true());
        let condition = self.arena.map([("type", Json::Text("Established")), ("status", Json::Text("True"))]);
        self.set("status.conditions", self.arena.list([condition]));
        self.set("status.storedVersions", self.arena.list(storage.map(|version| version.get("name"))));
    }

    fn start_job(&mut self, spec: Json<'a>) {
        self.set("status.startTime", Json::Text(ASSIGNED));
        self.set("status.active", Json::Int(1));
        if spec.get("manualSelector").is_true() {
            return;
        }
        self.adopt("spec.selector");
        self.fill(
            "spec.selector",
            self.arena.map([("matchLabels", self.arena.map([(JOB_UID, Json::Text(ASSIGNED))]))]),
        );
        let wanted = self.manifest.at("spec.template.metadata.labels");
        let uids = JOB_UIDS.map(|key| (key, wanted.member(key).unwrap_or(Json::Text(ASSIGNED))));
        let names = JOB_NAMES.map(|key| (key, self.object.at("metadata.name")));
        let labels =
            self.arena.overlay(self.arena.map(uids.into_iter().chain(names)), spec.at("template.metadata.labels"));
        self.set("spec.template.metadata.labels", labels);
    }

    fn bind_claim(&mut self, spec: Json<'a>) {
        self.adopt("spec.volumeName");
        self.adopt("spec.storageClassName");
        self.set("status.phase", Json::Text("Bound"));
        self.set("status.capacity.storage", spec.at("resources.requests.storage"));
        self.set("status.currentVolumeAttributesClassName", spec.get("volumeAttributesClassName"));
    }

    fn admit_pod(&mut self, spec: Json<'a>) {
        if spec.get("priorityClassName").is_set() {
            self.adopt("spec.priority");
            self.adopt("spec.preemptionPolicy");
        } else {
            self.fill("spec.priority", Json::Int(0));
            self.fill("spec.preemptionPolicy", Json::Text("PreemptLowerPriority"));
        }
        let has_huge_pages = |container: &Json<'a>| container.at("resources.limits").may_mention("hugepages-");
        if spec.get("resources").is_set() && spec.get("containers").items().iter().any(has_huge_pages) {
            self.adopt_keys("spec.resources.limits");
        }
        if self.object.at("spec.resources.limits").is_set() {
            self.adopt_keys("spec.resources.requests");
        }
        if spec.get("runtimeClassName").is_set() {
            self.adopt("spec.overhead");
            self.adopt_keys("spec.nodeSelector");
        }
        if self.manifest.at("spec.serviceAccountName").is_set() || self.manifest.at("spec.serviceAccount").is_set() {
            self.fill("spec.serviceAccountName", Json::Text("default"));
            self.fill("spec.serviceAccount", Json::Text("default"));
        }
        self.object = with_default_tolerations(self.arena, self.object);
    }

    fn create_pod(&mut self, releases: Versions) {
        const SPREAD: &str = "spec.topologySpreadConstraints";
        let pod = pod_creation::with_apparmor_profiles(self.arena, self.object);
        self.object = pod_creation::with_affinity_selectors(self.arena, pod);
        let merged = pod_creation::with_spread_selectors(self.arena, self.object);
        let merging_releases = Versions::since(34);
        // If only some of the releases merge the keys into the selector, assume the form that the new manifest has.
        // An update is then reported only if every release would refuse it.
        let manifest_has_merged_form = merged.at(SPREAD) == self.manifest.at(SPREAD);
        if merging_releases.include(releases) || merging_releases.meet(releases) && manifest_has_merged_form {
            self.object = merged;
        }
    }

    fn allocate_service(&mut self) {
        let headless = Json::Text("None");
        if self.manifest.at("spec.clusterIP") != headless {
            self.adopt("spec.clusterIP");
        }
        self.adopt("spec.healthCheckNodePort");
        let first = self.manifest.at("spec.clusterIPs").item(0);
        self.fill("spec.clusterIP", if first.is_set() && first != headless { first } else { Json::Text(ASSIGNED) });
    }
}

fn with_default_tolerations<'a>(arena: &'a Arena, pod: Json<'a>) -> Json<'a> {
    let stated = pod.at("spec.tolerations").items();
    let is_covered = |key: &str| {
        let covers =
            |toleration: &Json<'_>, member, value| toleration.get(member).as_text().is_none_or(|found| found == value);
        stated.iter().any(|toleration| covers(toleration, "key", key) && covers(toleration, "effect", "NoExecute"))
    };
    let added = TOLERATED_BY_DEFAULT.into_iter().filter(|key| !is_covered(key)).map(|key| {
        let texts =
            [("key", key), ("operator", "Exists"), ("effect", "NoExecute")].map(|(key, text)| (key, Json::Text(text)));
        arena.map(texts.into_iter().chain([("tolerationSeconds", Json::Int(300))]))
    });
    arena.with_at(pod, "spec.tolerations", arena.list(stated.iter().copied().chain(added)))
}

/// Returns an updated pod as it is after the admission plug-ins for priority and default tolerations have run.
pub(super) fn after_update_admission<'a>(arena: &'a Arena, stored: Json<'a>, pod: Json<'a>) -> Json<'a> {
    let pod = ["spec.priority", "spec.preemptionPolicy"]
        .into_iter()
        .fold(pod, |pod, path| arena.fill(pod, path, stored.at(path)));
    let mut tolerations = stored.at("spec.tolerations").items().iter();
    let has_defaults = tolerations.any(|toleration| TOLERATED_BY_DEFAULT.contains(&toleration.get("key").text()));
    if has_defaults { with_default_tolerations(arena, pod) } else { pod }
}

/// Removes from a stored object the fields that Kubernetes itself is known to add.
pub(super) fn without_additions<'a>(arena: &'a Arena, shape: Shape<'a>, stored: Json<'a>) -> Json<'a> {
    let is_kubernetes = |key: &str| {
        let domain = key.split_once('/').map_or("", |(domain, _)| domain);
        let is_reserved =
            domain == "kubernetes.io" || domain.ends_with(".kubernetes.io") || domain.ends_with(".k8s.io");
        is_reserved || key == TEMPLATE_GENERATION
    };
    let stored = arena.drop_members(stored, "metadata.annotations", is_kubernetes);
    let stored = arena.drop_members(stored, "metadata", |key| matches!(key, "finalizers" | "ownerReferences"));
    match shape.go_struct() {
        GoStruct::BatchV1Job if !stored.at("spec.manualSelector").is_true() => {
            let is_generated = |key: &str| JOB_NAMES.contains(&key) || JOB_UIDS.contains(&key);
            let stored = arena.drop_members(stored, "spec.template.metadata.labels", is_generated);
            let stored = arena.drop_members(stored, "metadata.labels", is_generated);
            let has_own = !stored.at("spec.template.metadata").is_zero();
            let stored = if has_own { stored } else { arena.with_at(stored, "spec.template.metadata", Json::Null) };
            arena.with_at(stored, "spec.selector", Json::Null)
        }
        GoStruct::CoreV1Namespace => arena.with(stored, "spec", Json::Null),
        GoStruct::CoreV1PersistentVolumeClaim => {
            arena.drop_members(stored, "spec", |key| matches!(key, "volumeName" | "storageClassName"))
        }
        _ => stored,
    }
}
