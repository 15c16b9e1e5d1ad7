//! A digest of the values that a finding is about, by which a baseline tells one change of a field from the next.

use ring::digest::{SHA256, digest};
use write_guard_policy::claim::{Claim, Evidence};
use write_guard_server::privacy::{holds_private, is_private};
use write_guard_value::json::Json;
use write_guard_value::path::Path;

const BYTES: usize = 8;
/// A longer digest of a private value would confirm a guess at it.
const BYTES_IF_PRIVATE: usize = 2;

/// The digest in hexadecimal, for a claim about an object of this kind. Users' baselines hold these digests, so what
/// goes into one must never change.
pub fn of(claim: &Claim<'_, '_>, kind: &str) -> Option<String> {
    let [old, new] = match claim.evidence {
        Evidence::Change(values) => values,
        // What is wrong with a list or a map is seldom all of it.
        Evidence::Invalid { value, .. } if !value.is_map() && !value.is_list() => [Json::Null, value],
        _ => return None,
    };
    let is_private =
        is_private(kind, &Path::default()) || is_private("", claim.path) || holds_private(old) || holds_private(new);
    Some(sha256(&format!("[{old},{new}]"), if is_private { BYTES_IF_PRIVATE } else { BYTES }))
}

/// The first bytes of a text's SHA-256 digest, in hexadecimal.
pub fn sha256(text: &str, bytes: usize) -> String {
    digest(&SHA256, text.as_bytes()).as_ref().iter().take(bytes).map(|byte| format!("{byte:02x}")).collect()
}
