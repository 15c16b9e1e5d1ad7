//! Parses URLs as Go's `net/url` does. The `url` crate does not fit: like a browser, it repairs what Go refuses or
//! keeps.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, percent_encode};

/// The bytes that Go escapes in a path.
#[rustfmt::skip]
const IN_PATH: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-').remove(b'_').remove(b'.').remove(b'~').remove(b'$').remove(b'&').remove(b'+').remove(b',')
    .remove(b'/').remove(b':').remove(b';').remove(b'=').remove(b'@');

/// A URL in its parts.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Url {
    /// The scheme, in lower case.
    pub scheme: String,
    /// The host, including any port.
    pub host: String,
    pub(crate) escaped_path: String,
    /// The opaque part of a URL such as `mailto:a`, or the user information before a host.
    other: String,
    query: Option<String>,
    fragment: String,
}

/// Which of Go's two parsers to follow. They differ on whether `//a` names a host or a path.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Syntax {
    /// `url.ParseRequestURI`.
    RequestUri,
    /// `url.Parse`.
    Reference,
}

fn has_only(text: &str, punctuation: &str) -> bool {
    text.chars().all(|c| c.is_ascii_alphanumeric() || punctuation.contains(c))
}

fn has_valid_escapes(text: &str) -> bool {
    text.split('%').skip(1).all(|after| after.get(..2).is_some_and(|hex| hex.bytes().all(|c| c.is_ascii_hexdigit())))
}

fn unescaped(text: &str) -> Option<String> {
    has_valid_escapes(text).then(|| percent_decode_str(text).decode_utf8_lossy().into())
}

impl Url {
    /// Whether Go's `url.ParseRequestURI` accepts the text: an absolute URL, or an absolute path.
    pub fn is_request_uri(text: &str) -> bool {
        Self::read(text, Syntax::RequestUri).is_some()
    }

    /// Parses like CEL's `url`, which checks the text with `url.ParseRequestURI` and then reads it with `url.Parse`.
    pub fn parse(text: &str) -> Option<Self> {
        Self::read(text, Syntax::RequestUri)?;
        let (text, fragment) = text.split_once('#').unwrap_or((text, ""));
        Some(Self { fragment: unescaped(fragment)?, ..Self::read(text, Syntax::Reference)? })
    }

    fn read(text: &str, syntax: Syntax) -> Option<Self> {
        if text == "*" {
            return Some(Self { escaped_path: text.into(), ..Self::default() });
        }
        if text.contains(|c: char| c.is_ascii_control()) {
            return None;
        }
        let is_scheme = |word: &str| word.starts_with(|c: char| c.is_ascii_alphabetic()) && has_only(word, "+-.");
        let (scheme, rest) = text.split_once(':').filter(|(word, _)| is_scheme(word)).unwrap_or(("", text));
        let (mut rest, query) = rest.split_once('?').map_or((rest, None), |(rest, query)| (rest, Some(query.into())));
        let mut url = Self { scheme: scheme.to_ascii_lowercase(), query, ..Self::default() };
        if !rest.starts_with('/') {
            return (!scheme.is_empty()).then(|| Self { other: rest.into(), ..url });
        }
        let may_have_host = !scheme.is_empty() || syntax == Syntax::Reference && !rest.starts_with("///");
        if let Some(after) = rest.strip_prefix("//").filter(|_| may_have_host) {
            let authority;
            (authority, rest) = after.split_at_checked(after.find('/').unwrap_or(after.len()))?;
            let (user, host) = authority.rsplit_once('@').unwrap_or(("", authority));
            url.other = unescaped(user).filter(|_| has_only(user, "-._:~!$&'()*+,;=%@"))?;
            url.host = read_host(host)?;
        }
        url.escaped_path = if has_only(rest, "-_.~$&+,/:;=@!'()*[]%") {
            rest.into()
        } else {
            percent_encode(&percent_decode_str(rest).collect::<Vec<_>>(), IN_PATH).to_string()
        };
        has_valid_escapes(rest).then_some(url)
    }

    /// Whether it has a user's name, a query or a fragment.
    pub fn has_extras(&self) -> bool {
        !self.other.is_empty()
            || !self.fragment.is_empty()
            || self.query.as_ref().is_some_and(|query| !query.is_empty())
    }

    /// The host without its port, and without the brackets of an IPv6 address.
    pub fn hostname(&self) -> &str {
        let (host, _) = self.split_port();
        host.strip_prefix('[').and_then(|host| host.strip_suffix(']')).unwrap_or(host)
    }

    /// The port, or an empty string if there is none.
    pub fn port(&self) -> &str {
        let (_, port) = self.split_port();
        port
    }

    fn split_port(&self) -> (&str, &str) {
        self.host.rsplit_once(':').filter(|(_, port)| is_port(port)).unwrap_or((&self.host, ""))
    }

    /// Yields the keys and values of the query. Like Go, it skips malformed pairs.
    pub fn query_pairs(&self) -> impl Iterator<Item = (String, String)> {
        let pairs = self.query.as_deref().unwrap_or_default().split('&');
        pairs.filter(|pair| !pair.is_empty() && !pair.contains(';')).filter_map(|pair| {
            let pair = pair.replace('+', " ");
            let (key, value) = pair.split_once('=').unwrap_or((&pair, ""));
            unescaped(key).zip(unescaped(value))
        })
    }

    pub(crate) fn byte_length(&self) -> usize {
        let parts = [&self.scheme, &self.host, &self.escaped_path, &self.other, &self.fragment];
        parts.into_iter().chain(&self.query).map(String::len).sum()
    }
}

fn is_port(text: &str) -> bool {
    text.bytes().all(|c| c.is_ascii_digit())
}

fn read_host(host: &str) -> Option<String> {
    let has_valid_port = if host.starts_with('[') {
        host.rsplit_once(']').is_some_and(|(_, end)| end.is_empty() || end.strip_prefix(':').is_some_and(is_port))
    } else {
        host.rsplit_once(':').is_none_or(|(_, port)| is_port(port))
    };
    let has_valid_letters = host.split(|c: char| !c.is_ascii()).all(|part| has_only(part, "-_.~!$&'()*+,;=:[]<>\"%"));
    // Only a percent sign and non-ASCII bytes may be escaped in a host.
    let is_needed = |escape: &str| escape.starts_with("25") || !escape.starts_with(|c| ('0'..'8').contains(&c));
    unescaped(host).filter(|_| has_valid_port && has_valid_letters && host.split('%').skip(1).all(is_needed))
}
