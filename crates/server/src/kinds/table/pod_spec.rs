//! The fields that the server does not store in a pod spec, in a pod or in a template. `*ontainers` matches all three
//! lists of containers.

use write_guard_value::json::Json;

use super::build::{gated, unstored};
use crate::kinds::kind::{Cause, Unstored};
use crate::write::Write;

pub(in crate::kinds) const UNSTORED: &[Unstored] = &[
    gated("hostUsers", "UserNamespacesSupport", 32).values("true or false", |_, _| true),
    gated("*ontainers[*].securityContext.procMount", "ProcMountType", 32)
        .values("unless it is Default", |_, mount| mount.text() != "Default"),
    gated("securityContext.seLinuxChangePolicy", "SELinuxChangePolicy", 32),
    gated("securityContext.supplementalGroupsPolicy", "SupplementalGroupsPolicy", 32),
    gated("*ontainers[*].resizePolicy", "InPlacePodVerticalScaling", 32),
    gated("resources", "PodLevelResources", 33),
    gated("resourceClaims", "DynamicResourceAllocation", 33),
    gated("*ontainers[*].resources.claims", "DynamicResourceAllocation", 33),
    gated("hostnameOverride", "HostnameOverride", 34),
    gated("*ontainers[*].restartPolicyRules", "ContainerRestartRules", 34),
    // Earlier releases refuse these two instead.
    gated("containers[*].restartPolicy", "ContainerRestartRules", 34).since(34),
    Unstored {
        ungated: Some("Always"),
        ..gated("initContainers[*].restartPolicy", "ContainerRestartRules", 34)
            .since(34)
            .values("unless it is Always", |_, policy| policy.text() != "Always")
    },
    gated("*ontainers[*].env[*].valueFrom.fileKeyRef", "EnvFiles", 34),
    Unstored { takes_item: true, ..gated("volumes[*].image", "ImageVolume", 34) },
    gated("*ontainers[*].lifecycle.stopSignal", "ContainerStopSignals", 37),
    gated("volumes[*].projected.sources[*].clusterTrustBundle", "ClusterTrustBundleProjection", 36),
    gated("volumes[*].projected.sources[*].podCertificate", "PodCertificateRequest", 36),
    gated("workloadRef", "GenericWorkload", 35),
    gated("schedulingGroup", "GenericWorkload", 37),
    gated("evictionResponders", "EvictionRequestAPI", 37),
    gated("*ontainers[*].volumeMounts[*].bindMountOptions", "VolumeBindMountOptions", 37),
    gated("*ontainers[*].*Probe.grpc.mode", "GRPCContainerProbeTLS", 37),
    gated("*ontainers[*].*Probe.httpGet.protocol", "H2CContainerProbe", 37),
    gated("*ontainers[*].lifecycle.p*.httpGet.protocol", "H2CContainerProbe", 37),
    gated("volumes[*].emptyDir.mode", "EmptyDirVolumeMode", 37),
    gated("volumes[*].*.defaultUser", "AtomicWriteVolumeUserFields", 37),
    gated("volumes[*].*.items[*].user", "AtomicWriteVolumeUserFields", 37),
    gated("volumes[*].projected.sources[*].*.user", "AtomicWriteVolumeUserFields", 37),
    gated("volumes[*].projected.sources[*].*.items[*].user", "AtomicWriteVolumeUserFields", 37),
    unstored("serviceAccount", Cause::OnArrival("serviceAccountName takes its place"))
        .values("if serviceAccountName differs", is_overruled),
];

fn is_overruled<'a>(write: &Write<'a>, alias: Json<'a>) -> bool {
    let specs = ["spec", "template.spec", "spec.template.spec", "spec.jobTemplate.spec.template.spec"];
    let mut names = specs.iter().map(|at| write.new.at(at).get("serviceAccountName"));
    !alias.is_zero() && names.any(|name| !name.is_zero() && name != alias)
}
