//! A CronJob's schedule. No crate has the server's dialect: they take 7 for Sunday, `L`, `W` and `#`, or need seconds.

use write_guard_server::formats::parse_go_duration;

/// Why the server cannot read a schedule.
pub(crate) struct Flaw {
    /// What it demands, as a clause.
    pub demand: String,
    /// A valid schedule that probably means the same.
    pub nearest: Option<String>,
}

struct Field {
    name: &'static str,
    least: u64,
    most: u64,
    /// The names of the values, from the least on.
    words: &'static [&'static str],
}

const MONTHS: [&str; 12] = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
const FIELDS: [Field; 5] = [
    Field { name: "minute", least: 0, most: 59, words: &[] },
    Field { name: "hour", least: 0, most: 23, words: &[] },
    Field { name: "day of the month", least: 1, most: 31, words: &[] },
    Field { name: "month", least: 1, most: 12, words: &MONTHS },
    Field { name: "weekday", least: 0, most: 6, words: &["sun", "mon", "tue", "wed", "thu", "fri", "sat"] },
];
const NAMES: [&str; 7] = ["@yearly", "@annually", "@monthly", "@weekly", "@daily", "@midnight", "@hourly"];

/// Reads a schedule that has no time zone in it.
pub(crate) fn flaw_of(schedule: &str) -> Option<Flaw> {
    let demand = demand_on(schedule)?;
    Some(Flaw { demand, nearest: mended(schedule).filter(|mended| demand_on(mended).is_none()) })
}

fn demand_on(schedule: &str) -> Option<String> {
    if schedule.starts_with('@') {
        let is_interval = || schedule.strip_prefix("@every ").is_some_and(|time| parse_go_duration(time).is_some());
        let demand = || format!("it must be one of {}, or like @every 1h30m", NAMES.join(", "));
        return (!NAMES.contains(&schedule) && !is_interval()).then(demand);
    }
    if schedule.split_whitespace().count() != FIELDS.len() {
        return Some("it must be five fields (minute, hour, day, month, weekday), or a name such as @daily".into());
    }
    let (field, _) = FIELDS.iter().zip(schedule.split_whitespace()).find(|(field, text)| !field.takes(text))?;
    let Field { name, least, most, words } = field;
    let by_name = words.first().zip(words.last()).map(|(first, last)| format!(" or {first} to {last}"));
    Some(format!(
        "its {name} must be * or from {least} to {most}{}, alone, in rising ranges, or with a step of 1 or more",
        by_name.unwrap_or_default()
    ))
}

impl Field {
    fn takes(&self, text: &str) -> bool {
        text.split(',').filter(|range| !range.is_empty()).all(|range| self.takes_range(range))
    }

    fn takes_range(&self, text: &str) -> bool {
        let (range, step) = text.split_once('/').unwrap_or((text, "1"));
        let (first, last) = range.split_once('-').unwrap_or((range, range));
        let is_rising = || self.value(first).zip(self.value(last)).is_some_and(|(first, last)| first <= last);
        step.parse::<i64>().is_ok_and(|step| step > 0) && (matches!(first, "*" | "?") || is_rising())
    }

    fn value(&self, text: &str) -> Option<u64> {
        let by_name = (self.least..).zip(self.words).find(|(_, word)| word.eq_ignore_ascii_case(text));
        by_name.map(|(value, _)| value).or(text.parse().ok()).filter(|value| (self.least..=self.most).contains(value))
    }
}

/// Rewrites what other schedulers take: seconds, 7 for Sunday, the hour 24, and names in full.
fn mended(schedule: &str) -> Option<String> {
    if schedule.starts_with('@') {
        return Some(schedule.trim().to_lowercase());
    }
    let mut texts: Vec<_> = schedule.split_whitespace().collect();
    if texts.len() == FIELDS.len() + 1 && texts.first() == Some(&"0") {
        texts.remove(0);
    }
    let mend = |field: &Field, range: &str| {
        let past_end = (field.most + 1).to_string();
        match range.split_once('-') {
            None if field.least == 0 && range == past_end => "0".into(),
            Some(("0", last)) if last == past_end => "*".into(),
            Some((first, last)) if field.least == 0 && last == past_end => format!("{first}-{},0", field.most),
            _ if !field.words.is_empty() && range.bytes().all(|c| c.is_ascii_alphabetic() || c == b'-') => {
                range.split('-').map(|word| word.get(..3).unwrap_or(word)).collect::<Vec<_>>().join("-")
            }
            _ => range.to_owned(),
        }
    };
    let fields = FIELDS.iter().zip(&texts);
    let fields =
        fields.map(|(field, text)| text.split(',').map(|range| mend(field, range)).collect::<Vec<_>>().join(","));
    (texts.len() == FIELDS.len()).then(|| fields.collect::<Vec<_>>().join(" "))
}
