//! CEL functions for semantic versions.

use semver::Version;

use super::declare::Form::{Global, Method};
use super::declare::{Args, Declaration, function};
use crate::cel::error::{Result, Unsupported, fails, mistyped, unsupported};
use crate::cel::scalar::Scalar;

pub(super) const FUNCTIONS: &[Declaration] = &[
    ("semver", Global(1), function!(|a| Scalar::Version(parsed(&a)?.ok_or_else(fails)?))),
    ("semver", Global(2), function!(|a| Scalar::Version(parsed(&a)?.ok_or_else(fails)?))),
    ("isSemver", Global(1), function!(|a| parsed(&a)?.is_some())),
    ("isSemver", Global(2), function!(|a| parsed(&a)?.is_some())),
    ("major", Method(0), function!(|a| version(&a)?.major.cast_signed())),
    ("minor", Method(0), function!(|a| version(&a)?.minor.cast_signed())),
    ("patch", Method(0), function!(|a| version(&a)?.patch.cast_signed())),
];

fn version<'a>(args: &'a Args<'_, '_>) -> Result<&'a Version> {
    if let Scalar::Version(version) = args.scalar(0)? { Ok(version) } else { Err(mistyped()) }
}

fn parsed(args: &Args<'_, '_>) -> Result<Option<Version>> {
    let text = args.text(0)?;
    // Copying or comparing a version is charged as one unit, so its length must be bounded.
    if text.len() > 256 {
        return Err(unsupported(Unsupported::LongVersion));
    }
    let normalizes = args.has(1) && args.flag(1)?;
    Ok(Version::parse(&if normalizes { normalized(text) } else { text.into() }).ok())
}

/// Removes a leading `v` and leading zeros, and fills in a missing minor or patch number.
fn normalized(text: &str) -> String {
    let mut parts = text.strip_prefix('v').unwrap_or(text).splitn(3, '.').map(|part| {
        let trimmed = part.trim_start_matches('0');
        if part.len() <= 1 {
            part.into()
        } else if trimmed.starts_with(|c: char| c.is_ascii_digit()) {
            trimmed.into()
        } else {
            format!("0{trimmed}")
        }
    });
    [(); 3].map(|()| parts.next().unwrap_or_else(|| "0".into())).join(".")
}
