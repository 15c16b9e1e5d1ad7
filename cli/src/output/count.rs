//! Numbers in words.

/// Formats a number with a noun, which is plural unless the number is 1.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
