//! Validation of the `batch` API group.

use write_guard_server::formats::is_dns_label;
use write_guard_server::shape::GoStruct as Go;
use write_guard_value::json::Json;

use crate::built_in::need::Need::{All, Among, AtMost, Declared, Distinct, Filled, In, Longest, Set, Within};
use crate::built_in::need::{CHOSEN, COUNT, FieldTable, SET_QUALIFIED};
use crate::built_in::site::{Site, names_in};
use crate::built_in::syntax::names::DOMAIN_AND_PATH;
use crate::built_in::syntax::{schedule, time_zone};
use crate::built_in::{pod_template, selector};

/// The labels that the server gives a Job's pods, unless it has a manual selector.
const NAME_LABELS: [&str; 2] = ["batch.kubernetes.io/job-name", "job-name"];
const UID_LABELS: [&str; 2] = ["batch.kubernetes.io/controller-uid", "controller-uid"];
const WHEN_INDEXED: &str = "unless completionMode is Indexed";

#[rustfmt::skip]
pub(super) const FIELDS: FieldTable = &[
    (Go::BatchV1CronJobSpec, &[
        ("concurrencyPolicy", Declared),
        ("failedJobsHistoryLimit", COUNT),
        ("schedule", Set),
        ("startingDeadlineSeconds", COUNT),
        ("successfulJobsHistoryLimit", COUNT),
    ]),
    (Go::BatchV1JobSpec, &[
        ("activeDeadlineSeconds", COUNT),
        ("backoffLimit", COUNT),
        ("backoffLimitPerIndex", COUNT),
        ("completionMode", Declared),
        ("completions", COUNT),
        ("managedBy", All(&[In(&DOMAIN_AND_PATH), Longest(63)])),
        ("maxFailedIndexes", Within(0, 100_000)),
        ("parallelism", COUNT),
        ("podReplacementPolicy", Declared),
        ("ttlSecondsAfterFinished", COUNT),
    ]),
    (Go::BatchV1PodFailurePolicy, &[("rules", AtMost(20))]),
    (Go::BatchV1PodFailurePolicyOnExitCodesRequirement, &[("operator", CHOSEN), ("values", All(&[Set, AtMost(255), Distinct]))]),
    (Go::BatchV1PodFailurePolicyOnPodConditionsPattern, &[("status", Among(&["False", "True", "Unknown"])), ("type", SET_QUALIFIED)]),
    (Go::BatchV1PodFailurePolicyRule, &[("action", CHOSEN), ("onPodConditions", AtMost(20))]),
    (Go::BatchV1SuccessPolicy, &[("rules", All(&[Set, AtMost(20)]))]),
    (Go::BatchV1SuccessPolicyRule, &[("succeededCount", COUNT), ("succeededIndexes", Longest(64 << 10))]),
];

pub(super) fn check_relations(site: &mut Site<'_, '_>) {
    match site.shape.go_struct() {
        Go::BatchV1CronJobSpec => cron_job(site),
        Go::BatchV1Job => job(site),
        Go::BatchV1JobSpec => {
            restart_policy(site);
            indexes(site);
            failure_policy(site);
        }
        Go::BatchV1PodFailurePolicyOnExitCodesRequirement => exit_codes(site),
        Go::BatchV1PodFailurePolicyRule => _ = site.require_one_of(&["onExitCodes", "onPodConditions"]),
        Go::BatchV1SuccessPolicyRule => _ = site.require_one_of(&["succeededCount", "succeededIndexes"]),
        _ => {}
    }
}

fn cron_job(site: &mut Site<'_, '_>) {
    let text = site.text("schedule");
    if text.contains("TZ") {
        // A CronJob that has had a time zone there may keep one.
        if site.has("timeZone") || !site.root.stored.at("spec.schedule").text().contains("TZ") {
            site.refuse("schedule", "it must not name a time zone").advising("Move the zone to spec.timeZone.");
        }
    } else if let Some(flaw) = schedule::flaw_of(text).filter(|_| !text.is_empty()) {
        let fault = site.refuse("schedule", flaw.demand).advising("Write it like \"30 2 * * 1-5\".");
        flaw.nearest.map(|nearest| fault.near(Json::Text(&nearest)));
    }
    if let Some(zone) = site.get("timeZone").as_text().filter(|zone| !time_zone::is_known(zone)) {
        let fault = site.must_be("timeZone", "a name from the tz database, such as Europe/Berlin or Etc/UTC", &[]);
        let fault = fault.advising("Use the name of the nearest large city that the database has, or remove it.");
        time_zone::nearest_to(zone).map(|nearest| fault.near(Json::Text(nearest)));
    }
    site.forbid("jobTemplate.spec.selector", "in a CronJob, as each Job gets its own", &[]);
    if site.is_true("jobTemplate.spec.manualSelector") {
        site.forbid("jobTemplate.spec.manualSelector", "in a CronJob", &[]);
    }
}

fn job(site: &mut Site<'_, '_>) {
    let name = site.text("metadata.name");
    let last_index = site.int("spec.completions").unwrap_or(1).saturating_sub(1);
    if site.text("spec.completionMode") == "Indexed"
        && !name.is_empty()
        && last_index >= 0
        && !is_dns_label(&format!("{name}-{last_index}"))
    {
        let room = 62_usize.saturating_sub(last_index.to_string().len());
        site.must_be(
            "metadata.name",
            format_args!("at most {room} characters without a dot, as it starts the pods' host names"),
            &[],
        );
    }
    site.within("spec", &mut |spec| {
        if spec.is_true("manualSelector") {
            spec.require("selector", "where manualSelector is true", &[]);
            pod_template::check_labels(spec, spec.get("selector.matchLabels"), spec.get("selector.matchExpressions"));
        } else if spec.is_create() {
            generated_selector(spec, name);
        }
    });
}

/// The server fills in a selector and labels that depend on the new Job's uid, and nothing may contradict them.
fn generated_selector(spec: &mut Site<'_, '_>, name: &str) {
    spec.each_member("template.metadata.labels", |key, label| {
        if UID_LABELS.contains(&key) {
            label
                .refuse("", "the server sets it to the new Job's uid")
                .reading(&["^^^^manualSelector"])
                .advising("Remove it.");
        } else if NAME_LABELS.contains(&key) && label.text("") != name {
            label.must_be("", "the Job's name", &["^^^^manualSelector", "^^^^^metadata.name"]).advising("Remove it.");
        }
    });
    let generated = [NAME_LABELS, UID_LABELS].into_iter().zip([name, "uid"]);
    let mut labels: Vec<_> = generated.flat_map(|(keys, value)| keys.map(|key| (key, Json::Text(value)))).collect();
    labels.sort_by_key(|(key, _)| *key);
    let labels = Json::Map(&labels);
    let pairs = spec.get("selector.matchLabels").members().iter();
    let fits = pairs.into_iter().all(|(key, value)| labels.member(key).map(Json::text) == Some(value.text()))
        && spec
            .get("selector.matchExpressions")
            .items()
            .iter()
            .all(|requirement| selector::is_met(*requirement, labels));
    if !fits {
        spec.refuse("selector", "the server makes it, unless manualSelector is true")
            .reading(&["manualSelector"])
            .advising("Remove it.");
    }
}

fn restart_policy(site: &mut Site<'_, '_>) {
    const KEY: &str = "template.spec.restartPolicy";
    if site.has("podFailurePolicy") && site.text(KEY) != "Never" {
        site.must_be(KEY, "Never where there is a podFailurePolicy", &[]).near(Json::Text("Never"));
    } else if site.get("template.spec").is_set() && !matches!(site.text(KEY), "Never" | "OnFailure") {
        site.must_be_among(KEY, &["Never", "OnFailure"], &[]);
    }
}

fn indexes(site: &mut Site<'_, '_>) {
    if site.text("completionMode") != "Indexed" {
        for key in ["backoffLimitPerIndex", "maxFailedIndexes", "successPolicy"] {
            site.forbid(key, WHEN_INDEXED, &["completionMode"])
                .advising("Set completionMode to Indexed, or remove it.");
        }
        return;
    }
    // A Job with neither number gets one completion, and a CronJob's template does not.
    let has_default = site.root.go_struct == Go::BatchV1Job && !site.has("parallelism") && !site.has("completions");
    if !has_default {
        site.require("completions", "where completionMode is Indexed", &["completionMode"]);
    }
    let completions = if has_default { Some(1) } else { site.int("completions") };
    let is_large = completions > Some(100_000) && site.has("backoffLimitPerIndex");
    site.need("parallelism", Within(0, if is_large { 10_000 } else { 100_000 }));
    if is_large {
        site.need("maxFailedIndexes", All(&[Set, Within(0, 10_000)]));
    }
    if site.has("maxFailedIndexes") {
        site.require("backoffLimitPerIndex", "with maxFailedIndexes", &[]);
    }
    let Some(completions) = completions else { return };
    at_most(site, "maxFailedIndexes", completions, "completions");
    site.each("successPolicy.rules", |rule| {
        at_most(rule, "succeededCount", completions, "completions");
        match rule.get("succeededIndexes").as_text().map(|list| count_indexes(list, completions)) {
            Some(Some(count)) => at_most(rule, "succeededCount", count, "the number of succeededIndexes"),
            Some(None) => {
                let demand =
                    format_args!("rising numbers and ranges below completions, {completions}, as in \"0,2-4\"");
                rule.must_be("succeededIndexes", demand, &["^^^completions"]);
            }
            None => {}
        }
    });
}

fn at_most(site: &mut Site<'_, '_>, key: &'static str, most: i64, what: &str) {
    if site.int(key) > Some(most) {
        site.must_be(key, format_args!("at most {what}, {most}"), &[]).near(Json::Int(most));
    }
}

/// Counts the indexes in a list such as `0,2-4`, if it is valid.
fn count_indexes(list: &str, completions: i64) -> Option<i64> {
    let (mut count, mut previous) = (0, -1);
    for range in list.split(',').filter(|_| !list.is_empty()) {
        let (first, last): (i64, i64) = match range.split_once('-') {
            Some((first, last)) => {
                Some((first.parse().ok()?, last.parse().ok()?)).filter(|(first, last)| first < last)?
            }
            None => range.parse().map(|index| (index, index)).ok()?,
        };
        if first <= previous || last >= completions {
            return None;
        }
        (count, previous) = (count + last - first + 1, last);
    }
    Some(count)
}

fn failure_policy(site: &mut Site<'_, '_>) {
    if !site.has("podFailurePolicy") {
        return;
    }
    if site.text("podReplacementPolicy") == "TerminatingOrFailed" {
        site.must_be("podReplacementPolicy", "Failed where there is a podFailurePolicy", &[])
            .near(Json::Text("Failed"));
    }
    let counts_by_index = site.has("backoffLimitPerIndex");
    let lists = ["template.spec.containers", "template.spec.initContainers"];
    let containers = lists.into_iter().flat_map(|list| names_in(site.get(list))).collect();
    site.each("podFailurePolicy.rules", |rule| {
        if rule.text("action") == "FailIndex" && !counts_by_index {
            rule.refuse("action", "FailIndex needs backoffLimitPerIndex")
                .advising("Set backoffLimitPerIndex, or use FailJob.");
        }
        rule.within("onExitCodes", &mut |codes| {
            codes.need("containerName", Filled);
            let lists = ["^^^^template.spec.containers.name", "^^^^template.spec.initContainers.name"];
            codes.require_listed("containerName", "a container", &containers, &lists);
        });
    });
}

fn exit_codes(site: &mut Site<'_, '_>) {
    let codes: Vec<_> = site.get("values").items().iter().filter_map(|code| code.int()).collect();
    if !codes.is_sorted() {
        site.must_be("values", "in rising order", &[]).advising("Sort them.");
    } else if site.text("operator") == "In" && codes.contains(&0) {
        site.refuse("values", "it must not have 0 with the operator In").advising("Remove the 0.");
    }
}
