//! Fields that one API version of a built-in kind spells differently from another.

use crate::server::write::Write;

/// One stored value, as two sets of versions show it.
struct Spelling {
    kind: &'static str,
    group: &'static str,
    /// The version that has `old`. Every other has `new`.
    version: &'static str,
    old: &'static str,
    new: &'static str,
}

const fn autoscaler(old: &'static str, new: &'static str) -> Spelling {
    Spelling { kind: "HorizontalPodAutoscaler", group: "autoscaling", version: "v1", old, new }
}

const SPELLINGS: &[Spelling] = &[
    autoscaler("spec.targetCPUUtilizationPercentage", "spec.metrics"),
    autoscaler(r#"metadata.annotations["autoscaling.alpha.kubernetes.io/metrics"]"#, "spec.metrics"),
    autoscaler(r#"metadata.annotations["autoscaling.alpha.kubernetes.io/behavior"]"#, "spec.behavior"),
    autoscaler("status.currentCPUUtilizationPercentage", "status.currentMetrics"),
    autoscaler(r#"metadata.annotations["autoscaling.alpha.kubernetes.io/current-metrics"]"#, "status.currentMetrics"),
    autoscaler(r#"metadata.annotations["autoscaling.alpha.kubernetes.io/conditions"]"#, "status.conditions"),
    Spelling {
        kind: "ResourceSlice",
        group: "resource.k8s.io",
        version: "v1beta1",
        old: "spec.devices[*].basic",
        new: "spec.devices[*]",
    },
];

/// A path in the write's version, and the same value's path in another.
pub struct Respelt {
    /// As the write has it.
    pub here: &'static str,
    /// As another version has it.
    pub elsewhere: &'static str,
    /// Of the two, the one that says which part of the object holds the value.
    pub stored: &'static str,
}

/// The values that another version of the write's kind has at another path.
pub fn of<'w>(write: &'w Write<'_>) -> impl Iterator<Item = Respelt> + 'w {
    let of_kind = SPELLINGS.iter().filter(|spelling| (spelling.kind, spelling.group) == (write.kind, write.group));
    of_kind.map(|&Spelling { version, old, new, .. }| {
        let (here, elsewhere) = if version == write.version { (old, new) } else { (new, old) };
        Respelt { here, elsewhere, stored: new }
    })
}
