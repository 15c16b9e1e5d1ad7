//! When Helm and Argo CD run a hook, and when they delete it.

use super::tool::{Applier, Marks, Tool};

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

    pub fn only_tests(self) -> bool {
        self.marks.listed(HELM_HOOK).all(|event| matches!(event, "test" | "test-success"))
    }

    pub fn only_deploys(self) -> bool {
        self.marks.listed(HELM_HOOK).all(|event| DEPLOYING_EVENTS.contains(&event))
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
    /// Whether Argo CD was named. The appliers that only may stand for it read its words in any case.
    is_exact: bool,
}

impl<'a> ArgoHook<'a> {
    /// Returns `None` also if the tool is known not to be Argo CD.
    pub fn of(marks: Marks<'a>, tool: Tool<'_>) -> Option<Self> {
        let is_exact = tool.applier == Some(Applier::ArgoCd);
        let is_helms = marks.is_helm_hook() && marks.annotation(HELM_HOOK) != "crd-install";
        let is_heeded = is_exact || tool.heeds_both_gitops_tools();
        (is_heeded && (marks.is_argo_hook() || is_helms)).then_some(Self { marks, is_exact })
    }

    fn lists(self, key: &str, word: &str) -> bool {
        if self.is_exact { self.marks.listed(key).any(|listed| listed == word) } else { self.marks.lists(key, word) }
    }

    fn lists_any(self, key: &str, words: &[&str]) -> bool {
        words.iter().any(|word| self.lists(key, word))
    }

    /// Argo CD's own annotation wins over Helm's, unless it names no phase of a sync.
    fn runs_in(self, phases: &[&str], helm_events: &[&str]) -> bool {
        let names_phase = self.lists_any(ARGO_HOOK, &["PreSync", "Sync", "PostSync", "SyncFail", "Skip"]);
        if names_phase || self.marks.is_argo_hook() && !self.is_exact {
            self.lists_any(ARGO_HOOK, phases)
        } else {
            self.lists_any(HELM_HOOK, helm_events)
        }
    }

    /// Whether a sync that succeeds runs it.
    pub fn runs_in_a_sync(self) -> bool {
        self.runs_in(&["PreSync", "Sync", "PostSync"], &DEPLOYING_EVENTS)
    }

    pub fn runs_before_a_sync(self) -> bool {
        self.runs_in(&["PreSync"], &["pre-install", "pre-upgrade"])
    }

    pub fn is_skipped(self) -> bool {
        self.lists(ARGO_HOOK, "Skip") && !self.runs_in_a_sync()
    }

    /// Whether not even a failed sync, or the Application's deletion, runs it.
    pub fn never_runs(self) -> bool {
        !self.runs_in_a_sync()
            && !self.lists_any(ARGO_HOOK, &["SyncFail", "PreDelete", "PostDelete"])
            && !self.lists_any(HELM_HOOK, &["pre-delete", "post-delete"])
    }

    fn has_policy(self, argo_policy: &str, helm_policy: &str) -> bool {
        self.lists(ARGO_DELETION, argo_policy) || self.lists(HELM_DELETION, helm_policy)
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
