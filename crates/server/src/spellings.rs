//! Fields that one API version of a built-in kind spells differently from another.

/// One stored value that has different paths in different versions.
struct Spelling {
    kind: &'static str,
    group: &'static str,
    /// The version that uses the path `old`. Every other version uses `new`.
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
    /// The path in the write's version.
    pub here: &'static str,
    /// The path in another version.
    pub elsewhere: &'static str,
    /// Whichever of the two paths shows the part of the object, such as `spec` or `status`, that stores the value.
    pub stored: &'static str,
}

/// The values that another version of a kind has at another path than this version.
pub fn of<'k>(group: &'k str, written: &'k str, kind: &'k str) -> impl Iterator<Item = Respelt> + 'k {
    let of_kind = SPELLINGS.iter().filter(move |spelling| (spelling.kind, spelling.group) == (kind, group));
    of_kind.map(move |&Spelling { version, old, new, .. }| {
        let (here, elsewhere) = if version == written { (old, new) } else { (new, old) };
        Respelt { here, elsewhere, stored: new }
    })
}
