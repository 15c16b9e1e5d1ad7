//! Finds what the server accepts in a workload's templates, and refuses in the pods and claims that are made from them.

use write_guard_policy::finding::Certainty;
use write_guard_policy::report::Report;
use write_guard_policy::review::Review;
use write_guard_policy::rules::refused_pods::RULE;
use write_guard_server::shape;
use write_guard_server::unions::STATEFUL_SET_TEMPLATES;
use write_guard_server::validation::{Cause, Violation};
use write_guard_server::versions::Versions;
use write_guard_validate::pod_security::Template;
use write_guard_value::json::{Arena, Json};
use write_guard_value::path::{Path, Step};

use super::claim::submit;
use super::doubt::idleness;
use crate::rules::wording::what_and_why;

const CLAIMS: &str = "spec.volumeClaimTemplates";
/// The releases that store a StatefulSet without validating its templates.
const TRUSTING: Versions = Versions::ALL.without(STATEFUL_SET_TEMPLATES);

/// Finds what no release checks in a template. For a bare Pod, `invalid-value` reports these.
pub(super) fn refused_only_in_pods<'a>(
    arena: &'a Arena,
    template: &Template<'a>,
    workload: Json<'a>,
) -> Vec<Violation<'a>> {
    if template.path.0.is_empty() {
        return Vec::new();
    }
    let mut found = Vec::new();
    let spec = template.pod.get("spec");
    let is_padded = |container: Json<'_>| container.get("image").text().trim() != container.get("image").text();
    if ["initContainers", "containers"].iter().flat_map(|list| spec.get(list).items()).any(|item| is_padded(*item)) {
        for image in template.containers().iter().filter(|item| is_padded(item.value)).map(|item| item.at("image")) {
            let violation =
                Violation::must_be(&image.path, image.value, "free of spaces and line breaks at either end");
            found.push(violation.near(Json::Text(image.value.text().trim())));
        }
    }
    if !spec.get("nodeName").text().is_empty() && !spec.get("schedulingGates").items().is_empty() {
        let node = template.at("spec.nodeName");
        let violation = Violation::must_be(&node.path, node.value, "unset while there are schedulingGates");
        found.push(violation.advising("Choose the node with a nodeSelector, or remove the gates."));
    }
    for (index, claim) in workload.at(CLAIMS).items().iter().enumerate() {
        let copied = ["labels", "annotations"].map(|key| (key, claim.get("metadata").get(key)));
        if copied.iter().any(|(_, pairs)| pairs.is_set()) {
            let metadata = arena.map(copied.into_iter().chain([("name", Json::Text("a"))]));
            let faults = faults_as("ConfigMap", arena.map([("metadata", metadata)]), &claim_path(index));
            // The server cannot even decode a value of the wrong type.
            found.extend(faults.into_iter().filter(|fault| !fault.cause.is_of_type()));
        }
    }
    found
}

/// Returns the faults for which a StatefulSet gets no pod in a release that stores it, and takes them out of the
/// `violations` of the write.
pub fn take_podless<'a>(
    review: &Review<'_, 'a>,
    report: &Report<'_, 'a>,
    violations: &mut Vec<Violation<'a>>,
) -> Vec<Violation<'a>> {
    let (write, releases) = (review.write, review.settings.versions);
    let is_stored = releases.meet(TRUSTING)
        && !violations.iter().any(|found| found.cause.is_certain() && found.releases.include(releases));
    if (write.group, write.kind) != ("apps", "StatefulSet")
        || violations.is_empty()
        || !is_stored
        || !report.is_on(&RULE)
    {
        return Vec::new();
    }
    let faults = refused_in_stateful_set(review.arena, write.new, releases);
    violations.retain(|violation| !faults.iter().any(|fault| fault.path == violation.path));
    faults
}

/// Finds what every one of these releases refuses in the pods and claims of a StatefulSet.
fn refused_in_stateful_set<'a>(arena: &'a Arena, set: Json<'a>, releases: Versions) -> Vec<Violation<'a>> {
    let Some(template) = Template::of("apps", "StatefulSet", set) else { return Vec::new() };
    let (claims, volumes) = (set.at(CLAIMS).items(), template.pod.at("spec.volumes").items());
    // A volume that a claim replaces keeps its position here, so that the paths of the others stay true.
    let as_claim = |name| arena.map([("name", name), ("emptyDir", Json::Map(&[]))]);
    let own = volumes.iter().map(|&volume| if template.replaces(volume) { as_claim(Json::Null) } else { volume });
    let all = own.chain(claims.iter().map(|claim| as_claim(claim.at("metadata.name"))));
    let spec = arena.with(template.pod.get("spec"), "volumes", arena.list(all));
    let spec = arena.with(arena.with(spec, "hostname", Json::Null), "subdomain", set.at("spec.serviceName"));
    let named = arena.map([("name", Json::Text("a"))]);

    let mut found = Vec::new();
    for mut fault in faults_as("Pod", arena.map([("metadata", named), ("spec", spec)]), &template.path) {
        fault.path = match fault.path.0.get(template.path.0.len()..) {
            Some([_, Step::Key("subdomain")]) => Path::of("spec.serviceName"),
            Some(&[_, Step::Key("volumes"), Step::Index(index), ..]) => match volumes.get(index) {
                Some(volume) if template.replaces(*volume) => continue,
                Some(_) => fault.path,
                // Of two claims with one name, the controller uses the last.
                None if fault.cause == Cause::Repeat => continue,
                None => claim_path(index - volumes.len()).join(&Path::of("metadata.name").0),
            },
            _ => fault.path,
        };
        found.push(fault);
    }
    for (index, claim) in claims.iter().enumerate() {
        let claim = arena.map([("metadata", named), ("spec", claim.get("spec"))]);
        found.extend(faults_as("PersistentVolumeClaim", claim, &claim_path(index)));
    }
    found.retain(|fault| fault.cause.is_certain() && fault.releases.include(releases));
    found.into_iter().map(|fault| fault.only_in(TRUSTING)).collect()
}

fn claim_path<'a>(index: usize) -> Path<'a> {
    Path::of(CLAIMS).join(&[Step::Index(index)])
}

/// Validates an object of a core kind, and gives the faults their paths in the template at `place`.
fn faults_as<'a>(kind: &str, object: Json<'a>, place: &Path<'a>) -> Vec<Violation<'a>> {
    let faults = shape::versions_of("", kind)
        .flat_map(|resource| write_guard_validate::of_built_in(resource, object, Json::Null));
    let placed = |fault: Violation<'a>| Violation {
        path: place.join(&fault.path.0),
        also_reads: fault.also_reads.iter().map(|read| place.join(&read.0)).collect(),
        ..fault
    };
    faults.map(placed).collect()
}

/// Reports a fault in a template. Its `releases` are those that store the workload all the same.
pub fn report<'a>(
    report: &mut Report<'_, 'a>,
    fault: &Violation<'a>,
    workload: Json<'a>,
    doubt: Option<&str>,
    releases: Versions,
) {
    let kind = report.kind;
    let doubt = doubt.or(idleness(workload));
    submit(report, fault, workload, Certainty::Certain, doubt, || {
        let lead =
            if fault.releases.include(releases) { "it will" } else { "it will be refused, or in older releases" };
        let problem = format!("{lead} get no pod, because of {}", what_and_why(kind, fault));
        (problem, write_guard_validate::remedy(kind, fault))
    });
}
