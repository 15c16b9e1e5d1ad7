//! `immutable-field` and `dropped-write` on built-in kinds.

use crate::support::{Case, cases};

const POD: &str = "spec: {containers: [{name: app, image: 'a:1', resources: {requests: {cpu: '1', memory: 1Gi}, limits: {memory: 2Gi}},
    env: [{name: A, value: 1Gi}]}], tolerations: [{key: a, operator: Exists}], nodeSelector: {a: b}, restartPolicy: Never},
    status: {qosClass: Burstable, containerStatuses: [{name: app, state: {terminated: {exitCode: 0}}}]}";
const JOB: &str =
    "spec: {suspend: true, completions: 2, parallelism: 2, template: {spec: {containers: [{name: a, image: a}]}}}";
const CLAIM: &str = "spec: {resources: {requests: {storage: 5Gi}}}, status: {phase: Bound, capacity: {storage: 2Gi}}";
const SERVICE: &str = "spec: {type: ClusterIP, clusterIP: 10.0.0.1}";
const DEPLOYMENT: &str =
    "spec: {replicas: 3, selector: {matchLabels: {a: b}}}, status: {replicas: 3, conditions: [{type: A}, {type: B}]}";

fn pod(subresource: &str, edits: &str) -> Case {
    Case::update(&format!("/Pod/{subresource}"), POD, edits)
}

fn both(case: Case, edits: &str) -> Case {
    case.edit(&edits.replace('@', "/object")).edit(&edits.replace('@', "/oldObject"))
}

fn on(version: &str, case: Case) -> Case {
    case.settings(&format!("kubernetesVersion: '{version}'"))
}

cases! { "immutable-field":
    an_image_may_change: pod("", "/spec/containers/0/image: 'a:2'") => [];
    a_respelt_quantity_is_no_change: pod("", "/spec/containers/0/resources/requests/memory: 1024Mi") => [];
    a_respelt_variable_is_a_change: pod("", "/spec/containers/0/env/0/value: 1024Mi") => ["/spec/containers/0/env/0/value"];
    empty_equals_absent: pod("", "/spec/volumes: [], /spec/overhead: {}") => [];
    an_empty_pointer_is_not_absent: pod("", "/spec/dnsConfig: {}") => ["/spec/dnsConfig"];
    a_toleration_may_be_added: pod("", "/spec/tolerations/-: {key: b}") => [];
    a_toleration_may_not_go: pod("", "/spec/tolerations/0: null") => ["/spec/tolerations/0"];
    a_selector_is_fixed_without_gates: pod("", "/spec/nodeSelector/c: d") => ["/spec/nodeSelector/c"];
    a_gated_pod_may_gain_a_selector: both(pod("", "/spec/nodeSelector/c: d"), "@/spec/schedulingGates: [{name: g}]") => [];
    spec_through_status_is_not_refused: pod("status", "/spec/hostname: x") => [];
    a_finished_container_stays_so: pod("status", "/status/containerStatuses/0/state: {running: {}}") => ["/status/containerStatuses/0/state"];
    a_resize_may_change_cpu: pod("resize", "/spec/containers/0/resources/requests/cpu: '2'") => [];
    a_resize_keeps_the_class: pod("resize", "/spec/containers/0/resources/limits: {cpu: '1', memory: 1Gi}")
        => ["/spec/containers/0/resources/limits/cpu", "/spec/containers/0/resources/limits/memory"];
    memory_cannot_shrink_in_1_33: on("1.33", pod("resize", "/spec/containers/0/resources/limits/memory: 1Gi")) => ["/spec/containers/0/resources/limits/memory"];
    memory_can_shrink_in_1_34: on("1.34", pod("resize", "/spec/containers/0/resources/limits/memory: 1Gi")) => [];
    an_ephemeral_container_may_be_added: pod("ephemeralcontainers", "/spec/ephemeralContainers/-: {name: debug}") => [];
    a_gated_field_is_dropped_not_refused: on("1.34", pod("", "/spec/hostnameOverride: x")) => [];
    the_same_field_is_refused_once_its_gate_is_on: on("1.35", pod("", "/spec/hostnameOverride: x")) => ["/spec/hostnameOverride"];
    without_a_version_only_what_always_holds: pod("", "/spec/hostnameOverride: x") => [];
    a_stale_copy_gets_a_conflict_instead: pod("", "/spec/hostname: x, /metadata/resourceVersion: '6'") => [];
    a_terminating_object_gains_no_finalizer: both(pod("", "/metadata/finalizers: [a/b]"), "@/metadata/deletionTimestamp: x") => ["/metadata/finalizers/0"];
    a_suspended_job_may_move: Case::update("batch/Job", JOB, "/spec/template/spec/nodeSelector/a: b") => [];
    a_started_job_may_not: both(Case::update("batch/Job", JOB, "/spec/template/spec/nodeSelector/a: b"), "@/status/startTime: x")
        => ["/spec/template/spec/nodeSelector/a"];
    a_suspended_job_may_resize_in_1_36: on("1.36", Case::update("batch/Job", JOB, "/spec/template/spec/containers/0/resources/limits/cpu: '1'")) => [];
    completions_are_fixed: Case::update("batch/Job", JOB, "/spec/completions: 3, /spec/parallelism: 3") => ["/spec/completions"];
    an_indexed_job_is_elastic: both(Case::update("batch/Job", JOB, "/spec/completions: 3, /spec/parallelism: 3"), "@/spec/completionMode: Indexed") => [];
    a_claim_may_shrink_above_its_capacity: Case::update("/PersistentVolumeClaim", CLAIM, "/spec/resources/requests/storage: 3Gi") => [];
    a_claim_may_not_shrink_to_it: Case::update("/PersistentVolumeClaim", CLAIM, "/spec/resources/requests/storage: 2Gi") => ["/spec/resources/requests/storage"];
    an_omitted_address_is_kept: Case::update("/Service", SERVICE, "/spec/clusterIP: null") => [];
    a_service_cannot_become_headless: Case::update("/Service", SERVICE, "/spec/clusterIP: None") => ["/spec/clusterIP"];
    a_mutable_config_map_may_change: Case::update("/ConfigMap", "data: {a: b}", "/data/a: c") => [];
    an_immutable_one_may_not: Case::update("/ConfigMap", "immutable: true, data: {a: b}", "/data/a: c") => ["/data/a"];
    a_provider_is_set_once: Case::update("/Node", "spec: {podCIDR: a}", "/spec/providerID: p, /spec/podCIDR: b") => ["/spec/podCIDR"];
}

cases! { "dropped-write":
    status_through_the_main_endpoint: Case::update("apps/Deployment", DEPLOYMENT, "/status/replicas: 4") => ["/status/replicas"];
    an_omitted_status_is_normal: Case::update("apps/Deployment", DEPLOYMENT, "/status: {}") => [];
    an_item_removed_from_a_sent_list_counts: Case::update("apps/Deployment", DEPLOYMENT, "/status/conditions/0: null") => ["/status/conditions/0"];
    spec_through_status: Case::update("apps/Deployment/status", DEPLOYMENT, "/spec/replicas: 1") => ["/spec/replicas"];
    a_spec_of_defaults_is_not_meant: Case::update("apps/Deployment/status", DEPLOYMENT, "/spec: {replicas: 1, revisionHistoryLimit: 10}") => [];
    a_deployments_status_drops_labels: Case::update("apps/Deployment/status", DEPLOYMENT, "/metadata/labels/a: b") => ["/metadata/labels/a"];
    a_pods_status_keeps_them: pod("status", "/metadata/labels/a: b") => [];
    a_resize_drops_the_image: pod("resize", "/spec/containers/0/image: 'a:2'") => ["/spec/containers/0/image"];
    status_on_create: Case::create("apps/Deployment", "status: {replicas: 2, readyReplicas: 0}") => ["/status/replicas"];
    a_node_is_created_with_its_status: Case::create("/Node", "status: {capacity: {cpu: '1'}}") => [];
    what_the_server_sets_anyway: Case::create("/Pod", "spec: {containers: [{name: a}]}, status: {phase: Pending, qosClass: BestEffort}") => [];
    a_gated_field: on("1.34", pod("", "/spec/hostnameOverride: x")) => ["/spec/hostnameOverride"];
    a_gated_field_that_is_in_use_is_kept: on("1.34", pod("", "/spec/hostnameOverride: x").edit("/oldObject/spec/hostnameOverride: z")) => [];
    the_scanner_writes_nothing: Case::recorded("ordinary/deployment-status").audited("object") => [];
}

#[test]
fn without_a_version_enforce_denies_nothing_that_a_later_release_may_allow() {
    let affinity = "spec: {nodeAffinity: {required: {nodeSelectorTerms: [{matchFields: [{key: a}]}]}}}";
    let writes = [
        Case::create("/Pod", "spec: {containers: [{name: a, lifecycle: {stopSignal: SIGHUP}}]}"),
        Case::update(
            "/Pod/resize",
            "spec: {volumes: [{emptyDir: {sizeLimit: 1Gi}}]}",
            "/spec/volumes/0/emptyDir/sizeLimit: 2Gi",
        ),
        Case::update(
            "/PersistentVolume",
            affinity,
            "/spec/nodeAffinity/required/nodeSelectorTerms/0/matchFields/0/key: b",
        ),
    ];
    for write in writes {
        assert!(write.clone().settings("preset: enforce").run().accepted, "{write:?}");
        assert!(!write.settings("preset: enforce, kubernetesVersion: '1.37'").run().accepted);
    }
}

#[test]
fn a_service_that_changes_its_type_loses_only_what_its_applier_still_asks_for() {
    let stored = "spec: {type: NodePort, externalTrafficPolicy: Local, ports: [{port: 80, nodePort: 30080}]}";
    let claim = |operation: &str| {
        format!(
            "/metadata/managedFields: [{{manager: ci, operation: {operation}, fieldsV1: {{'f:spec': {{'f:externalTrafficPolicy': {{}}}}}}}}]"
        )
    };
    let findings = |before: &str, now: &str| {
        let write = Case::update("/Service", stored, &format!("/spec/type: ClusterIP, {}", claim(now)));
        write.edit(&format!("/options/fieldManager: ci, /oldObject{}", claim(before))).findings()
    };
    assert_eq!(findings("Apply", "Apply"), ["dropped-write /spec/externalTrafficPolicy warn"]);
    assert_eq!([findings("Update", "Apply"), findings("Update", "Update")].concat(), [""; 0]);
}

#[test]
fn a_patch_by_a_manager_that_also_applies_is_not_taken_for_its_apply() {
    let stored = "spec: {type: NodePort, externalTrafficPolicy: Local, externalIPs: [192.0.2.1]}";
    let applied = |second: u8| {
        format!(
            "{{manager: ci, operation: Apply, time: '2026-01-01T00:00:0{second}Z', fieldsV1: {{'f:spec': {{'f:externalTrafficPolicy': {{}}}}}}}}"
        )
    };
    let findings = |stored: &str, change: &str, entries: String| {
        let write = Case::update("/Service", stored, &format!("{change}, /metadata/managedFields: [{entries}]"));
        write
            .edit(&format!("/options/fieldManager: ci, /oldObject/metadata/managedFields: [{}]", applied(0)))
            .findings()
    };
    let patched =
        format!("{}, {{manager: ci, operation: Update, fieldsV1: {{'f:spec': {{'f:type': {{}}}}}}}}", applied(0));
    assert_eq!(findings(stored, "/spec/type: ClusterIP, /spec/externalIPs: []", patched), [""; 0]);
    // A patch that only removes leaves no entry, and an apply renews its own.
    let exposed = stored.replace("NodePort", "ClusterIP");
    assert_eq!(findings(&exposed, "/spec/externalIPs: []", applied(0)), [""; 0]);
    assert_eq!(
        findings(&exposed, "/spec/externalIPs: []", applied(5)),
        ["dropped-write /spec/externalTrafficPolicy warn"]
    );
}

/// The gate that allows other policies is off in 1.34, so the server strips the new one, and with it the stored `Always`.
#[test]
fn a_sidecars_new_restart_policy_is_refused_in_a_pod_and_discarded_in_a_template() {
    let spec = "spec: {initContainers: [{name: a, restartPolicy: Always}]}";
    let place = "/spec/initContainers/0/restartPolicy";
    let pod = Case::update("/Pod", spec, &format!("{place}: Never"));
    assert_eq!(on("1.34", pod).findings(), [format!("immutable-field {place} warn")]);
    let template = Case::update(
        "apps/Deployment",
        &format!("spec: {{template: {{{spec}}}}}"),
        &format!("/spec/template{place}: Never"),
    );
    assert_eq!(on("1.34", template).findings(), [format!("dropped-write /spec/template{place} warn")]);
}
