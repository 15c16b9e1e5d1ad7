//! A digest of the values that a finding is about, by which a baseline tells one change of a field from the next.

use ring::digest::{SHA256, digest};
use write_guard_policy::internal::review::findings::Evidence;
use write_guard_policy::internal::server::privacy::{holds_private, is_private};
use write_guard_policy::internal::value::json::Json;
use write_guard_policy::internal::value::path::Path;

const BYTES: usize = 8;
/// A longer digest of a private value would confirm a guess at it.
const BYTES_IF_PRIVATE: usize = 2;

#[derive(Clone, Copy)]
pub struct Fingerprint {
    digest: [u8; BYTES],
    is_private: bool,
}

impl Fingerprint {
    /// Baselines hold these, so what goes into one must stay as it is.
    pub fn of(path: &Path<'_>, evidence: &Evidence<'_>) -> Option<Self> {
        let values = match *evidence {
            Evidence::Change(values) => values,
            // What is wrong with a list or a map is seldom all of it.
            Evidence::Invalid { value, .. } if !value.is_map() && !value.is_list() => [Json::Null, value],
            _ => return None,
        };
        let [old, new] = values;
        let digest = *digest(&SHA256, format!("[{old},{new}]").as_bytes()).as_ref().first_chunk()?;
        Some(Self { digest, is_private: is_private("", path) || values.into_iter().any(holds_private) })
    }

    /// In hexadecimal, for an object of this kind.
    pub fn text(self, kind: &str) -> String {
        let is_private = self.is_private || is_private(kind, &Path::default());
        self.digest[..if is_private { BYTES_IF_PRIVATE } else { BYTES }]
            .iter()
            .map(|byte| format!("{byte:02x}"))
            .collect()
    }
}
