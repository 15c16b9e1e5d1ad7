//! Holds each expression, and all of a schema's together, to the server's limits on their estimated cost.

use write_guard_server::validation::{Cause, Violation};
use write_guard_server::versions::Versions;
use write_guard_value::json::Json;
use write_guard_value::path::{Path, Step};

use super::bounds::{Bound, Expression};
use super::node::{Node, Sort};
use crate::cel::{Checked, Declared, Era, Limit, shown_cost};

const MOST_FOR_ONE: u64 = 10_000_000;
const MOST_FOR_ALL: u64 = 100_000_000;

/// A list or a map around a node. A rule runs once for each of its items.
#[derive(Clone, Copy)]
pub(super) struct Enclosing {
    /// The length of its path.
    pub depth: usize,
    pub limit: Limit,
}

pub(super) struct Costs<'a> {
    releases: Versions,
    /// The length of the path of the schema's root.
    root_depth: usize,
    pub enclosing: Vec<Enclosing>,
    /// For each era, the sum of the costs that are not reported on their own.
    totals: [u64; 3],
    /// The expression that adds most to the total: its cost, its path, and the bounds that would lower that.
    dearest: Option<(u64, Path<'a>, Option<String>)>,
}

/// The releases in which a cost is above a limit, with the cost in the newest of them.
fn above(limit: u64, costs: [u64; 3]) -> Option<(Versions, u64)> {
    let passing = Era::ALL.into_iter().zip(costs).filter(|(_, cost)| *cost <= limit);
    let releases = passing.fold(Versions::ALL, |releases, (era, _)| releases.without(era.releases()));
    Some((releases, costs.into_iter().rfind(|cost| *cost > limit)?))
}

impl<'a> Costs<'a> {
    pub fn under(root: &Path<'a>, releases: Versions) -> Self {
        Self { releases, root_depth: root.0.len(), enclosing: Vec::new(), totals: [0; 3], dearest: None }
    }

    /// Names the node at a path's first `depth` steps as a field of the custom resource, as in `.spec.ports[*]`.
    fn field(&self, path: &Path<'_>, depth: usize) -> String {
        let (mut steps, mut field) = (path.0.iter().take(depth).skip(self.root_depth), String::new());
        while let Some(step) = steps.next() {
            match if *step == Step::Key("properties") { steps.next() } else { None } {
                Some(Step::Key(name)) => field.extend([".", name]),
                _ => field.push_str("[*]"),
            }
        }
        field
    }

    /// Adds the expression in the member `key` of a rule.
    pub fn add(&mut self, rule: &mut Node<'_, 'a>, key: &'static str, checked: &Checked, own: &Declared) {
        // The server counts a message once, however often its rule runs.
        let enclosing = (key == "rule").then_some(self.enclosing.as_slice());
        let limits: Option<Vec<_>> = enclosing.map(|all| all.iter().map(|outer| outer.limit).collect());
        let expression = Expression { checked, own, enclosing: limits.unwrap_or_default() };
        let costs = Era::ALL.map(|era| if era.releases().meet(self.releases) { expression.cost(era) } else { 0 });
        let advice = |rule: &Node<'_, 'a>, most: u64| {
            let eras: Vec<_> =
                Era::ALL.into_iter().zip(costs).filter(|(_, cost)| *cost > most).map(|(era, _)| era).collect();
            let place = |bound: &Bound| match bound.enclosing.and_then(|index| self.enclosing.get(index)) {
                Some(outer) => self.field(rule.path, outer.depth),
                None => self.field(rule.path, rule.path.0.len().saturating_sub(2)) + &bound.place,
            };
            let words = |bound: &Bound| {
                format!("{}: {} on {}", bound.keyword, bound.value, place(bound).trim_start_matches('.'))
            };
            Some(expression.bounds_for(most, &eras)?.iter().map(words).collect::<Vec<_>>().join(", and "))
        };
        if let Some((releases, cost)) = above(MOST_FOR_ONE, costs) {
            let remedy = advice(rule, MOST_FOR_ONE).map_or_else(
                || {
                    "Simplify it. The server knows no size for the result of string(), orValue() and the like, nor for \
                    the items of a computed list, so use the fields themselves."
                        .into()
                },
                |bounds| format!("Limit what it reads: for example, set {bounds}."),
            );
            let demand = format!("its estimated cost must be at most {MOST_FOR_ONE}, and is {}", shown_cost(cost));
            let violation = Violation::new(Cause::Value, &rule.path_to(&[key]), rule.get(key), demand);
            let compiling = checked.too_new(false).map_or(releases, |refusal| releases.without(refusal.releases));
            rule.report(Sort::Plain, violation.advising(remedy).only_in(compiling));
        }
        let counted = costs.map(|cost| if cost > MOST_FOR_ONE { 0 } else { cost });
        let greatest = counted.into_iter().max().unwrap_or_default();
        if greatest > self.dearest.as_ref().map_or(0, |(cost, ..)| *cost) {
            // Advice takes many estimates, and that for a cheap expression would not help.
            let advice = (greatest > MOST_FOR_ONE / 10).then(|| advice(rule, greatest / 10)).flatten();
            self.dearest = Some((greatest, rule.path_to(&[key]), advice));
        }
        self.totals.iter_mut().zip(counted).for_each(|(total, cost)| *total = total.saturating_add(cost));
    }

    pub fn report_total(self, root: &mut Node<'_, 'a>) {
        let Some(((releases, total), (cost, path, advice))) = above(MOST_FOR_ALL, self.totals).zip(self.dearest) else {
            return;
        };
        let demand = format!(
            "the estimated cost of all the schema's rules must be at most {MOST_FOR_ALL}, and is {total}, of which this \
             one has {cost}"
        );
        let example = advice.map(|bounds| format!(": for example, set {bounds}")).unwrap_or_default();
        let remedy = format!("Set or lower maxItems, maxLength and maxProperties where the rules read{example}.");
        root.report(
            Sort::Plain,
            Violation::new(Cause::Value, &path, Json::Null, demand).advising(remedy).only_in(releases),
        );
    }
}
