//! Where a write comes from.

/// Where a write comes from. It decides how much work the write may cost, and what a rule can know about it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// A request that Kubewarden has passed to the policy. The engine's deadline is running.
    Admission,
    /// A request that a test suite has made under `write-guard run`.
    TestSuite,
    /// A request that Kubernetes itself has made while a test suite runs.
    TestControlPlane,
    /// A write that is over, as the rules over a history see it.
    History,
    /// No request: the write that a deployment would make, as the command works it out from manifests.
    Forecast,
}

impl Origin {
    /// Whether the work must stay far below Kubewarden's deadline, and within the module's small stack.
    pub fn has_deadline(self) -> bool {
        self == Self::Admission
    }
}
