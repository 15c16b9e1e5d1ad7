//! Each built-in kind, by the cases of test_data/kinds.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::json;
use write_guard_server::versions::Versions;
use write_guard_server::{kinds, shape};

use crate::kind_table::{self, Subject};
use crate::pointer::set;
use crate::support::Case;

fn subjects() -> Vec<Subject> {
    kind_table::subjects(&Path::new(env!("CARGO_MANIFEST_DIR")).join("test_data/kinds"))
}

fn request(subject: &Subject, case: &kind_table::Case) -> Case {
    let [group, version, kind] = subject.identity();
    let mut stored = subject.object.clone();
    if !case.create {
        set(&mut stored, "/metadata/resourceVersion", "7".into());
        subject.status.iter().for_each(|status| stored["status"] = status.clone());
    }
    let resource = shape::resources().find(|resource| (resource.group, resource.kind) == (group, kind)).unwrap();
    let request = Case::of(json!({
        "uid": "1", "name": "a", "operation": if case.create { "CREATE" } else { "UPDATE" }, "subResource": case.via,
        "kind": {"group": group, "version": version, "kind": kind},
        "resource": {"group": group, "version": version, "resource": resource.plural},
        "userInfo": {"username": "admin", "groups": ["system:masters", "system:authenticated"]},
        "object": case.edit(&stored), "oldObject": (!case.create).then_some(stored),
    }));
    match subject.version_of(case) {
        "unset" => request,
        release => request.settings(&format!("kubernetesVersion: '{release}'")),
    }
}

#[test]
fn each_case_gets_its_findings_and_no_others() {
    let mut failures = Vec::new();
    for subject in subjects() {
        for case in &subject.cases {
            let request = request(&subject, case);
            let mismatch = case.mismatch(request.findings(), &request.run().warnings);
            failures.extend(mismatch.map(|mismatch| format!("{} {case:?}\n  {mismatch}", subject.object["kind"])));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

/// The end-to-end tests go by these marks, and a wrong one would make them skip a case or expect the impossible.
#[test]
fn the_marks_for_a_real_server_fit_their_cases() {
    let release = Versions::parse(kind_table::SERVER_VERSION).unwrap();
    for subject in subjects() {
        let [group, version, kind] = subject.identity();
        let is_in_release = shape::versions_of(group, kind)
            .any(|resource| resource.version == version && resource.releases.include(release));
        let runs_on_the_server =
            subject.cases.iter().any(|case| subject.version_of(case) == kind_table::SERVER_VERSION);
        assert!(subject.gated || is_in_release || !runs_on_the_server, "the server has no {kind} in {group}/{version}");
        // A write that is refused discards nothing.
        assert!(subject.cases.iter().all(|case| !case.unmeant || case.refused.is_empty()), "{kind}");
    }
}

#[test]
fn no_kind_lacks_a_case() {
    /// Requests that are answered, and not stored.
    const UNSTORED: [&str; 4] = ["Binding", "ComponentStatus", "Scale", "TokenRequest"];
    let subjects = subjects();
    let cases_of = |group: &'static str, kind: &'static str| {
        let of_kind =
            subjects.iter().filter(move |subject| matches!(subject.identity(), [g, _, k] if (g, k) == (group, kind)));
        of_kind.flat_map(|subject| &subject.cases)
    };
    let stored =
        shape::resources().filter(|resource| !resource.kind.ends_with("Review") && !UNSTORED.contains(&resource.kind));
    let untested = stored.filter(|resource| cases_of(resource.group, resource.kind).next().is_none());
    assert_eq!(untested.map(|resource| resource.kind).collect::<BTreeSet<_>>(), BTreeSet::new());

    let has_finding = |case: &kind_table::Case| !case.refused.is_empty() || !case.dropped.is_empty();
    let never_reported = kinds::kinds().filter(|kind| !cases_of(kind.group, kind.name).any(has_finding));
    assert_eq!(never_reported.map(|kind| kind.name).collect::<Vec<_>>(), [""; 0]);
}
