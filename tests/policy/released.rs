//! The first release's public paths, called as its command called them.
#![allow(deprecated)]

use serde_json::json;
use write_guard_policy::builtin::{self, Kind, Versions, defaults, types};
use write_guard_policy::crd::{self, Definition, Schema};
use write_guard_policy::json::{Arena, Json};
use write_guard_policy::path::{Path, Step};
use write_guard_policy::pattern::Pattern;
use write_guard_policy::rules::{Page, Rule};
use write_guard_policy::settings::{Action, Preset, Settings};
use write_guard_policy::{Finding, Operation, Write, glob, quantity, text, time};

use crate::support::{Case, widget_crd};

#[test]
fn findings_have_the_first_ten_rules() {
    let arena = Arena::default();
    let [old, new] = ["a", "b"].map(|name| arena.copy(&json!({"spec": {"serviceName": name}})));
    let write = Write {
        operation: Operation::Update,
        group: "apps",
        version: "v1",
        kind: "StatefulSet",
        resource: "",
        subresource: "",
        namespace: "shop",
        name: "zk",
        new,
        old,
        request: Json::Null,
    };
    let mut settings = Settings::read(arena.read("{}").unwrap()).unwrap();
    (settings.versions, settings.crds) = (Versions::parse("1.34").unwrap(), &[]);
    let found = write_guard_policy::findings(&arena, &write, &settings, &Case::of(json!({})));
    let [Finding { rule: Rule::ImmutableField, action: Action::Warn, path, .. }] = found.as_slice() else {
        panic!("{found:?}")
    };
    assert_eq!(*path, Path(vec![Step::Key("spec"), Step::Key("serviceName")]));
    let doubt = Finding::not_checked(&write, &settings, Path::of(""), "why".into(), "How.".into());
    assert_eq!(doubt.unwrap().rule, Rule::NotChecked);

    let all: [Rule; 10] = Rule::ALL;
    for rule in all {
        let Page { example, .. } = rule.page();
        assert!(example.starts_with(rule.id()) && rule.describe().contains(&rule.describe_action(Preset::Enforce)));
    }
    assert_eq!(Preset::Enforce.action(Rule::DroppedWrite, false), Action::Deny);
}

#[test]
fn built_in_fields_are_still_known_by_name() {
    assert_eq!(types::merge_keys("ports", |key| key == "containerPort"), ["containerPort", "protocol"]);
    assert_eq!(["finalizers", "containers", "args"].map(types::is_set), [true, false, false]);
    assert_eq!(["selector", "roleRef", "spec"].map(types::is_atomic), [true, true, false]);
    assert_eq!(["labels", "data", "openAPIV3Schema", "spec"].map(types::is_verbatim), [true, true, true, false]);
    assert_eq!(["privileged", "hostNetwork"].map(|name| types::keeps_zero("spec", name)), [true, false]);
    assert!(types::keeps_zero("limits", "cpu") && types::SERVER_METADATA.contains(&"uid"));

    let kind: &Kind = builtin::find("apps", "Deployment").unwrap();
    let mut object = json!({"spec": {"template": {"spec": {"containers": [{"name": "a"}]}}}});
    kind.fill_defaults(&mut object);
    defaults::each_at(&mut object, kind.pod_spec.unwrap(), &mut |pod| defaults::fill(pod, json!({"hostname": "a"})));
    assert_eq!(object["spec"]["strategy"]["rollingUpdate"]["maxSurge"], "25%");
    assert_eq!(object["spec"]["template"]["spec"]["hostname"], "a");
    assert!(kind.default_values().contains(&("spec.replicas".into(), "1")));
    assert!(kind.paths().contains(&"spec.selector".into()) && kind.describe() != Kind::describe_shared(true));
    assert!(
        builtin::is_cluster_scoped("", "Node") && builtin::kinds().all(|kind| builtin::is_builtin_group(kind.group))
    );
}

#[test]
fn schemas_and_values_keep_their_paths() {
    let arena = Arena::default();
    let crd = arena.copy(&widget_crd());
    assert!(crd::check(crd).is_ok());
    let spec: Schema<'_> = Definition::new(crd, "v1").unwrap().schema().member("spec").unwrap();
    let ports = spec.member("ports").unwrap();
    assert_eq!((ports.list_type(), ports.list_keys(), ports.items().is_atomic_map()), ("map", vec!["id"], false));
    let stored = spec.stored(&arena, arena.copy(&json!({"typo": 1})), false);
    assert!(!stored.get("typo").is_set() && stored.get("size") == spec.member("size").unwrap().default_value());

    assert!(glob::matches("a*", "ab") && Pattern::parse("spec").unwrap().covers(&Path::of("spec.a")));
    assert_eq!(quantity::Quantity::parse("1").map(|amount| amount.0), time::parse_duration("1s"));
    assert!(text::is_private("Secret", &Path::of("data")) && !text::embeds_private(text::LAST_APPLIED));
}
