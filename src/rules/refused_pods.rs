//! `refused-pods`: a workload that is stored, and whose pods the server will refuse.

use write_guard_server::versions::Versions;
use write_guard_server::write::Write;
use write_guard_value::json::Json;
use write_guard_value::path::Path;

use crate::claim::Claim;
use crate::finding::Certainty;
use crate::report::{Report, Words};
use crate::review::Review;
use crate::rule::{Page, Rule, Strictness};

/// The rule.
pub static RULE: Rule = Rule {
    id: "refused-pods",
    strictness: Strictness::Warns,
    page: Page {
        summary: "A workload that is stored, and whose pods the server will refuse.",
        server: "The server answers 200. The controller then fails to make a pod, for ever, and says so only in an event \
            or in its log.",
        details: "In the policy, on a create, when the name leaves no room for what the controller adds to it: over 52 \
            characters for a StatefulSet, for example. The command also finds a template that is valid only as a \
            template, and applies Pod Security where the Namespace's labels are in the input or the cluster. There it \
            reports a bare Pod too. [Refused pods](pods.md) has the limits, and says what is only a note.",
        example: "refused-pods: StatefulSet quarterly-ledger-reconciliation-database-for-the-north-1: it will get no pod: its \
            name has 56 characters, and a label of at most 63 must hold that and a hash. Use a name of at most 52 characters.",
        remedy: "Shorten the name, or change the template as the message says. A new name makes a new object, and a \
            StatefulSet then gets new claims.",
    },
};

const LONGEST_LABEL: usize = 63;
const LONGEST_NAME: usize = 253;
/// A controller appends a dash and a hash, which has one character for each decimal digit of a 32-bit number.
const LONGEST_HASH_SUFFIX: usize = 11;
/// Fewer than one hash in 400 gives a shorter suffix than this.
const SHORTEST_LIKELY_HASH_SUFFIX: usize = 9;
/// A CronJob appends a dash and the minutes since 1970 to name its Job.
const SCHEDULE_SUFFIX: usize = 9;
/// The server keeps this much of `generateName`, and appends random characters.
const LONGEST_PREFIX: usize = 58;
const RANDOM_SUFFIX: usize = 5;
/// Later releases cut a Deployment's name to make its ReplicaSet's.
const UNCUT_DEPLOYMENT_NAMES: Versions = Versions::until(33);

pub(super) fn check<'a>(review: &Review<'_, 'a>, report: &mut Report<'_, 'a>) {
    if let Some(fault) = NameFault::of(review.write, review.settings.versions) {
        let path = Path::of(fault.place);
        report.submit(Claim { certainty: fault.certainty, ..Claim::certain(&RULE, &path) }, || fault.words);
    }
}

/// A name that the server accepts, and from which a controller makes one that it refuses.
pub struct NameFault {
    /// The path of the name, or of `generateName`.
    pub place: &'static str,
    /// It is only possible if it depends on the template's hash or on the release.
    pub certainty: Certainty,
    /// The problem and the remedy.
    pub words: Words,
}

impl NameFault {
    /// Judges the name of the object that a write sends.
    pub fn of(write: &Write<'_>, releases: Versions) -> Option<Self> {
        let judge = match (write.group, write.kind, write.subresource) {
            ("apps", "StatefulSet", "") => Name::of_stateful_set,
            ("apps", "DaemonSet", "") => Name::of_daemon_set,
            ("apps", "Deployment", "") => Name::of_deployment,
            ("batch", "CronJob", "") => Name::of_cron_job,
            _ => return None,
        };
        let metadata = write.new.get("metadata");
        let (text, is_generated) = match metadata.get("name").text() {
            "" => (metadata.get("generateName").text(), true),
            name => (name, false),
        };
        let length = if is_generated { text.len().min(LONGEST_PREFIX) + RANDOM_SUFFIX } else { text.len() };
        judge(Name { text, length, is_generated, releases }, write.new.get("spec"))
    }
}

#[derive(Clone, Copy)]
struct Name<'a> {
    /// The name or `generateName`, as it is written.
    text: &'a str,
    /// The length of the name that is stored.
    length: usize,
    is_generated: bool,
    releases: Versions,
}

fn digits(number: i64) -> usize {
    number.checked_ilog10().map_or(1, |power| power as usize + 1)
}

impl Name<'_> {
    fn of_stateful_set(self, spec: Json<'_>) -> Option<NameFault> {
        // The server refuses these names itself.
        if self.length > LONGEST_LABEL || self.text.contains('.') {
            return None;
        }
        let chance = self.chance_with_hash(LONGEST_LABEL)?;
        let first_pod = self.length + 1 + digits(spec.at("ordinals.start").int().unwrap_or_default());
        let certainty = if first_pod > LONGEST_LABEL { Certainty::Certain } else { chance };
        Some(self.too_long(certainty, "a label of at most 63", "a hash", LONGEST_LABEL - LONGEST_HASH_SUFFIX))
    }

    fn of_daemon_set(self, _: Json<'_>) -> Option<NameFault> {
        let certainty = self.chance_with_hash(LONGEST_NAME)?;
        Some(self.too_long(
            certainty,
            "its revision's name of at most 253",
            "a hash",
            LONGEST_NAME - LONGEST_HASH_SUFFIX,
        ))
    }

    fn of_deployment(self, _: Json<'_>) -> Option<NameFault> {
        let (chance, most) = (self.chance_with_hash(LONGEST_NAME)?, LONGEST_NAME - LONGEST_HASH_SUFFIX);
        let holder = if self.releases.meet(UNCUT_DEPLOYMENT_NAMES) {
            "before Kubernetes 1.34 its ReplicaSet's name of at most 253"
        } else if self.text.as_bytes().get(most - 1) == Some(&b'.') {
            "its ReplicaSet's name, which cannot be cut after a dot,"
        } else {
            return None;
        };
        let certainty = if UNCUT_DEPLOYMENT_NAMES.include(self.releases) { chance } else { Certainty::Possible };
        Some(self.too_long(certainty, holder, "a hash", most))
    }

    /// The pods of an Indexed Job have its name and their index as their hostname. The server checks that only in a Job.
    fn of_cron_job(self, spec: Json<'_>) -> Option<NameFault> {
        const LONGEST_ACCEPTED: usize = 52;
        let job = spec.at("jobTemplate.spec");
        if job.get("completionMode").text() != "Indexed" || self.length > LONGEST_ACCEPTED {
            return None;
        }
        let last_index = job.get("completions").int().filter(|count| *count > 0)? - 1;
        if self.text.contains('.') {
            let problem = "it will get no pod: its name has a dot, which the hostname of an Indexed Job's pod may not";
            return Some(self.fault(Certainty::Certain, (problem.into(), "Use a name without dots.".into())));
        }
        let most = LONGEST_LABEL - SCHEDULE_SUFFIX - 1 - digits(last_index);
        let added = "the Job's time and the pod's index";
        (self.length > most).then(|| self.too_long(Certainty::Certain, "a hostname of at most 63", added, most))
    }

    /// How sure it is that the name and a hash exceed a limit. Returns `None` if the server refuses the name itself.
    fn chance_with_hash(self, limit: usize) -> Option<Certainty> {
        match limit.checked_sub(self.length)? {
            LONGEST_HASH_SUFFIX.. => None,
            SHORTEST_LIKELY_HASH_SUFFIX.. => Some(Certainty::Possible),
            _ => Some(Certainty::Certain),
        }
    }

    fn too_long(self, certainty: Certainty, holder: &str, added: &str, most: usize) -> NameFault {
        let will = if certainty == Certainty::Certain { "will" } else { "may" };
        let length = self.length;
        let problem =
            format!("it {will} get no pod: its name has {length} characters, and {holder} must hold that and {added}");
        let (what, most) = if self.is_generated { ("generateName", most - RANDOM_SUFFIX) } else { ("name", most) };
        self.fault(certainty, (problem, format!("Use a {what} of at most {most} characters.")))
    }

    fn fault(self, certainty: Certainty, words: Words) -> NameFault {
        NameFault { place: if self.is_generated { "metadata.generateName" } else { "metadata.name" }, certainty, words }
    }
}
