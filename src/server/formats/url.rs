//! URLs as Go's `net/url` reads them. The `url` crate follows browsers, which mend what Go refuses or keeps.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, percent_encode};

/// What Go escapes in a path.
#[rustfmt::skip]
const IN_PATH: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-').remove(b'_').remove(b'.').remove(b'~').remove(b'$').remove(b'&').remove(b'+').remove(b',')
    .remove(b'/').remove(b':').remove(b';').remove(b'=').remove(b'@');

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Url {
    pub scheme: String,
    /// With the port.
    pub host: String,
    pub escaped_path: String,
    /// What follows the scheme in `mailto:a`, or the user before a host.
    other: String,
    query: Option<String>,
    fragment: String,
}

fn has_only(text: &str, punctuation: &str) -> bool {
    text.chars().all(|c| c.is_ascii_alphanumeric() || punctuation.contains(c))
}

fn has_sound_escapes(text: &str) -> bool {
    text.split('%').skip(1).all(|after| after.get(..2).is_some_and(|hex| hex.bytes().all(|c| c.is_ascii_hexdigit())))
}

fn unescaped(text: &str) -> Option<String> {
    has_sound_escapes(text).then(|| percent_decode_str(text).decode_utf8_lossy().into())
}

impl Url {
    /// Whether `url.ParseRequestURI` takes it: an absolute URL, or an absolute path.
    pub fn is_request_uri(text: &str) -> bool {
        Self::read(text, true).is_some()
    }

    /// As CEL's `url`, which checks with `url.ParseRequestURI` and then reads with `url.Parse`.
    pub fn parse(text: &str) -> Option<Self> {
        Self::read(text, true)?;
        let (text, fragment) = text.split_once('#').unwrap_or((text, ""));
        Some(Self { fragment: unescaped(fragment)?, ..Self::read(text, false)? })
    }

    fn read(text: &str, is_request: bool) -> Option<Self> {
        if text == "*" {
            return Some(Self { escaped_path: text.into(), ..Self::default() });
        }
        if text.contains(|c: char| c.is_ascii_control()) {
            return None;
        }
        let is_scheme = |word: &str| word.starts_with(|c: char| c.is_ascii_alphabetic()) && has_only(word, "+-.");
        let (scheme, rest) = text.split_once(':').filter(|split| is_scheme(split.0)).unwrap_or(("", text));
        let (mut rest, query) = rest.split_once('?').map_or((rest, None), |(rest, query)| (rest, Some(query.into())));
        let mut url = Self { scheme: scheme.to_ascii_lowercase(), query, ..Self::default() };
        if !rest.starts_with('/') {
            return (!scheme.is_empty()).then(|| Self { other: rest.into(), ..url });
        }
        let may_have_host = !scheme.is_empty() || !is_request && !rest.starts_with("///");
        if let Some(after) = rest.strip_prefix("//").filter(|_| may_have_host) {
            let authority;
            (authority, rest) = after.split_at_checked(after.find('/').unwrap_or(after.len()))?;
            let (user, host) = authority.rsplit_once('@').unwrap_or(("", authority));
            url.other = unescaped(user).filter(|_| has_only(user, "-._:~!$&'()*+,;=%@"))?;
            url.host = read_host(host)?;
        }
        url.escaped_path = match has_only(rest, "-_.~$&+,/:;=@!'()*[]%") {
            true => rest.into(),
            false => percent_encode(&percent_decode_str(rest).collect::<Vec<_>>(), IN_PATH).to_string(),
        };
        has_sound_escapes(rest).then_some(url)
    }

    /// The host without brackets, and the port or nothing.
    pub fn host_and_port(&self) -> (&str, &str) {
        let (host, port) = self.host.rsplit_once(':').filter(|split| is_port(split.1)).unwrap_or((&self.host, ""));
        (host.strip_prefix('[').and_then(|host| host.strip_suffix(']')).unwrap_or(host), port)
    }

    /// Go passes over the pairs that it cannot read.
    pub fn query_pairs(&self) -> impl Iterator<Item = (String, String)> {
        let pairs = self.query.as_deref().unwrap_or_default().split('&');
        pairs.filter(|pair| !pair.is_empty() && !pair.contains(';')).filter_map(|pair| {
            let pair = pair.replace('+', " ");
            let (key, value) = pair.split_once('=').unwrap_or((&pair, ""));
            unescaped(key).zip(unescaped(value))
        })
    }

    pub fn byte_length(&self) -> usize {
        let parts = [&self.scheme, &self.host, &self.escaped_path, &self.other, &self.fragment];
        parts.into_iter().chain(&self.query).map(String::len).sum()
    }
}

fn is_port(text: &str) -> bool {
    text.bytes().all(|c| c.is_ascii_digit())
}

fn read_host(host: &str) -> Option<String> {
    let has_sound_port = match host.starts_with('[') {
        true => {
            host.rsplit_once(']').is_some_and(|(_, end)| end.is_empty() || end.strip_prefix(':').is_some_and(is_port))
        }
        false => host.rsplit_once(':').is_none_or(|split| is_port(split.1)),
    };
    let has_sound_letters = host.split(|c: char| !c.is_ascii()).all(|part| has_only(part, "-_.~!$&'()*+,;=:[]<>\"%"));
    // Only a percent sign and what is not ASCII may be escaped.
    let is_needed = |escape: &str| escape.starts_with("25") || !escape.starts_with(|c| ('0'..'8').contains(&c));
    unescaped(host).filter(|_| has_sound_port && has_sound_letters && host.split('%').skip(1).all(is_needed))
}
