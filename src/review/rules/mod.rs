//! The rules, one to a file: its page, its check and its words.

mod dropped_write;
mod early_delete;
mod empty_write;
mod immutable_field;
pub(crate) mod locked_field;
mod lossy_crd;
mod pruned_field;
mod stalled_controller;
mod status_overwrites_metadata;

use crate::review::context::Review;
use crate::review::findings::Report;
use crate::review::settings::Preset;

/// A rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Rule {
    /// A transition that the server will refuse.
    ImmutableField,
    /// A change that a lock forbids.
    LockedField,
    /// A status write that damages someone else's metadata.
    StatusOverwritesMetadata,
    /// A value that the server will discard.
    DroppedWrite,
    /// A field that the CRD's schema prunes.
    PrunedField,
    /// A CRD that will lose data.
    LossyCrd,
    /// A controller that has stopped observing changes.
    StalledController,
    /// An update that changes nothing.
    EmptyWrite,
    /// A controller's pod, deleted very young.
    EarlyDelete,
    /// What could not be checked.
    NotChecked,
}

/// A rule's documentation, in Markdown.
pub struct Page {
    /// One sentence.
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

const NOT_CHECKED: Page = Page {
    summary: "What could not be checked, why, and the remedy.",
    server: "Kubewarden turns a policy's error or timeout into a denial, whatever `failurePolicy` says. So write-guard \
        accepts what it cannot check, and says so.",
    details: "The causes are a request that cannot be read or is past a limit, a CRD that cannot be looked up or read, \
        and a CEL rule that cannot be evaluated. A kind that has no CRD, such as one of an aggregated API, is not \
        reported. If a lock may cover the write, `locked-field` refuses it as well.",
    example: "not-checked: Widget a: the policy server's service account may not read CRDs. Grant it get on \
        customresourcedefinitions.apiextensions.k8s.io with an RBAC ClusterRole.",
    remedy: "Follow the message. Setting this rule to `deny` makes the policy fail closed.",
};

impl Rule {
    /// Every rule.
    pub const ALL: [Self; 10] = [
        Self::ImmutableField,
        Self::LockedField,
        Self::StatusOverwritesMetadata,
        Self::DroppedWrite,
        Self::PrunedField,
        Self::LossyCrd,
        Self::StalledController,
        Self::EmptyWrite,
        Self::EarlyDelete,
        Self::NotChecked,
    ];

    /// As settings and findings spell it.
    pub fn id(self) -> &'static str {
        match self {
            Self::ImmutableField => "immutable-field",
            Self::LockedField => "locked-field",
            Self::StatusOverwritesMetadata => "status-overwrites-metadata",
            Self::DroppedWrite => "dropped-write",
            Self::PrunedField => "pruned-field",
            Self::LossyCrd => "lossy-crd",
            Self::StalledController => "stalled-controller",
            Self::EmptyWrite => "empty-write",
            Self::EarlyDelete => "early-delete",
            Self::NotChecked => "not-checked",
        }
    }

    /// Its documentation.
    pub fn page(self) -> Page {
        match self {
            Self::ImmutableField => immutable_field::PAGE,
            Self::LockedField => locked_field::PAGE,
            Self::StatusOverwritesMetadata => status_overwrites_metadata::PAGE,
            Self::DroppedWrite => dropped_write::PAGE,
            Self::PrunedField => pruned_field::PAGE,
            Self::LossyCrd => lossy_crd::PAGE,
            Self::StalledController => stalled_controller::PAGE,
            Self::EmptyWrite => empty_write::PAGE,
            Self::EarlyDelete => early_delete::PAGE,
            Self::NotChecked => NOT_CHECKED,
        }
    }

    /// Its action under a preset, in words.
    pub fn describe_action(self, preset: Preset) -> String {
        match [true, false].map(|is_unconditional| preset.action(self, is_unconditional).id()) {
            [always, also] if always == also => always.into(),
            [unconditional, other] => format!("{unconditional} if unconditional, else {other}"),
        }
    }

    /// Its page as Markdown.
    pub fn describe(self) -> String {
        let Page { summary, server, details, example, remedy } = self.page();
        let [advise, enforce] = [Preset::Advise, Preset::Enforce].map(|preset| self.describe_action(preset));
        format!(
            "## {}\n\n{summary} Under `advise`: {advise}. Under `enforce`: {enforce}.\n\n**Without write-guard.** {server}\n\n\
             **When it fires.** {details}\n\n**Example.**\n\n    {example}\n\n**Remedy.** {remedy}\n",
            self.id()
        )
    }

    pub(crate) fn check<'a>(self, review: &Review<'_, 'a>, report: &mut Report<'_, 'a>) {
        match self {
            Self::ImmutableField => immutable_field::check(review, report),
            Self::LockedField => locked_field::check(review, report),
            Self::StatusOverwritesMetadata => status_overwrites_metadata::check(review, report),
            Self::DroppedWrite => dropped_write::check(review, report),
            Self::PrunedField => pruned_field::check(review, report),
            Self::LossyCrd => lossy_crd::check(review, report),
            Self::StalledController => stalled_controller::check(review, report),
            Self::EmptyWrite => empty_write::check(review, report),
            Self::EarlyDelete => early_delete::check(review, report),
            // The other rules report this one, where they give up.
            Self::NotChecked => {}
        }
    }
}
