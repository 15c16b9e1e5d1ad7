//! Pods.

use std::collections::{HashMap, HashSet};

use write_guard_value::json::{Json, zip_members};
use write_guard_value::pairing::{Pair, pair_items};
use write_guard_value::path::{Path, Step};
use write_guard_value::quantity::Quantity;

use super::build::{MAIN, endpoint, field, fixed, free, gated, kind, unstored};
use crate::compare;
use crate::kinds::kind::{Cause, Endpoint, Field, Kind, Remedy, Site, Transition, Unstored, When};
use crate::kinds::transitions::{NEVER_REPLACED, NO_NEW_ITEMS, further_rule, rule};
use crate::versions::Versions;
use crate::write::{Operation, Write};

const ALL_PARTS: &[&str] =
    &["spec", "status", "metadata.labels", "metadata.annotations", "metadata.finalizers", "metadata.ownerReferences"];

pub(super) const KINDS: &[Kind] = &[Kind {
    endpoints: &[
        MAIN,
        endpoint("status", &["spec", "metadata.ownerReferences"]),
        Endpoint { except: &["spec.ephemeralContainers"], ..endpoint("ephemeralcontainers", ALL_PARTS) },
        Endpoint {
            except: &[
                "spec.containers[*].resources",
                "spec.containers[*].resizePolicy",
                "spec.initContainers[*].resources",
                "spec.initContainers[*].resizePolicy",
                "spec.resources",
            ],
            stores_behind_gate: Some("spec.volumes[*].emptyDir.sizeLimit"),
            ..endpoint("resize", ALL_PARTS)
        },
    ],
    fields: FIELDS,
    remedy: NEW_POD,
    special_remedies: &[Remedy {
        when: "for resources that cannot be resized",
        applies: is_beyond_resizing,
        text: NEW_POD,
    }],
    unstored: &[
        Unstored {
            versions: Versions::until(35),
            ..unstored("spec.resources", Cause::Always("pod-level resources can be resized only from Kubernetes 1.36"))
                .when("if /resize adds them", |write| {
                    write.subresource == "resize" && write.old.at("spec.resources").is_zero()
                })
        },
        gated("status.observedGeneration", "PodObservedGenerationTracking", 33),
        gated("status.conditions[*].observedGeneration", "PodObservedGenerationTracking", 33),
        // In 1.32, /status keeps these two whatever the gates say.
        gated("status.*ontainerStatuses[*].allocatedResourcesStatus", "ResourceHealthStatus", 35).since(33),
        gated("status.resourceClaimStatuses", "DynamicResourceAllocation", 33).since(33),
        gated("status.*ontainerStatuses[*].volumeMounts[*].volumeStatus", "ImageVolumeWithDigest", 37),
        gated("status.volumeHealth", "CSIVolumeHealth", 37),
        gated("status.extendedResourceClaimStatus", "DRAExtendedResource", 35),
        gated("status.resources", "InPlacePodLevelResourcesVerticalScaling", 35),
        gated("status.allocatedResources", "InPlacePodLevelResourcesVerticalScaling", 35),
        gated("status.nodeAllocatableResourceClaimStatuses", "DRANodeAllocatableResources", 37),
    ],
    unstored_in_pod: super::pod_spec::UNSTORED,
    pod_spec: Some("spec"),
    sets_itself: |write| {
        let initial = [("status.phase", "Pending"), ("status.qosClass", qos_class(write.new.get("spec")))];
        let is_sent =
            |&(path, value): &(_, _)| write.operation == Operation::Create && write.new.at(path).text() == value;
        initial.into_iter().filter(is_sent).map(|(path, _)| path).collect()
    },
    ..kind("", "Pod")
}];

const GATED: When =
    When { text: "while the pod has scheduling gates", holds: |write| !write.old.at("spec.schedulingGates").is_zero() };
const NEW_POD: &str = "Keep the stored value, or replace the pod; if it has a controller, change the template there.";
const TO_RESIZE: &str = "Keep the stored value, or use the resize subresource (Kubernetes 1.33 and later).";
const TO_RESTART: &str = "The restart policy does not restart this container: keep it terminated.";

const FIELDS: &[Field] = &[
    fixed(r#"metadata.annotations["container.apparmor.security.beta.kubernetes.io/*"]"#),
    fixed(r#"metadata.annotations["kubernetes.io/config.mirror"]"#),
    fixed("spec"),
    free("spec.containers[*].image"),
    free("spec.initContainers[*].image"),
    fixed("spec.containers[*].resources").via("").remedy(TO_RESIZE),
    field(
        "spec.*ontainers[*].resources.requests[*]",
        rule("cannot change; one that is left out follows its limit", request),
    )
    .via("")
    .remedy(TO_RESIZE),
    fixed("spec.ephemeralContainers")
        .via("")
        .remedy("Add ephemeral containers through the ephemeralcontainers subresource."),
    fixed("spec.nodeName").remedy("Keep the stored value; the binding subresource assigns a node, once."),
    field(
        "spec.activeDeadlineSeconds",
        rule("can be set or lowered", |site| {
            site.refuse_if(site.old.is_set() && !(site.new.is_set() && site.decreases()))
        }),
    )
    .remedy("A deadline can only be set or lowered."),
    free("spec.terminationGracePeriodSeconds").when("from a negative value to 1", |write| {
        let seconds = |pod: Json<'_>| pod.at("spec.terminationGracePeriodSeconds").int();
        seconds(write.old).is_some_and(|old| old < 0) && seconds(write.new) == Some(1)
    }),
    field("spec.tolerations", rule("can gain items and change their tolerationSeconds", tolerations))
        .remedy("Keep the stored tolerations; only tolerationSeconds may change, and more may be added."),
    field("spec.schedulingGates", NO_NEW_ITEMS).remedy("Gates can only be removed; set them when the pod is created."),
    field("spec.nodeSelector[*]", rule("can only be added", |site| site.refuse_if(site.old.is_set()))).only(GATED),
    free("spec.affinity.nodeAffinity").only(GATED),
    field(
        "spec.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms",
        rule("can only gain requirements at the end of each term", node_selector_terms),
    )
    .only(GATED),
    field(
        "spec.ephemeralContainers",
        rule("can gain items, but not change or lose them", |site| site.refuse_items(&["name"], |old, _| old.is_set())),
    )
    .via("ephemeralcontainers")
    .remedy("Keep the stored ephemeral containers, and add another under a new name."),
    field("spec.containers", RESIZE).via("resize").remedy(TO_REPLACE),
    field("spec.initContainers", RESIZE).via("resize").remedy(TO_REPLACE),
    Field { versions: Versions::range(33, 34), ..fixed("spec.*ontainers[*].resizePolicy").via("resize") },
    free("spec.resources").when("to unset, which keeps it", |write| !write.new.at("spec.resources").is_set()).since(37),
    fixed("spec.resources").via("resize").until(35),
    field(
        "spec.resources",
        rule("can change cpu and memory, within the QoS class", |site| {
            let resizable = if changes_class(site.write) { Resizable::Nothing } else { Resizable::CpuAndMemory };
            refuse_resources(site, None, resizable)
        }),
    )
    .via("resize")
    .when("unless it is left out", |write| write.new.at("spec.resources").is_set())
    .since(36),
    field("spec.*ontainers[*].resources", further_rule("cannot change", |site| site.refuse()))
        .via("resize")
        .until(35)
        .when("if the pod has pod-level resources", |write| !write.old.at("spec.resources").is_zero()),
    field("spec.initContainers[*]", further_rule("cannot be resized unless it is a sidecar", plain_init_container))
        .via("resize")
        .until(35),
    Field { versions: Versions::range(33, 33), ..field("spec.*ontainers[*]", MEMORY_LIMIT).via("resize") }
        .remedy("Set the resizePolicy for memory to RestartContainer."),
    field("status.qosClass", NEVER_REPLACED)
        .remedy("Keep the stored value: it follows from the resources at creation."),
    field("status.nominatedNodeName", rule("can only be cleared", |site| site.refuse_if(!site.new.is_zero())))
        .since(35)
        .when("once the pod is bound", |write| !write.old.at("spec.nodeName").is_zero())
        .remedy("The pod is already bound to a node."),
    field("status.containerStatuses", STAYS_TERMINATED).remedy(TO_RESTART),
    field("status.initContainerStatuses", STAYS_TERMINATED).remedy(TO_RESTART),
    field("status.ephemeralContainerStatuses", STAYS_TERMINATED).remedy(TO_RESTART),
];

const TO_REPLACE: &str =
    "A resize may change cpu and memory within the QoS class, and remove nothing. For more, replace the pod.";

const RESIZE: Transition =
    rule("can change only cpu and memory, within the QoS class, and lose no request or limit", |site| {
        let names = |list: Json<'_>| list.items().iter().map(|item| item.get("name").to_string()).collect::<Vec<_>>();
        if site.old.items().len() != site.new.items().len() {
            return site.refuse_items(&["name"], |old, new| old.is_set() != new.is_set());
        }
        if names(site.old) != names(site.new) {
            return site.refuse();
        }
        let pod = site.write.old;
        let first_running =
            pod.at("status.containerStatuses").items().iter().find(|status| status.at("state.running").is_set());
        let is_frozen = pod.at("metadata.annotations").get("kubernetes.io/config.mirror").is_set()
            || changes_class(site.write)
            || pod.at("spec.os.name").text() == "windows"
            || first_running.is_some_and(|status| !status.get("resources").is_set());
        let resizable = if is_frozen { Resizable::Nothing } else { Resizable::CpuAndMemory };
        for container in pair_items(site.old, site.new, &[]) {
            refuse_resources(site, Some(container), resizable);
        }
    });

/// The resources that `/resize` may change in a pod.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Resizable {
    Nothing,
    CpuAndMemory,
}

/// Refuses what a resize may not change in a container's resources. Without a container, the site is the pod-level
/// resources.
fn refuse_resources<'a>(site: &mut Site<'_, 'a>, container: Option<Pair<'a>>, resizable: Resizable) {
    let (old, new) =
        container.map_or((site.old, site.new), |(_, old, new)| (old.get("resources"), new.get("resources")));
    if old == new {
        return;
    }
    let mut path = site.path.join(&container.map(|(step, ..)| vec![step, Step::Key("resources")]).unwrap_or_default());
    let shape = site.root.at(&path);
    compare::changes(&mut path, shape, old, new, &mut |path, old, new| {
        let is_resizable = matches!(path.0.last(), Some(Step::Key("cpu" | "memory"))) && new.is_set();
        if resizable == Resizable::Nothing || !is_resizable {
            (site.report)(path, old, new);
        }
    });
}

/// Whether the change is to a container's resources, and `/resize` would refuse it too.
fn is_beyond_resizing<'a>(write: &Write<'a>, path: &Path<'a>) -> bool {
    let [Step::Key("spec"), Step::Key(list), Step::Index(index), Step::Key("resources"), inside @ ..] =
        path.0.as_slice()
    else {
        return false;
    };
    let keeps_running =
        *list == "containers" || write.old.get("spec").get(list).item(*index).get("restartPolicy").text() == "Always";
    let is_resizable = matches!(inside.last(), Some(Step::Key("cpu" | "memory"))) && path.find(write.new).is_set();
    write.subresource.is_empty() && !(keeps_running && is_resizable && !changes_class(write))
}

/// Refuses a changed request, unless it was left out together with an equal limit. Restoring the limit then restores
/// the request by default, so only the limit is reported.
fn request(site: &mut Site<'_, '_>) {
    let steps = site.path.0.iter().map(|step| if *step == Step::Key("requests") { Step::Key("limits") } else { *step });
    let limit = Path(steps.collect());
    site.refuse_if(site.new.is_set() || limit.find(site.write.new).is_set() || limit.find(site.write.old) != site.old);
}

fn plain_init_container(site: &mut Site<'_, '_>) {
    if site.old.get("restartPolicy").text() != "Always" && site.old.get("name") == site.new.get("name") {
        for part in ["resources", "resizePolicy"] {
            site.refuse_at(Step::Key(part), site.old.get(part), site.new.get(part));
        }
    }
}

const MEMORY_LIMIT: Transition =
    further_rule("cannot gain or lower a memory limit unless memory resizes by restart", |site| {
        let old = site.old.at("resources.limits.memory");
        let new = site.new.at("resources.limits.memory");
        let restarts = site.new.get("resizePolicy").item_with("resourceName", "memory").get("restartPolicy").text()
            == "RestartContainer";
        if !restarts && site.old.is_set() && new.is_set() && (!old.is_set() || Quantity::of(new) < Quantity::of(old)) {
            (site.report)(&mut site.path.join(&["resources", "limits", "memory"].map(Step::Key)), old, new);
        }
    });

fn changes_class(write: &Write<'_>) -> bool {
    write.old.at("status.qosClass").as_text().unwrap_or_else(|| qos_class(write.old.get("spec")))
        != qos_class(write.new.get("spec"))
}

fn qos_class(spec: Json<'_>) -> &'static str {
    let containers = spec.get("containers").items().iter().chain(spec.get("initContainers").items());
    let holders: Vec<_> = if spec.get("resources").is_zero() { containers.copied().collect() } else { vec![spec] };
    let mut has_resources = false;
    let mut is_guaranteed = true;
    for resource in ["cpu", "memory"] {
        let amounts = |part| {
            let amount = move |holder: &Json<'_>| Quantity::of(holder.get("resources").get(part).get(resource));
            holders.iter().map(move |holder| amount(holder).map_or(0, |amount| amount.0.max(0)))
        };
        let sum = |part| amounts(part).fold(0, i128::saturating_add);
        has_resources |= sum("requests") > 0 || sum("limits") > 0;
        is_guaranteed &= amounts("limits").all(|limit| limit > 0) && sum("requests") == sum("limits");
    }
    if !has_resources {
        "BestEffort"
    } else if is_guaranteed {
        "Guaranteed"
    } else {
        "Burstable"
    }
}

fn tolerations(site: &mut Site<'_, '_>) {
    const IDENTITY: [&str; 4] = ["key", "operator", "value", "effect"];
    let identity = |toleration: &Json<'_>| IDENTITY.map(|key| toleration.get(key).text().to_owned());
    let set = |list: Json<'_>| list.items().iter().map(identity).collect::<HashSet<_>>();
    let (before, after) = (set(site.old), set(site.new));
    for (index, old) in site.old.items().iter().enumerate().filter(|(_, old)| !after.contains(&identity(old))) {
        match site.new.items().get(index).filter(|new| !before.contains(&identity(new))) {
            Some(edited) => site.refuse_at(Step::Index(index), *old, *edited),
            None => site.refuse_at(Step::Removed(index), *old, Json::Null),
        }
    }
}

fn node_selector_terms(site: &mut Site<'_, '_>) {
    if site.old.items().len() != site.new.items().len() {
        return site.refuse_if(!site.old.is_zero());
    }
    site.refuse_items(&[], |old, new| {
        // An empty term matches no node, so any requirement would widen it.
        old.is_zero() || zip_members(old, new).any(|(_, old, new)| !new.items().starts_with(old.items()))
    });
}

const STAYS_TERMINATED: Transition =
    rule("cannot bring back a terminated container that is not due to restart", stays_terminated);

fn stays_terminated(site: &mut Site<'_, '_>) {
    if !site.old.may_mention("terminated") {
        return;
    }
    let spec = site.write.old.get("spec");
    let is_ephemeral = site.path.0.last() == Some(&Step::Key("ephemeralContainerStatuses"));
    let containers = || spec.get("containers").items().iter().chain(spec.get("initContainers").items());
    // What `restartPolicyRules` allow depends on the release, so a pod that has any is not checked.
    if !is_ephemeral && containers().any(|container| container.get("restartPolicyRules").is_set()) {
        return;
    }
    let own_policies: HashMap<_, _> = containers()
        .filter_map(|container| Some((container.get("name").text(), container.get("restartPolicy").as_text()?)))
        .collect();
    for (step, old, new) in pair_items(site.old, site.new, &["name"]) {
        let ended = old.at("state.terminated");
        let policy =
            own_policies.get(old.get("name").text()).copied().unwrap_or_else(|| spec.get("restartPolicy").text());
        let may_restart =
            !is_ephemeral && (policy == "Always" || policy == "OnFailure" && !ended.get("exitCode").is_zero());
        if ended.is_set() && new.is_set() && !new.at("state.terminated").is_set() && !may_restart {
            let state = new.get("state").members().first().map_or("", |&(state, _)| state);
            (site.report)(
                &mut site.path.join(&[step, Step::Key("state")]),
                Json::Text("terminated"),
                Json::Text(state),
            );
        }
    }
}
