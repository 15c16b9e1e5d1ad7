//! The ways in which the values of an object can clash.

use write_guard_value::path::Path;

/// Why the server will refuse an object.
pub enum Clash<'a> {
    /// Two members of a struct exclude one another.
    Members {
        /// The path of the struct.
        holder: Path<'a>,
        /// The two members. If one is allowed only with some value of the other, it comes first.
        members: [Path<'a>; 2],
        /// Whether the struct is valid with neither.
        allows_neither: bool,
    },
    /// Two list items have the same keys, or two maps have the same key.
    Repeat {
        /// The two items, or the key in each map.
        items: [Path<'a>; 2],
        /// The members in which the items agree. It is empty for maps.
        keys: &'static [&'static str],
    },
    /// An item lacks a member that is required when its list has several items.
    MissingKey {
        /// The path of the item.
        item: Path<'a>,
        /// The missing member.
        key: &'static str,
    },
    /// A struct needs one of several members, and has none.
    NoneSet {
        /// The path of the struct.
        holder: Path<'a>,
        /// The members of which it needs one.
        members: &'static [&'static str],
    },
}
