//! The one type for everything that a rule reports, in the policy and in the command.

use write_guard_value::owned_path::OwnedPath;
use write_guard_value::path::Path;
use write_guard_value::url::HIDDEN;

use crate::rule::{Action, NOT_CHECKED, Rule};

/// Whether what a finding describes will happen.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Certainty {
    /// It will happen, on the evidence given.
    Certain,
    /// It may happen. The command shows such a finding as a note, which never fails a run.
    Possible,
}

/// What the command knows about a finding in a manifest.
#[derive(Clone, Debug)]
pub struct InManifest {
    /// As much of the finding's path as the manifest has. A list item's index may differ from that in the finding's own
    /// path, because the list that the server sees can also hold other writers' items.
    pub path: OwnedPath,
    /// A digest of the values involved, by which a baseline tells one change of a field from the next.
    pub fingerprint: Option<String>,
}

/// One thing that a rule reports.
///
/// Only a [`Report`](crate::report::Report) makes one, from a rule's claim and words. Its fields are private to this
/// crate, so that no later step can regrade or reword it.
#[derive(Clone, Debug)]
pub struct Finding {
    pub(crate) rule: &'static Rule,
    pub(crate) action: Action,
    pub(crate) certainty: Certainty,
    pub(crate) path: OwnedPath,
    pub(crate) problem: String,
    pub(crate) remedy: String,
    /// What it shares with the other findings that get one warning, or an empty string.
    pub(crate) cause: &'static str,
    /// The name of the lock behind it, or an empty string.
    pub(crate) lock: String,
    pub(crate) in_manifest: Option<InManifest>,
    /// The length to which the shown pointer is cut, if a key after that is private.
    pub(crate) shown_bytes: Option<usize>,
}

impl Finding {
    /// The rule that reports it.
    pub fn rule(&self) -> &'static Rule {
        self.rule
    }

    /// The action that the settings give it, which is never [`Action::Off`].
    pub fn action(&self) -> Action {
        self.action
    }

    /// Whether it only may happen.
    pub fn is_note(&self) -> bool {
        self.certainty == Certainty::Possible
    }

    /// Whether it says that something could not be checked.
    pub fn is_not_checked(&self) -> bool {
        self.rule == &NOT_CHECKED
    }

    /// The place in the object that the server sees.
    pub fn path(&self) -> Path<'_> {
        self.path.as_path()
    }

    /// The place to point at in the manifest.
    pub fn path_in_manifest(&self) -> Path<'_> {
        self.in_manifest.as_ref().map_or(&self.path, |in_manifest| &in_manifest.path).as_path()
    }

    /// The path as a JSON Pointer, cut back to where it holds no private value.
    pub fn shown_pointer(&self) -> String {
        let pointer = self.path().shown_pointer();
        self.shown_bytes.and_then(|bytes| pointer.get(..bytes)).map(String::from).unwrap_or(pointer)
    }

    /// What will happen, and where, as a clause without a full stop.
    pub fn problem(&self) -> &str {
        &self.problem
    }

    /// What to do, in whole sentences. It may end in a command, on a line of its own.
    pub fn remedy(&self) -> &str {
        &self.remedy
    }

    /// The name of the lock behind it, if there is a lock and it has a name.
    pub fn lock(&self) -> Option<&str> {
        Some(self.lock.as_str()).filter(|name| !name.is_empty())
    }

    /// A digest of the values involved, if the finding is about values in a manifest.
    pub fn fingerprint(&self) -> Option<&str> {
        self.in_manifest.as_ref()?.fingerprint.as_deref()
    }

    /// Hides the last key of the place in the manifest. This is the only change that a finding allows: the file's text,
    /// which no rule sees, can show that a slip such as `{password:x}` has turned a private value into a key.
    pub fn with_last_key_hidden(self) -> Self {
        let whole = self.path_in_manifest();
        let Some((key, outer)) = whole.0.split_last() else { return self };
        let printed_whole = whole.to_string();
        let printed_outer = if outer.is_empty() { String::new() } else { Path(outer.to_vec()).to_string() };
        let printed_key = printed_whole.strip_prefix(&printed_outer).unwrap_or(&printed_whole);
        let problem = self.problem.replace(printed_key, &format!("[{HIDDEN}]"));
        let shown_bytes = self.path().pointer().rfind(&Path(vec![*key]).pointer());
        let remedy = "The key may be part of a value: put that value in quotes, with a space after its colon.".into();
        Self { problem, remedy, shown_bytes, ..self }
    }
}
