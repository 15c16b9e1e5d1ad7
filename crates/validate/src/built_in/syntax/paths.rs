//! Paths of files.

use write_guard_server::formats::{Format, format};

pub(crate) static ABSOLUTE: Format = format("", |path| path.starts_with('/'), "an absolute path");
pub(crate) static WITHOUT_PARENT: Format = format("", stays_below, "a path without '..'");
pub(crate) static RELATIVE: Format = format("", is_relative, "a relative path without '..'");
/// A file in a volume that the kubelet writes. It keeps the names that start with two dots for itself.
pub(crate) static IN_VOLUME: Format = format(
    "",
    |path| is_relative(path) && !path.starts_with(".."),
    "a relative path that neither starts with '..' nor goes through it",
);

fn stays_below(path: &str) -> bool {
    !path.split('/').any(|part| part == "..")
}

fn is_relative(path: &str) -> bool {
    !path.starts_with('/') && stays_below(path)
}
