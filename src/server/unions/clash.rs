//! What a search for clashes finds.

use crate::value::path::Path;

/// Why the server will refuse an object.
pub(crate) enum Clash<'a> {
    /// Two members of the struct at `holder`. Where one depends on the other, it is the first. With
    /// `may_be_bare`, the struct is valid with neither.
    Members { holder: Path<'a>, members: [Path<'a>; 2], may_be_bare: bool },
    /// Two items that agree in `keys`, or one key in two maps.
    Repeat { items: [Path<'a>; 2], keys: &'static [&'static str] },
    /// An item without the `key` that it needs once it has company.
    Nameless { item: Path<'a>, key: &'static str },
    /// A struct that has none of the members of which it needs one.
    Bare { holder: Path<'a>, members: &'static [&'static str] },
}
