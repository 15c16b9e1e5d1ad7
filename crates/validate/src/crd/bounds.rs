//! Finds limits on sizes under which an expression is cheap enough.

use crate::cel::{Cap, Checked, Declared, Era, Limit, REQUEST_BYTES, Sizes};

/// The counts and the lengths to suggest, from the most generous down.
const SUGGESTIONS: [(u64, u64); 7] = [(1000, 4096), (100, 1024), (100, 256), (32, 256), (16, 64), (8, 32), (4, 16)];

/// A rule or a message at its place in a schema.
pub(super) struct Expression<'e> {
    pub checked: &'e Checked,
    pub own: &'e Declared,
    /// The limits of the lists and maps for whose items it runs.
    pub enclosing: Vec<Limit>,
}

/// A keyword to set.
#[derive(Clone)]
pub(super) struct Bound {
    pub keyword: &'static str,
    pub value: u64,
    /// Its position in [`Expression::enclosing`], if it belongs there.
    pub enclosing: Option<usize>,
    /// Otherwise the way from the expression's own value to the one that gets the keyword.
    pub place: String,
}

impl Expression<'_> {
    pub fn cost(&self, era: Era) -> u64 {
        self.cost_with(era, &[], &[])
    }

    /// `read` holds the values that `bounds` may name.
    fn cost_with(&self, era: Era, read: &[Cap<'_>], bounds: &[Bound]) -> u64 {
        let capped = |bound: &Bound| {
            let cap = read.iter().find(|cap| bound.enclosing.is_none() && cap.place == bound.place)?;
            Some(Cap { limit: Limit { given: Some(bound.value), ..cap.limit }, ..cap.clone() })
        };
        let caps: Vec<_> = bounds.iter().filter_map(capped).collect();
        let once = self.checked.estimate(Sizes { root: self.own, variable: None, caps: &caps }, era).cost;
        let runs = self.enclosing.iter().enumerate().try_fold(1, |runs: u64, (index, limit)| {
            let bound = bounds.iter().find(|bound| bound.enclosing == Some(index));
            Some(runs.saturating_mul(bound.map(|bound| bound.value).or(limit.given)?))
        });
        // If any of them is unbounded, the server assumes a request full of the shortest values.
        once.saturating_mul(runs.unwrap_or(REQUEST_BYTES / (self.own.least_bytes + 1)))
    }

    /// Bounds that bring the cost down to `most` in these eras, or else in the last of them. It would rather add a
    /// bound than lower one that the schema has.
    pub fn bounds_for(&self, most: u64, eras: &[Era]) -> Option<Vec<Bound>> {
        let (&last, older) = eras.split_last()?;
        let read = self.checked.estimate(Sizes { root: self.own, variable: None, caps: &[] }, last).caps();
        let is_enough = |bounds: &[Bound]| eras.iter().all(|era| self.cost_with(*era, &read, bounds) <= most);
        let attempts = [false, true].into_iter().flat_map(|may_lower| SUGGESTIONS.map(|sizes| (may_lower, sizes)));
        let found =
            attempts.map(|(may_lower, sizes)| self.suggested(&read, may_lower, sizes)).find(|bounds| is_enough(bounds));
        let Some(mut bounds) = found else { return older.first().and_then(|_| self.bounds_for(most, &[last])) };
        for index in (0..bounds.len()).rev() {
            let bound = bounds.remove(index);
            if !is_enough(&bounds) {
                bounds.insert(index, bound);
            }
        }
        Some(bounds)
    }

    fn suggested(&self, read: &[Cap<'_>], may_lower: bool, (count, length): (u64, u64)) -> Vec<Bound> {
        let outer = self.enclosing.iter().enumerate().map(|(index, limit)| (*limit, limit.given, Some(index), ""));
        let inner =
            read.iter().map(|cap| (cap.limit, Some(cap.declared.most / cap.limit.unit), None, cap.place.as_str()));
        let bound = |(limit, now, enclosing, place): (Limit, Option<u64>, Option<usize>, &str)| {
            let value = if limit.keyword == "maxLength" { length } else { count };
            let helps = now.is_none_or(|now| now > value) && (may_lower || limit.given.is_none());
            helps.then(|| Bound { keyword: limit.keyword, value, enclosing, place: place.into() })
        };
        outer.chain(inner).filter_map(bound).collect()
    }
}
