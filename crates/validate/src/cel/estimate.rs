//! What goes into the estimate of a cost, and what comes out.

use std::ptr;

use write_guard_server::versions::Versions;

use super::declared::unescaped;
use super::trails::{Trail, Trails};
use super::types::{Declared, Limit};

/// The releases that estimate alike.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Era {
    /// It knows nothing of the items of a list that the expression builds.
    Of32,
    /// It ignores the `maxLength` of an int-or-string.
    Of33,
    Since34,
}

impl Era {
    pub const ALL: [Self; 3] = [Self::Of32, Self::Of33, Self::Since34];

    pub fn releases(self) -> Versions {
        match self {
            Self::Of32 => Versions::range(32, 32),
            Self::Of33 => Versions::range(33, 33),
            Self::Since34 => Versions::since(34),
        }
    }
}

/// Where an estimate gets its sizes from.
#[derive(Clone, Copy)]
pub(crate) struct Sizes<'s> {
    pub root: &'s Declared,
    /// The variable that `root` describes. In a CRD it is `None`, as the server takes any name for `self` there.
    pub variable: Option<&'s str>,
    /// Limits to assume in the place of the schema's.
    pub caps: &'s [Cap<'s>],
}

/// A value whose size a keyword can limit.
#[derive(Clone)]
pub(crate) struct Cap<'s> {
    pub declared: &'s Declared,
    /// The way to it from the root, as in `.ports[*].name`.
    pub place: String,
    pub limit: Limit,
}

pub(crate) struct Estimate<'s> {
    pub cost: u64,
    /// The values with a limit whose sizes were asked for, each with its steps from the root.
    pub(super) read: Vec<(&'s Declared, Trail, &'static str)>,
    pub(super) trails: Trails<'s>,
}

impl<'s> Estimate<'s> {
    /// The values whose limits may change the cost.
    pub fn caps(&self) -> Vec<Cap<'s>> {
        let mut caps = Vec::<Cap<'s>>::new();
        for &(declared, trail, last) in &self.read {
            let is_new = caps.len() < 16 && !caps.iter().any(|cap| ptr::eq(cap.declared, declared));
            let Some(limit) = declared.limit.filter(|_| is_new) else { continue };
            let steps = self.trails.steps(trail).iter().skip(1).chain([&last]).filter(|step| !step.is_empty());
            let place = steps
                .map(|step| if step.starts_with('@') { "[*]".into() } else { format!(".{}", unescaped(step)) })
                .collect();
            caps.push(Cap { declared, place, limit });
        }
        caps
    }
}

/// Prints a cost. One that rests on a size which the server does not know is only a very large number.
pub(crate) fn shown_cost(cost: u64) -> String {
    if cost >= 1 << 60 { "unbounded".into() } else { cost.to_string() }
}
