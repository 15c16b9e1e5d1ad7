//! Fits a finding into a line of a warning, a denial or the log.

use write_guard_value::abridge;
use write_guard_value::text::{printable, shorten};

use crate::finding::Finding;
use crate::report::{Report, Total};
use crate::rule::Action;
use crate::rules::immutable_field;

/// A problem or a remedy is cut to this many bytes before it is fitted into a line.
const LONGEST_WORDS: usize = 4096;

/// Why a write is denied, which decides the status code and the words.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Denial {
    /// Only `immutable-field` denies it, so the server would have refused it too.
    Immutable,
    /// The server would have taken it. Flux deletes and recreates an object when it meets a 422 or the words for an
    /// immutable field, so this denial must have neither.
    Forbidden,
}

impl Denial {
    pub fn of(report: &Report<'_, '_>) -> Option<Self> {
        let mut denying = report.totals.iter().filter(|total| total.action == Action::Deny).peekable();
        denying.peek()?;
        Some(if denying.all(|total| total.rule == &immutable_field::RULE) { Self::Immutable } else { Self::Forbidden })
    }

    pub fn code(self) -> u16 {
        match self {
            Self::Immutable => 422,
            Self::Forbidden => 403,
        }
    }
}

/// What all the lines of one response share.
pub struct Wording<'w> {
    /// The ways to name the object, from the fullest to the shortest. Each ends in a colon, unless it is empty.
    subjects: [String; 3],
    denial: Option<Denial>,
    totals: &'w [Total],
}

impl<'w> Wording<'w> {
    pub fn new(kind: &str, name: &str, denial: Option<Denial>, totals: &'w [Total]) -> Self {
        let mut wording = Self { subjects: Default::default(), denial, totals };
        let (kind, name) = (shorten(kind, 40), shorten(name, 63));
        wording.subjects = [format!("{kind} {name}"), name, String::new()].map(|subject| match subject.trim() {
            "" => String::new(),
            subject => format!("{}: ", shorten(&wording.clean(subject), 104)),
        });
        wording
    }

    /// How many further findings have this one's cause.
    pub fn others_like(&self, finding: &Finding) -> usize {
        let is_alike =
            |total: &&Total| (total.rule, total.action, total.cause) == (finding.rule, finding.action, finding.cause);
        self.totals.iter().find(is_alike).filter(|_| !finding.cause.is_empty()).map_or(0, |total| total.count - 1)
    }

    /// Words a finding in at most `bytes`, with `ending` after its problem.
    ///
    /// A line that is too long loses whole parts, so that the rest still reads as sentences. In turn, those are the
    /// remedy's later sentences, the path's outer steps, the kind, the values, the name, and then all of the remedy.
    pub fn line(&self, finding: &Finding, bytes: usize, ending: &str) -> String {
        let ending = match self.others_like(finding) {
            0 => ending.into(),
            1 => format!(" and 1 more value{ending}"),
            others => format!(" and {others} more values{ending}"),
        };
        let (id, problem, remedy) = (finding.rule.id, self.clean(&finding.problem), self.clean(&finding.remedy));
        let room_for = |subject: &str| bytes.saturating_sub(id.len() + subject.len() + ending.len() + ": . ".len());
        let join = |subject: &str, problem: &str, remedy: &str| {
            format!("{id}: {subject}{problem}{ending}. {remedy}").trim_end().to_owned()
        };
        let [whole, name, nameless] = &self.subjects;
        if problem.len() + remedy.len() <= room_for(whole) {
            return join(whole, &problem, &remedy);
        }
        let (bare, advice) = (abridge::without_values(&problem), abridge::first_sentence(&remedy));
        let attempts = [
            (whole, &problem, advice),
            (name, &problem, advice),
            (name, &bare, advice),
            (nameless, &bare, advice),
            (whole, &problem, ""),
            (nameless, &bare, ""),
        ];
        let fit = |(subject, problem, advice): (&String, &String, &str)| {
            let problem = abridge::with_shorter_paths(problem, room_for(subject).checked_sub(advice.len())?)?;
            Some(join(subject, &problem, abridge::sentences(&remedy, room_for(subject) - problem.len())))
        };
        attempts.into_iter().find_map(fit).unwrap_or_else(|| join("", &shorten(&bare, room_for("")), ""))
    }

    fn clean(&self, text: &str) -> String {
        let text = printable(&shorten(text, LONGEST_WORDS));
        if self.denial != Some(Denial::Forbidden) {
            return text;
        }
        let text = replace_in_any_case(&text, "is immutable", "is unchangeable");
        replace_in_any_case(&text, "immutable field", "unchangeable field")
    }
}

/// Replaces `words`, which are in lower case, however the text capitalises them.
fn replace_in_any_case(text: &str, words: &str, replacement: &str) -> String {
    let mut result = String::new();
    let mut rest = text;
    while let Some((before, after)) = rest.to_ascii_lowercase().find(words).and_then(|at| rest.split_at_checked(at)) {
        result.extend([before, replacement]);
        rest = after.get(words.len()..).unwrap_or_default();
    }
    result + rest
}
