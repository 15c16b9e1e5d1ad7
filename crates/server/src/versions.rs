//! Sets of Kubernetes releases.

use std::fmt;

/// A set of supported Kubernetes releases, with one bit for each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Versions(u16);

impl Versions {
    /// The minor number of the oldest supported release.
    pub const OLDEST: u32 = 32;
    /// The minor number of the newest supported release.
    pub const NEWEST: u32 = 37;
    /// Every supported release.
    pub const ALL: Self = Self::range(Self::OLDEST, Self::NEWEST);

    /// The releases from `first` to `last` inclusive, by their minor numbers.
    pub const fn range(first: u32, last: u32) -> Self {
        Self((2 << (last - Self::OLDEST)) - (1 << (first - Self::OLDEST)))
    }

    /// The releases from this minor number on.
    pub const fn since(first: u32) -> Self {
        Self::range(first, Self::NEWEST)
    }

    /// The releases up to and including this minor number.
    pub const fn until(last: u32) -> Self {
        Self::range(Self::OLDEST, last)
    }

    /// Reads one supported release, written as `1.34`, `v1.34` or `v1.34.3`.
    pub fn parse(text: &str) -> Option<Self> {
        let minor = text.strip_prefix('v').unwrap_or(text).strip_prefix("1.")?.split('.').next()?.parse().ok()?;
        (Self::OLDEST..=Self::NEWEST).contains(&minor).then(|| Self::range(minor, minor))
    }

    /// The releases of this set that are not in `other`.
    pub const fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    /// The releases that are in both sets.
    pub const fn and(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    /// Whether this set has no release.
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// Whether this set contains all of `other`.
    pub fn include(self, other: Self) -> bool {
        other.without(self).0 == 0
    }

    /// Whether the cluster may run a release newer than any supported one, because no particular release was chosen.
    pub fn may_be_later(self) -> bool {
        self == Self::ALL
    }

    /// Whether the two sets have a release in common.
    pub fn meet(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

impl fmt::Display for Versions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let minors = (Self::OLDEST..=Self::NEWEST).filter(|minor| self.include(Self::range(*minor, *minor)));
        f.write_str(&minors.map(|minor| format!("1.{minor}")).collect::<Vec<_>>().join(", "))
    }
}
