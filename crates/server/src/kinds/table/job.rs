//! Jobs and CronJobs.

use write_guard_value::json::Json;

use super::build::{STATUS_STORES_METADATA, field, fixed, free, gated, kind};
use crate::kinds::kind::{Field, Kind, Site, When};
use crate::kinds::transitions::{NEVER_DECREASES, NEVER_REPLACED, SET_ONCE, is_true, rule};
use crate::write::Write;

pub(super) const KINDS: &[Kind] = &[
    Kind {
        endpoints: STATUS_STORES_METADATA,
        fields: FIELDS,
        unstored: &[gated("spec.scheduling", "WorkloadWithJob", 37)],
        remedy: "Keep the stored value, or run a new Job: rename it, or delete this one first.",
        unstored_in_pod: super::pod_spec::UNSTORED,
        pod_spec: Some("spec.template.spec"),
        ..kind("batch", "Job")
    },
    Kind {
        endpoints: STATUS_STORES_METADATA,
        unstored_in_pod: super::pod_spec::UNSTORED,
        unstored: &[gated("spec.jobTemplate.spec.scheduling", "WorkloadWithJob", 37)],
        pod_spec: Some("spec.jobTemplate.spec.template.spec"),
        ..kind("batch", "CronJob")
    },
];

const NOT_STARTED: When = When {
    text: "while the Job is suspended and has never started",
    holds: |write| write.old.at("spec.suspend").is_true() && !write.old.at("status.startTime").is_set(),
};
const STOPPED: When = When {
    text: "while the Job is suspended and has no active pods",
    holds: |write| {
        let is_stopped = is_true(write.old, "Suspended") && write.old.at("status.active").is_zero();
        (NOT_STARTED.holds)(write) || write.old.at("spec.suspend").is_true() && is_stopped
    },
};
const KEEP_STATUS: &str = "Start from the stored status: a Job's progress cannot be taken back.";

const FIELDS: &[Field] = &[
    fixed("spec.selector"),
    fixed("spec.completionMode"),
    fixed("spec.podFailurePolicy"),
    fixed("spec.successPolicy"),
    fixed("spec.backoffLimitPerIndex"),
    fixed("spec.managedBy"),
    fixed("spec.scheduling").since(37),
    free("spec.scheduling.schedulingPolicy.gang.minCount").since(37),
    fixed("spec.completions")
        .when("unless the Job is Indexed and parallelism gets the same value", |write| !is_elastic(write)),
    fixed("spec.template"),
    fixed("spec.template.spec.affinity.podAffinity"),
    fixed("spec.template.spec.affinity.podAntiAffinity"),
    free("spec.template.metadata.labels").only(NOT_STARTED),
    free("spec.template.metadata.annotations").only(NOT_STARTED),
    free("spec.template.spec.nodeSelector").only(NOT_STARTED),
    free("spec.template.spec.tolerations").only(NOT_STARTED),
    free("spec.template.spec.schedulingGates").only(NOT_STARTED),
    free("spec.template.spec.affinity").only(NOT_STARTED),
    free("spec.template.metadata").only(STOPPED).since(36),
    free("spec.template.spec.nodeSelector").only(STOPPED).since(36),
    free("spec.template.spec.tolerations").only(STOPPED).since(36),
    free("spec.template.spec.schedulingGates").only(STOPPED).since(36),
    free("spec.template.spec.affinity").only(STOPPED).since(36),
    free("spec.template.spec.*ontainers[*].resources").only(STOPPED).since(36),
    field("status.failed", NEVER_DECREASES).remedy(KEEP_STATUS),
    field("status.succeeded", NEVER_DECREASES)
        .when("unless the Job is Indexed and completions equals parallelism", |write| {
            !is_elastic(&Write { new: write.old, ..*write })
        })
        .remedy(KEEP_STATUS),
    field("status.completionTime", NEVER_REPLACED).remedy(KEEP_STATUS),
    field("status.startTime", SET_ONCE)
        .when("unless the Job is suspended or being resumed", |write| {
            !write.old.at("spec.suspend").is_true()
                && (!is_true(write.old, "Suspended") || is_true(write.new, "Suspended"))
        })
        .remedy(KEEP_STATUS),
    field("status.conditions", rule("cannot withdraw or contradict an outcome", outcomes)).remedy(KEEP_STATUS),
];

fn is_elastic(write: &Write<'_>) -> bool {
    let spec = write.new.get("spec");
    spec.get("completionMode").text() == "Indexed" && spec.get("completions") == spec.get("parallelism")
}

fn outcomes(site: &mut Site<'_, '_>) {
    const SUCCESS: [&str; 2] = ["Complete", "SuccessCriteriaMet"];
    const FAILURE: [&str; 2] = ["Failed", "FailureTarget"];
    let states = |condition: Json<'_>, types: [&str; 2]| {
        types.contains(&condition.get("type").text()) && condition.get("status").text() == "True"
    };
    let stored = |types: [&str; 2]| types.iter().any(|outcome| is_true(site.write.old, outcome));
    let succeeded = stored(SUCCESS);
    let failed = stored(FAILURE);
    site.refuse_items(&["type"], |old, new| {
        let is_withdrawn = [SUCCESS, FAILURE].into_iter().any(|types| states(old, types) && !states(new, types));
        is_withdrawn || succeeded && !failed && states(new, FAILURE) || failed && !succeeded && states(new, SUCCESS)
    });
}
