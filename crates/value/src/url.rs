//! Finds the passwords in the URLs that a text holds.

use std::ops::Range;

/// What stands in place of a private value.
pub const HIDDEN: &str = "<hidden>";

/// Parameters of a query that carry a password, as in JDBC's and libpq's URLs.
const PARAMETERS: [&str; 3] = ["password=", "passwd=", "pwd="];

/// Whether some URL in the text has a password.
pub fn has_password(text: &str) -> bool {
    !passwords(text).is_empty()
}

/// Replaces the password of each URL in the text with [`HIDDEN`].
pub fn without_passwords(mut text: String) -> String {
    let (mut shown, mut copied) = (String::new(), 0);
    for password in passwords(&text) {
        shown.extend([text.get(copied..password.start).unwrap_or_default(), HIDDEN]);
        copied = password.end;
    }
    text.replace_range(..copied, &shown);
    text
}

/// Returns the byte ranges of the passwords, in order. A URL parser would miss some, because people do not escape their
/// passwords.
fn passwords(text: &str) -> Vec<Range<usize>> {
    let (mut found, mut end) = (Vec::new(), 0);
    while let Some(scheme_end) = text.get(end..).and_then(|rest| memchr::memmem::find(rest.as_bytes(), b"://")) {
        let is_web =
            text.get(..end + scheme_end).is_some_and(|scheme| scheme.ends_with("http") || scheme.ends_with("https"));
        let start = end + scheme_end + 3;
        let rest = text.get(start..).unwrap_or_default();
        let length = rest.bytes().take_while(|byte| !byte.is_ascii_whitespace()).count();
        // A list of URLs has no spaces, so each ends where the next one's `://` begins.
        let word = rest.get(..length).unwrap_or_default();
        for (index, url) in word.split("://").enumerate() {
            let offset = url.as_ptr().addr() - text.as_ptr().addr();
            let in_user = password_before_host(url).or_else(|| token_before_host(url).filter(|_| is_web && index == 0));
            let in_query = password_in_query(url, in_user.as_ref().map_or(0, |password| password.end));
            found.extend(in_user.into_iter().chain(in_query).map(|range| offset + range.start..offset + range.end));
        }
        end = start + length;
    }
    found
}

/// Finds the password in `user:password@host`, given a URL without its scheme. In `host:5000/image@sha256` the colon
/// begins a port instead.
fn password_before_host(url: &str) -> Option<Range<usize>> {
    let (credentials, _) = url.rsplit_once('@')?;
    let (user, password) = credentials.split_once(':')?;
    let is_port = password.trim_start_matches(|c: char| c.is_ascii_digit()).starts_with('/')
        && password.starts_with(|c: char| c.is_ascii_digit());
    (!password.is_empty() && !is_port && !user.contains(['/', '['])).then_some(user.len() + 1..credentials.len())
}

/// Finds the token in `token@host`. Git hosts accept a token in place of the user's name.
fn token_before_host(url: &str) -> Option<Range<usize>> {
    let (token, _) = url.split('/').next()?.rsplit_once('@')?;
    (!token.is_empty()).then_some(0..token.len())
}

fn password_in_query(url: &str, from: usize) -> Option<Range<usize>> {
    let rest = url.get(from..)?.to_ascii_lowercase();
    let start = PARAMETERS.iter().filter_map(|name| Some(rest.find(name)? + name.len())).min()?;
    (start < rest.len()).then_some(from + start..url.len())
}
