//! What a rule states before it is put into words, and the screen that the command holds that against.

use write_guard_value::json::Json;
use write_guard_value::path::Path;

use crate::finding::{Certainty, InManifest};
use crate::rule::{Action, Rule};

/// A rule's statement that something is wrong at a path.
pub struct Claim<'c, 'a> {
    /// The rule that makes it.
    pub rule: &'static Rule,
    /// The place in the object that the server sees.
    pub path: &'c Path<'a>,
    /// Whether it will happen, or only may.
    pub certainty: Certainty,
    /// The values that it rests on. They may be private, so no finding keeps them.
    pub evidence: Evidence<'c, 'a>,
    /// The action, if the rule has worked that out itself. Otherwise the settings for the path decide.
    pub action: Option<Action>,
    /// Whether a preset only warns of it, because refusing the write would do more harm than the fault.
    pub is_tolerable: bool,
    /// What it has in common with other claims of its rule that have the same remedy, or an empty string. The policy
    /// gives one warning for all of them.
    pub cause: &'static str,
    /// The name of the lock behind it. It is empty if there is no lock, or if the lock has no name.
    pub lock: &'c str,
}

impl<'c, 'a> Claim<'c, 'a> {
    /// A claim that something will happen.
    pub fn certain(rule: &'static Rule, path: &'c Path<'a>) -> Self {
        let (certainty, evidence) = (Certainty::Certain, Evidence::None);
        Self { rule, path, certainty, evidence, action: None, is_tolerable: false, cause: "", lock: "" }
    }

    /// A claim that something may happen.
    pub fn possible(rule: &'static Rule, path: &'c Path<'a>) -> Self {
        Self { certainty: Certainty::Possible, ..Self::certain(rule, path) }
    }

    /// The same claim, resting on these values.
    pub fn on(self, evidence: Evidence<'c, 'a>) -> Self {
        Self { evidence, ..self }
    }
}

/// The values behind a claim. They tell it from another claim at the same path, and they show what could undo it.
#[derive(Clone, Copy)]
pub enum Evidence<'c, 'a> {
    /// The rule and the path say all that there is to say.
    None,
    /// The old value and the new one.
    Change([Json<'a>; 2]),
    /// A value that the server refuses.
    Invalid {
        /// The value, which is `Null` if it is missing.
        value: Json<'a>,
        /// The other places whose values make it invalid.
        also_reads: &'c [Path<'a>],
        /// Whether filling in a placeholder could make it valid.
        awaits_substitution: bool,
    },
}

/// Knows how far the values of a manifest can be trusted. A report asks it before a claim becomes a finding.
///
/// A real request needs none, because its values are the ones that the server has got.
pub trait Screen<'a> {
    /// Returns `None` if the claim is not to become a finding, for example because it rests on a placeholder.
    fn admit(&self, claim: &Claim<'_, 'a>) -> Option<Admitted>;
}

/// What a [`Screen`] knows about a claim that it admits.
pub struct Admitted {
    /// Where the manifest has the value.
    pub in_manifest: InManifest,
    /// Set if a later step of the deployment may yet make the claim untrue.
    pub caveat: Option<Caveat>,
}

/// A condition under which a claim does not hold. It makes the finding a note.
pub struct Caveat {
    /// A clause that follows the word "unless".
    pub unless: &'static str,
    /// How to find out, in whole sentences.
    pub remedy: &'static str,
}
