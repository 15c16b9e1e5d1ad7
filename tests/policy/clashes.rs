//! `clashing-fields` and `kept-value`, as far as a request shows them.

use crate::support::{Case, SPEC_SCHEMA, cases, set, widget_crd, yaml};

const CONTAINER: &str = "/spec/template/spec/containers/0";

fn deployment(edits: &str) -> Case {
    let stored = r#"
        metadata: {managedFields: [{manager: kubectl-set, operation: Update, fieldsV1: {"f:spec": {"f:template": {"f:spec":
            {"f:containers": {'k:{"name":"a"}': {"f:env": {'k:{"name":"A"}': {".": {}, "f:value": {}}}}}}}}}}]},
        spec: {strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 1}}, template: {spec: {volumes: [{name: v, emptyDir: {}}],
            containers: [{name: a, env: [{name: A, value: hunter2}], livenessProbe: {tcpSocket: {port: 80}}}]}}}"#;
    Case::update("apps/Deployment", stored, &edits.replace('@', CONTAINER))
}

fn service(spec: &str, edits: &str) -> Case {
    Case::update("/Service", &format!("spec: {{ports: [{{name: web, port: 80, protocol: TCP}}], {spec}}}"), edits)
}

const HEADLESS: &str = "type: ClusterIP, clusterIP: None, clusterIPs: [None]";
const BALANCER: &str = "type: LoadBalancer, clusterIP: 10.0.0.1, allocateLoadBalancerNodePorts: true, externalTrafficPolicy: Local, \
    healthCheckNodePort: 30000";

cases! { "clashing-fields":
    a_default_beside_a_new_type: deployment("/spec/strategy/type: Recreate") => ["/spec/strategy/rollingUpdate"];
    a_type_changed_with_its_member: deployment("/spec/strategy: {type: Recreate}") => [];
    a_second_handler: deployment("'@/livenessProbe/exec': {command: [ok]}") => ["/spec/template/spec/containers/0/livenessProbe/tcpSocket"];
    a_second_volume_source: deployment("/spec/template/spec/volumes/0/secret: {secretName: s}") => ["/spec/template/spec/volumes/0/emptyDir"];
    one_name_in_two_lists: deployment("/spec/template/spec/initContainers: [{name: a}]") => ["/spec/template/spec/containers/0"];
    an_ordinary_change: deployment("'@/image': b") => [];
    a_port_name_twice: service("type: ClusterIP", "/spec/ports: [{name: web, port: 81}, {name: web, port: 80, protocol: TCP}]") => ["/spec/ports/1"];
    a_headless_service_exposed: service(HEADLESS, "/spec/type: NodePort, /spec/clusterIP: null") => ["/spec/clusterIP"];
    what_the_server_clears_itself: service(BALANCER, "/spec/type: ExternalName") => [];
    a_key_as_text_and_as_bytes: Case::update("/ConfigMap", "data: {a: b}", "/binaryData: {a: Yg==}") => ["/data/a"];
}

cases! { "kept-value":
    a_headless_service_stays_so: service(HEADLESS, "/spec/clusterIP: null") => ["/spec/clusterIP"];
    a_headless_service_that_says_so: service(HEADLESS, "/spec/selector: {a: b}") => [];
    an_allocated_address_is_meant_to_stay: service(BALANCER, "/spec/clusterIP: null") => [];
}

#[test]
fn a_clash_names_who_left_the_other_member_and_never_denies() {
    let response =
        deployment("'@/env/0/valueFrom': {secretKeyRef: {name: s, key: a}}").settings("preset: enforce").run();
    assert!(response.accepted);
    assert_eq!(
        response.warnings,
        [
            "clashing-fields: Deployment a: the server will refuse spec.template.spec.containers[0].env[0].value beside valueFrom: \
          it is left over from \"kubectl-set\". Remove it in the same write, with a patch that sets it to null."
        ]
    );
}

fn widget(constraint: &str, edits: &str) -> Case {
    let mut crd = widget_crd();
    let members = "properties: {disk: {type: string}, bucket: {type: string}, size: {type: integer}}";
    set(&mut crd, SPEC_SCHEMA, yaml(&format!("{{type: object, {members}, {constraint}}}")));
    Case::update("example.com/Widget", "spec: {disk: a}", edits).crd(crd)
}

const ONE_OF: &str = "oneOf: [{required: [disk]}, {required: [bucket]}]";
const RULE: &str = "x-kubernetes-validations: [{rule: '!(has(self.disk) && has(self.bucket))'}]";

cases! { "clashing-fields":
    a_second_alternative: widget(ONE_OF, "/spec/bucket: b") => ["/spec/disk"];
    another_alternative: widget(ONE_OF, "/spec: {bucket: b}") => [];
    a_member_that_a_rule_excludes: widget(RULE, "/spec/bucket: b") => ["/spec/disk"];
    a_member_that_no_rule_reads: widget(RULE, "/spec/size: 1") => [];
}
