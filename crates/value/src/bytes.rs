//! A faster comparison of texts, for the keys and the unparsed values that every request is full of.

/// Like `a == b`, but compares many bytes at a time, because `memcmp` on wasm compares one at a time. The first and the
/// last block of a text may overlap.
#[inline(always)]
pub fn same_bytes(a: &str, b: &str) -> bool {
    #[inline(always)]
    fn same_ends<const N: usize, T: Eq>(a: &[u8], b: &[u8], read: fn([u8; N]) -> T) -> bool {
        let same = |a: Option<&[u8; N]>, b: Option<&[u8; N]>| a.zip(b).is_some_and(|(a, b)| read(*a) == read(*b));
        same(a.first_chunk(), b.first_chunk()) && same(a.last_chunk(), b.last_chunk())
    }
    let (a, b) = (a.as_bytes(), b.as_bytes());
    a.len() == b.len()
        && match a.len() {
            0..4 => a.iter().zip(b).all(|(a, b)| a == b),
            4..8 => same_ends(a, b, u32::from_ne_bytes),
            8..16 => same_ends(a, b, u64::from_ne_bytes),
            _ => {
                let mut blocks = a.as_chunks().0.iter().zip(b.as_chunks().0);
                same_ends(a, b, u128::from_ne_bytes)
                    && blocks.all(|(a, b)| u128::from_ne_bytes(*a) == u128::from_ne_bytes(*b))
            }
        }
}
