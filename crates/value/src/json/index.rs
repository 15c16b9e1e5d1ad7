//! Finds where each object and array in a JSON text ends, so that the parser can skip one without reading it.
//!
//! The scan takes 64 bytes at a time, and checks only that strings end and brackets balance. The rest of the syntax is
//! checked when a part is parsed.

/// The size of one object or array. Extents are listed in the order of their opening brackets.
#[derive(Clone, Copy)]
pub(super) struct Extent {
    /// The length of the text, including both brackets.
    pub bytes: u32,
    /// How many of the following extents lie inside it.
    pub nested: u32,
}

pub(super) struct Index {
    pub extents: Vec<Extent>,
    /// The deepest nesting.
    pub depth: usize,
}

const BLOCK: usize = 64;
pub(super) const LANE: usize = 16;
/// The one bit in which `[` differs from `{`, and `]` from `}`.
const SQUARE_OR_CURLY: u8 = 0x20;

/// Scans a JSON text. Returns `None` if a string or a bracket is left open.
pub(super) fn index(text: &[u8]) -> Option<Index> {
    u32::try_from(text.len()).ok()?;
    let (blocks, rest) = text.as_chunks::<BLOCK>();
    let mut last = [b' '; BLOCK];
    last.get_mut(..rest.len())?.copy_from_slice(rest);
    let mut strings = Strings::default();
    let mut extents: Vec<Extent> = Vec::with_capacity(text.len() / 32);
    let mut innermost = u32::MAX;
    let mut depth = 0;
    let mut deepest = 0;
    let mut offset = 0;
    for number in 0..=blocks.len() {
        let block = blocks.get(number).unwrap_or(&last);
        let mut brackets = block_mask(block, SQUARE_OR_CURLY, *b"{}") & !strings.within(block);
        while brackets != 0 {
            let at = brackets.trailing_zeros();
            brackets &= brackets - 1;
            // Until its bracket closes, an extent stores its start offset and the index of its parent instead.
            if block.get(at as usize % BLOCK)? | SQUARE_OR_CURLY == b'{' {
                extents.push(Extent { bytes: offset + at, nested: innermost });
                innermost = extents.len() as u32 - 1;
                depth += 1;
                deepest = deepest.max(depth);
            } else {
                let nested = (extents.len() as u32).wrapping_sub(innermost).wrapping_sub(1);
                let open = extents.get_mut(innermost as usize)?;
                innermost = open.nested;
                *open = Extent { bytes: offset + at + 1 - open.bytes, nested };
                depth -= 1;
            }
        }
        offset = offset.wrapping_add(BLOCK as u32);
    }
    (depth == 0 && strings.open == 0).then_some(Index { extents, depth: deepest })
}

/// The state of string scanning that carries over from one block to the next.
#[derive(Default)]
struct Strings {
    /// All bits are set if the previous block ended inside a string.
    open: u64,
    /// This is 1 if the previous block ended with a backslash that escapes this block's first byte.
    escape: u64,
}

impl Strings {
    /// Returns a mask with a bit set for each byte of the block that is inside a string.
    #[inline(always)]
    fn within(&mut self, block: &[u8; BLOCK]) -> u64 {
        let mut escaped = std::mem::take(&mut self.escape);
        let mut backslashes = if has_backslash(block) { block_mask(block, 0, [b'\\'; 2]) & !escaped } else { 0 };
        while backslashes != 0 {
            let first = backslashes & backslashes.wrapping_neg();
            escaped |= first << 1;
            self.escape = first >> 63;
            backslashes &= !(first | first << 1);
        }
        // Each quote flips all the bits after it.
        let quotes = block_mask(block, 0, [b'"'; 2]) & !escaped;
        let spread = |bits: u64, by: u32| bits ^ bits << by;
        let within = spread(spread(spread(spread(spread(spread(quotes, 1), 2), 4), 8), 16), 32) ^ self.open;
        self.open = (within as i64 >> 63) as u64;
        within
    }
}

/// Returns a mask of the block's bytes that equal either wanted byte once `ignored_bits` are set in them. The four
/// lanes are written out because the module is optimised for size, so the compiler unrolls no loops.
#[inline(always)]
fn block_mask(block: &[u8; BLOCK], ignored_bits: u8, wanted: [u8; 2]) -> u64 {
    let [a, b, c, d] = block.as_chunks().0 else { return 0 };
    u64::from(lane_mask(a, ignored_bits, wanted))
        | u64::from(lane_mask(b, ignored_bits, wanted)) << 16
        | u64::from(lane_mask(c, ignored_bits, wanted)) << 32
        | u64::from(lane_mask(d, ignored_bits, wanted)) << 48
}

/// Most blocks have no backslash, and finding that out is cheaper than building their mask.
#[cfg(target_arch = "wasm32")]
#[inline(always)]
fn has_backslash(block: &[u8; BLOCK]) -> bool {
    use std::arch::wasm32::{u8x16_eq, u8x16_splat, v128_any_true, v128_or};
    let [a, b, c, d] = block.as_chunks().0 else { return false };
    let find = |lane| u8x16_eq(load(lane), u8x16_splat(b'\\'));
    v128_any_true(v128_or(v128_or(find(a), find(b)), v128_or(find(c), find(d))))
}

#[cfg(not(target_arch = "wasm32"))]
fn has_backslash(block: &[u8; BLOCK]) -> bool {
    block.contains(&b'\\')
}

#[cfg(target_arch = "wasm32")]
#[inline(always)]
fn load(lane: &[u8; LANE]) -> std::arch::wasm32::v128 {
    let bytes = u128::from_le_bytes(*lane);
    std::arch::wasm32::u64x2(bytes as u64, (bytes >> 64) as u64)
}

/// Returns a mask of the lane's bytes that equal `a` or `b` once `ignored_bits` are set in them.
#[cfg(target_arch = "wasm32")]
#[inline(always)]
pub(super) fn lane_mask(lane: &[u8; LANE], ignored_bits: u8, [a, b]: [u8; 2]) -> u16 {
    use std::arch::wasm32::{u8x16_bitmask, u8x16_eq, u8x16_splat, v128_or};
    let bytes = v128_or(load(lane), u8x16_splat(ignored_bits));
    u8x16_bitmask(v128_or(u8x16_eq(bytes, u8x16_splat(a)), u8x16_eq(bytes, u8x16_splat(b))))
}

/// Does the same for the command, eight bytes at a time in an ordinary number.
#[cfg(not(target_arch = "wasm32"))]
#[inline(always)]
pub(super) fn lane_mask(lane: &[u8; LANE], ignored_bits: u8, [a, b]: [u8; 2]) -> u16 {
    let each = |byte| u64::from_le_bytes([byte; 8]);
    let half = |bytes: &[u8; 8]| {
        let bytes = u64::from_le_bytes(*bytes) | each(ignored_bits);
        // The top bit of a byte ends up set unless the byte is zero, and no sum carries into the next byte.
        let nonzero = |bytes: u64| ((bytes & each(0x7f)) + each(0x7f)) | bytes;
        let equal = !(nonzero(bytes ^ each(a)) & nonzero(bytes ^ each(b))) & each(0x80);
        // The product gathers those eight bits in its top byte.
        ((equal >> 7).wrapping_mul(0x0102_0408_1020_4080) >> 56) as u16
    };
    let [low, high] = lane.as_chunks().0 else { return 0 };
    half(low) | half(high) << 8
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lanes_mask_has_each_wanted_byte_and_no_other() {
        for byte in 0..=u8::MAX {
            for at in 0..LANE {
                let mut lane = [b'['; LANE];
                lane.iter_mut().skip(at).take(1).for_each(|place| *place = byte);
                let is_bracket = b"[]{}".contains(&byte);
                assert_eq!(lane_mask(&lane, SQUARE_OR_CURLY, *b"{}"), !(u16::from(!is_bracket) << at));
                assert_eq!(lane_mask(&lane, 0, [b'"'; 2]), u16::from(byte == b'"') << at);
            }
        }
    }
}
