//! The string formats that only built-in kinds use. Those that CRDs and CEL share are in `write_guard_server::formats`.

pub(crate) mod addresses;
pub(crate) mod names;
pub(crate) mod paths;
pub(crate) mod schedule;
pub(crate) mod time_zone;
