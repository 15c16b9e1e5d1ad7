//! What the rules have found so far.

use std::collections::BTreeMap;

use write_guard_policy::claim::Claim;
use write_guard_policy::finding::Finding;
use write_guard_policy::report::{Report, Words};
use write_guard_policy::rule::{Action, NOT_CHECKED, Rule};
use write_guard_policy::settings::Settings;
use write_guard_policy::subject::Subject;
use write_guard_server::origin::Origin;
use write_guard_server::write::{Operation, Write};
use write_guard_value::json::{Arena, Json};
use write_guard_value::path::Path;
use write_guard_value::time::Nanos;

use crate::event::Event;
use crate::writer::Writer;

pub const MOST_INCIDENTS: usize = 10_000;

/// One finding about one object, with the writes behind it.
#[derive(Clone, Debug)]
pub struct Incident {
    /// What is wrong, and the remedy.
    pub finding: Finding,
    /// The object's API group.
    pub group: String,
    /// The object's kind, or its resource if the source never showed the kind.
    pub kind: String,
    /// The object's namespace.
    pub namespace: String,
    /// The object's name.
    pub name: String,
    /// Everybody who takes part. A fault of a stored object may have nobody.
    pub writers: Vec<Writer>,
    /// The method and the URL of the request that showed it.
    pub request: Option<(&'static str, String)>,
    /// How many writes it has taken. Where it has recurred, this is the longest run.
    pub count: usize,
    /// When the first of them was made.
    pub first: Nanos,
    /// When the last of them was made.
    pub last: Nanos,
}

/// Something to tell the user at once.
#[derive(Debug)]
pub enum News {
    /// A rule has found this.
    Found(Incident),
    /// This has ended well after all, and will not be in the report.
    Withdrawn(Incident),
}

/// The object and the writers that a finding would be about. It outlives their event, for the rules that decide later.
#[derive(Clone)]
pub struct Site {
    pub group: String,
    pub kind: String,
    pub namespace: String,
    pub name: String,
    /// The labels as JSON, for the overrides.
    pub labels: String,
    pub writers: Vec<Writer>,
    pub request: Option<(&'static str, String)>,
}

impl Site {
    pub fn of(event: &Event<'_, '_>) -> Self {
        let target = event.target;
        let by_resource = || format!("{}.{}", target.resource, target.group).trim_end_matches('.').into();
        Self {
            group: target.group.into(),
            kind: if target.kind.is_empty() { by_resource() } else { target.kind.into() },
            namespace: target.namespace.into(),
            name: target.name.into(),
            labels: event.metadata("labels").to_string(),
            writers: vec![event.writer.clone()],
            request: event.request.map(|request| (request.verb.method(), request.url.into())),
        }
    }

    /// Roughly how much memory it holds.
    pub fn bytes(&self) -> usize {
        let texts = [&self.group, &self.kind, &self.namespace, &self.name, &self.labels].into_iter();
        let texts = texts.chain(self.request.as_ref().map(|(_, url)| url));
        texts.map(|text| 24 + text.len()).chain(self.writers.iter().map(|writer| 112 + writer.bytes())).sum()
    }

    /// A write of `object` by this writer, which is what the settings and the policy's rules look at.
    pub fn write<'a>(&'a self, arena: &'a Arena, writer: Option<&'a Writer>, object: Json<'a>) -> Write<'a> {
        let user = writer.map(|writer| {
            let groups = arena.list(writer.groups.iter().map(|group| Json::Text(group)));
            arena.map([("username", Json::Text(&writer.user)), ("groups", groups)])
        });
        Write {
            origin: Origin::History,
            operation: Operation::Audit,
            group: &self.group,
            version: "",
            kind: &self.kind,
            resource: "",
            subresource: "",
            namespace: &self.namespace,
            name: &self.name,
            new: object,
            old: Json::Null,
            request: arena.map([("userInfo", user.unwrap_or_default())]),
        }
    }
}

/// How sure a rule is, from least to most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Grade {
    /// It is `not-checked`, because a test may have done it. That is no fault if the controllers run under other names.
    MaybeTest,
    /// The source cannot decide it, so it is `not-checked`.
    Undecided,
    /// It is a note.
    Possible,
    Certain,
}

/// How many writes there were, and between which times.
#[derive(Clone, Copy)]
pub struct Span {
    pub count: usize,
    pub first: Nanos,
    pub last: Nanos,
}

impl Span {
    pub fn once(time: Nanos) -> Self {
        Self { count: 1, first: time, last: time }
    }

    /// The span with one more write, which may be the first.
    pub fn one_more(earlier: Option<Self>, time: Nanos) -> Self {
        earlier.map_or(Self::once(time), |earlier| Self { count: earlier.count + 1, last: time, ..earlier })
    }
}

/// What a rule has to say.
pub struct Statement<'a> {
    pub rule: &'static Rule,
    pub site: Site,
    pub path: Path<'a>,
    pub words: Words,
}

pub struct Incidents {
    pub settings: Settings<'static>,
    by_key: BTreeMap<u64, (Grade, Incident)>,
    pub news: Vec<News>,
    /// How many reports were left out, because there were already [`MOST_INCIDENTS`].
    pub dropped: usize,
}

impl Incidents {
    pub fn new(settings: Settings<'static>) -> Self {
        Self { settings, by_key: BTreeMap::new(), news: Vec::new(), dropped: 0 }
    }

    /// Reports a fault, or counts it on. `key` is the same each time that a rule sees the same fault.
    pub fn report<'a>(&mut self, key: u64, grade: Grade, span: Span, state: impl FnOnce() -> Statement<'a>) {
        if let Some((_, known)) = self.by_key.get_mut(&key).filter(|(known, _)| *known >= grade) {
            if span.count >= known.count {
                (known.count, known.first, known.last) = (span.count, span.first, span.last);
            }
            return;
        }
        let statement = state();
        if let Some(finding) = self.finding(&statement, grade) {
            self.add(key, grade, span, statement.site, finding);
        }
    }

    /// Adds a finding that one of the policy's own checks has made.
    pub fn add(&mut self, key: u64, grade: Grade, span: Span, site: Site, finding: Finding) {
        if self.by_key.len() >= MOST_INCIDENTS && !self.has(key) {
            self.dropped += 1;
            return;
        }
        let Site { group, kind, namespace, name, writers, request, .. } = site;
        let Span { count, first, last } = span;
        let incident = Incident { finding, group, kind, namespace, name, writers, request, count, first, last };
        self.news.push(News::Found(incident.clone()));
        self.by_key.insert(key, (grade, incident));
    }

    pub fn has(&self, key: u64) -> bool {
        self.by_key.contains_key(&key)
    }

    pub fn withdraw(&mut self, key: u64) {
        self.news.extend(self.by_key.remove(&key).map(|(_, incident)| News::Withdrawn(incident)));
    }

    /// All that still stands, in the order of time. `is_only_test` tells whether a writer is known to run no controller.
    pub fn into_list(self, is_only_test: impl Fn(&Writer) -> bool) -> Vec<Incident> {
        let is_tests = |(grade, incident): &(Grade, Incident)| {
            *grade == Grade::MaybeTest && incident.writers.iter().all(&is_only_test)
        };
        let mut list: Vec<_> =
            self.by_key.into_values().filter(|entry| !is_tests(entry)).map(|(_, incident)| incident).collect();
        list.sort_by_key(|incident| incident.first);
        list
    }

    /// Makes the finding, unless the settings turn its rule off for any of the writers.
    fn finding(&self, statement: &Statement<'_>, grade: Grade) -> Option<Finding> {
        let Statement { rule, site, path, words } = statement;
        let arena = Arena::default();
        let metadata = arena.map([("labels", arena.read(&site.labels).unwrap_or_default())]);
        let labelled = arena.map([("metadata", metadata)]);
        let for_writer = |writer| {
            let subject = Subject::of_write(&site.write(&arena, writer, labelled), &site.kind);
            let mut report = Report::new(&self.settings, &subject);
            let claim = match grade {
                Grade::Certain => Claim::certain(rule, path),
                Grade::Possible => Claim::possible(rule, path),
                Grade::MaybeTest | Grade::Undecided if report.actions.at(rule, path) == Action::Off => return None,
                Grade::MaybeTest | Grade::Undecided => Claim::certain(&NOT_CHECKED, path),
            };
            report.submit(claim, || match (grade, words.clone()) {
                (Grade::MaybeTest | Grade::Undecided, (problem, remedy)) => {
                    (format!("{} cannot be decided: {problem}", rule.id), remedy)
                }
                (_, words) => words,
            });
            report.into_findings().pop()
        };
        site.writers.iter().skip(1).try_fold(for_writer(site.writers.first())?, |_, writer| for_writer(Some(writer)))
    }
}
