//! Semantic versions.

use semver::Version;

use super::declare::Form::{Global, Method};
use super::declare::{Args, Declaration, function};
use crate::server::cel::error::{Result, fails, mistyped, unsupported};
use crate::server::cel::scalar::Scalar;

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
    // Copies and comparisons of a version are charged as one unit each.
    if text.len() > 256 {
        return Err(unsupported("a version of more than 256 bytes"));
    }
    let normalizes = args.has(1) && args.flag(1)?;
    Ok(Version::parse(&if normalizes { normalized(text) } else { text.into() }).ok())
}

/// Allows a leading `v`, leading zeros and missing parts.
fn normalized(text: &str) -> String {
    let mut parts = text.strip_prefix('v').unwrap_or(text).splitn(3, '.').map(|part| {
        let trimmed = part.trim_start_matches('0');
        match trimmed.starts_with(|c: char| c.is_ascii_digit()) {
            _ if part.len() <= 1 => part.into(),
            true => trimmed.into(),
            false => format!("0{trimmed}"),
        }
    });
    [(); 3].map(|()| parts.next().unwrap_or_else(|| "0".into())).join(".")
}
