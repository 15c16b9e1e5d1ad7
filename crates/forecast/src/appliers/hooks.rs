//! When Helm and Argo CD run a hook, and when they delete it.

use super::tool::Marks;

const HELM_HOOK: &str = "helm.sh/hook";
const HELM_DELETION: &str = "helm.sh/hook-delete-policy";
const ARGO_HOOK: &str = "argocd.argoproj.io/hook";
const ARGO_DELETION: &str = "argocd.argoproj.io/hook-delete-policy";
const DEPLOYING_EVENTS: [&str; 4] = ["pre-install", "post-install", "pre-upgrade", "post-upgrade"];

/// A finished Job with a time to live deletes itself.
fn expires(Marks(hook): Marks<'_>) -> bool {
    hook.at("spec.ttlSecondsAfterFinished").is_set()
}

/// An object that Helm runs as a hook.
#[derive(Clone, Copy)]
pub(crate) struct HelmHook<'a> {
    marks: Marks<'a>,
}

impl<'a> HelmHook<'a> {
    pub fn of(marks: Marks<'a>) -> Option<Self> {
        marks.is_helm_hook().then_some(Self { marks })
    }

    pub fn runs_at(self, event: &str) -> bool {
        self.marks.lists(HELM_HOOK, event)
    }

    pub fn runs_in_an_upgrade(self) -> bool {
        self.runs_at("pre-upgrade") || self.runs_at("post-upgrade")
    }

    /// Whatever its policy says, Helm deletes no hook that is a CRD.
    pub fn may_be_deleted(self) -> bool {
        self.marks.kind() != "CustomResourceDefinition"
    }

    pub fn is_deleted_before(self) -> bool {
        let is_default = self.marks.annotation(HELM_DELETION).is_empty();
        self.may_be_deleted() && (is_default || self.marks.lists(HELM_DELETION, "before-hook-creation"))
    }

    pub fn is_deleted_after(self) -> bool {
        self.may_be_deleted() && self.marks.lists(HELM_DELETION, "hook-succeeded")
    }

    /// Whether the hook still exists after a successful install or upgrade.
    pub fn outlasts_its_run(self) -> bool {
        DEPLOYING_EVENTS.iter().any(|event| self.runs_at(event)) && !self.is_deleted_after() && !expires(self.marks)
    }
}

/// An object that Argo CD runs as a hook, or skips. Argo CD treats Helm's hooks as its own.
#[derive(Clone, Copy)]
pub(crate) struct ArgoHook<'a> {
    marks: Marks<'a>,
}

impl<'a> ArgoHook<'a> {
    pub fn of(marks: Marks<'a>) -> Option<Self> {
        let is_helms = marks.is_helm_hook() && marks.annotation(HELM_HOOK) != "crd-install";
        (marks.is_argo_hook() || is_helms).then_some(Self { marks })
    }

    /// Whether a sync that succeeds runs it. Argo CD's own annotation wins over Helm's.
    pub fn runs_in_a_sync(self) -> bool {
        if self.marks.is_argo_hook() {
            ["PreSync", "Sync", "PostSync"].iter().any(|phase| self.marks.lists(ARGO_HOOK, phase))
        } else {
            DEPLOYING_EVENTS.iter().any(|event| self.marks.lists(HELM_HOOK, event))
        }
    }

    fn has_policy(self, argo_policy: &str, helm_policy: &str) -> bool {
        self.marks.lists(ARGO_DELETION, argo_policy) || self.marks.lists(HELM_DELETION, helm_policy)
    }

    pub fn is_deleted_before(self) -> bool {
        let is_default = !self.is_deleted_after() && !self.has_policy("HookFailed", "hook-failed");
        is_default || self.has_policy("BeforeHookCreation", "before-hook-creation")
    }

    pub fn is_deleted_after(self) -> bool {
        self.has_policy("HookSucceeded", "hook-succeeded")
    }

    /// Whether the hook still exists after a successful sync.
    pub fn outlasts_its_run(self) -> bool {
        self.runs_in_a_sync() && !self.is_deleted_after() && !expires(self.marks)
    }
}
