//! Priorities, groups of pods, and evictions.

use super::build::{field, fixed, free, gated, kind, with_status};
use crate::kinds::kind::Kind;
use crate::kinds::transitions::SET_ONCE;

pub(super) const KINDS: &[Kind] = &[
    Kind { fields: &[fixed("value"), fixed("preemptionPolicy")], ..kind("scheduling.k8s.io", "PriorityClass") },
    Kind {
        fields: &[
            field("spec.controllerRef", SET_ONCE),
            fixed("spec.podGroup*s"),
            free("spec.podGroupTemplates[*].schedulingPolicy.gang.minCount").since(37),
        ],
        unstored: &[
            gated("spec.compositePodGroupTemplates", "CompositePodGroup", 37),
            gated("spec.podGroupTemplates[*].schedulingConstraints", "TopologyAwareWorkloadScheduling", 37),
            gated("spec.podGroupTemplates[*].resourceClaims", "DRAWorkloadResourceClaims", 37),
            gated("spec.podGroupTemplates[*].preemptionPolicy", "PodGroupPreemptionPolicy", 37),
        ],
        ..kind("scheduling.k8s.io", "Workload")
    },
    Kind {
        fields: &[
            fixed("spec.podGroupTemplateRef"),
            fixed("spec.schedulingPolicy"),
            free("spec.schedulingPolicy.gang.minCount").since(37),
            fixed("spec.workloadRef").since(37),
            fixed("spec.disruptionMode").since(37),
            fixed("spec.priorityClassName").since(37),
        ],
        unstored: &[
            gated("spec.parentCompositePodGroupName", "CompositePodGroup", 37),
            gated("spec.schedulingConstraints", "TopologyAwareWorkloadScheduling", 37),
            gated("spec.resourceClaims", "DRAWorkloadResourceClaims", 37),
        ],
        ..with_status("scheduling.k8s.io", "PodGroup")
    },
    Kind {
        fields: &[
            fixed("spec.parentCompositePodGroupName"),
            fixed("spec.workloadRef"),
            fixed("spec.schedulingPolicy"),
            fixed("spec.disruptionMode"),
            fixed("spec.priorityClassName"),
        ],
        ..with_status("scheduling.k8s.io", "CompositePodGroup")
    },
    Kind {
        fields: &[fixed("spec.target"), fixed("spec.requester")],
        ..with_status("lifecycle.k8s.io", "EvictionRequest")
    },
    Kind { fields: &[fixed("spec.target")], ..with_status("lifecycle.k8s.io", "Eviction") },
];
