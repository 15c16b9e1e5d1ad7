//! Validation of the `batch` API group.

use write_guard_server::shape::GoStruct;

use crate::built_in::need::Need::{Declared, In, Set};
use crate::built_in::need::{COUNT, FieldTable, SCHEDULE};
use crate::built_in::pod_template;
use crate::built_in::site::Site;

#[rustfmt::skip]
pub(super) const FIELDS: FieldTable = &[
    (GoStruct::BatchV1CronJobSpec, &[
        ("concurrencyPolicy", Declared),
        ("failedJobsHistoryLimit", COUNT),
        ("schedule", Set), ("schedule", In(&SCHEDULE)),
        ("startingDeadlineSeconds", COUNT),
        ("successfulJobsHistoryLimit", COUNT),
    ]),
    (GoStruct::BatchV1JobSpec, &[
        ("activeDeadlineSeconds", COUNT),
        ("backoffLimit", COUNT),
        ("completionMode", Declared),
        ("completions", COUNT),
        ("parallelism", COUNT),
        ("podReplacementPolicy", Declared),
        ("ttlSecondsAfterFinished", COUNT),
    ]),
    (GoStruct::BatchV1PodFailurePolicyOnExitCodesRequirement, &[
        ("operator", Set), ("operator", Declared),
        ("values", Set),
    ]),
    (GoStruct::BatchV1PodFailurePolicyRule, &[("action", Set), ("action", Declared)]),
];

pub(super) fn check_relations(site: &mut Site<'_, '_>) {
    if site.shape.go_struct() == GoStruct::BatchV1JobSpec {
        pod_template::check_restart_policy(site, &["Never", "OnFailure"]);
        site.found.extend(pod_template::unknown_mounts(site));
    }
}
