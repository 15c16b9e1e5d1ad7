//! What a rule is: its id, its page, and the action that each preset gives it.

/// What is done about a finding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Action {
    /// Nothing is reported.
    Off,
    /// The write goes through with a warning.
    Warn,
    /// The write goes through with the damage undone.
    Repair,
    /// The write is refused.
    Deny,
}

impl Action {
    /// The action's name in settings and findings.
    pub fn id(self) -> &'static str {
        match self {
            Self::Off => "off",
            Self::Warn => "warn",
            Self::Repair => "repair",
            Self::Deny => "deny",
        }
    }
}

/// A starting point for every rule's action.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Preset {
    /// Warns, and refuses only what a lock forbids.
    Advise,
    /// Also refuses writes that are doomed or lose data.
    Enforce,
    /// Turns every rule off but the locks.
    None,
}

/// A rule's documentation, in Markdown.
#[derive(Clone, Copy, Debug)]
pub struct Page {
    /// What it reports, in one sentence.
    pub summary: &'static str,
    /// What happens without write-guard.
    pub server: &'static str,
    /// Exactly when it fires.
    pub details: &'static str,
    /// A warning that it gives.
    pub example: &'static str,
    /// What to do, and at what risk.
    pub remedy: &'static str,
}

/// What the presets make of a rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Strictness {
    /// The rule is off until the user turns it on.
    OptIn,
    /// The rule warns. A new rule must be this or `OptIn`, so that an upgrade denies nothing new.
    Warns,
    /// The rule warns, and denies under `enforce`.
    Enforceable,
    /// Like `Enforceable`, but `enforce` only warns of some cases. The text says what it does.
    PartlyEnforceable(&'static str),
    /// The rule repairs a write that has no `resourceVersion`. For other writes it is `Enforceable`.
    Repairable,
    /// The rule denies, even under the preset `none`.
    Binding,
}

/// A rule. Two are equal if their ids are.
#[derive(Debug)]
pub struct Rule {
    /// The rule's name in settings and findings.
    pub id: &'static str,
    /// Its actions under the presets.
    pub strictness: Strictness,
    /// Its documentation.
    pub page: Page,
}

impl PartialEq for Rule {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other) || self.id == other.id
    }
}

impl Eq for Rule {}

impl std::hash::Hash for Rule {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.id.hash(state);
    }
}

impl Rule {
    /// Its action where the settings do not name it.
    pub fn action(&self, preset: Preset) -> Action {
        match (self.strictness, preset) {
            (Strictness::Binding, _) => Action::Deny,
            (Strictness::OptIn, _) | (_, Preset::None) => Action::Off,
            (Strictness::Warns, _) | (_, Preset::Advise) => Action::Warn,
            (_, Preset::Enforce) => Action::Deny,
        }
    }

    /// Its action on a write that has no `resourceVersion`, where the settings do not name it.
    pub fn action_if_unconditional(&self, preset: Preset) -> Action {
        if self.strictness == Strictness::Repairable && preset != Preset::None {
            Action::Repair
        } else {
            self.action(preset)
        }
    }

    /// Its action under a preset, in words.
    pub fn describe_action(&self, preset: Preset) -> String {
        if let (Strictness::PartlyEnforceable(words), Preset::Enforce) = (self.strictness, preset) {
            return words.into();
        }
        match [self.action_if_unconditional(preset).id(), self.action(preset).id()] {
            [always, also] if always == also => always.into(),
            [unconditional, other] => format!("{unconditional} if unconditional, else {other}"),
        }
    }

    /// Its page as Markdown.
    pub fn describe(&self) -> String {
        let Page { summary, server, details, example, remedy } = self.page;
        let [advise, enforce] = [Preset::Advise, Preset::Enforce].map(|preset| self.describe_action(preset));
        format!(
            "## {}\n\n{summary} Under `advise`: {advise}. Under `enforce`: {enforce}.\n\n**Without write-guard.** {server}\n\n\
             **When it fires.** {details}\n\n**Example.**\n\n    {example}\n\n**Remedy.** {remedy}\n",
            self.id
        )
    }
}

/// `not-checked`, which has no check of its own: the other rules report it where they give up.
pub static NOT_CHECKED: Rule = Rule {
    id: "not-checked",
    strictness: Strictness::Warns,
    page: Page {
        summary: "What could not be checked, why, and the remedy.",
        server: "Kubewarden turns a policy's error or timeout into a denial, whatever `failurePolicy` says. So \
            write-guard accepts what it cannot check, and says so.",
        details: "The causes are a request that cannot be read, is past a limit or needs more work than the cap allows, \
            a CRD that cannot be looked up or read, and a CEL rule that cannot be evaluated. A kind that has no CRD, such \
            as one of an aggregated API, is not reported. If a lock may cover the write, `locked-field` refuses it as well.",
        example: "not-checked: Widget a: the policy server's service account may not read CRDs. Grant it get on \
            customresourcedefinitions.apiextensions.k8s.io with an RBAC ClusterRole.",
        remedy: "Follow the message. Setting this rule to `deny` makes the policy fail closed.",
    },
};
