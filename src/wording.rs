//! Small pieces of English that messages share.

use std::fmt::Display;

/// `1234567` as `1,234,567`.
pub fn number(n: u64) -> String {
    indicatif::HumanCount(n).to_string()
}

/// `1 test`, `2,000 tests`.
pub fn count(n: impl TryInto<u64>, noun: &str) -> String {
    let n = n.try_into().unwrap_or(u64::MAX);
    match noun.strip_suffix("ty") {
        _ if n == 1 => format!("1 {noun}"),
        Some(stem) => format!("{} {stem}ties", number(n)),
        None => format!("{} {noun}s", number(n)),
    }
}

/// `3 tests and 1 property`, without a kind of which there is none.
pub fn detectors(tests: u64, properties: u64) -> String {
    match (tests, properties) {
        (_, 0) => count(tests, "test"),
        (0, _) => count(properties, "property"),
        _ => format!("{} and {}", count(tests, "test"), count(properties, "property")),
    }
}

/// The first few items, and how many more there are.
pub fn some_of(items: &[impl Display]) -> String {
    first_of(items, 5)
}

pub fn first_of(items: &[impl Display], most: usize) -> String {
    let shown: Vec<String> = items.iter().take(most).map(ToString::to_string).collect();
    match items.len().saturating_sub(most) {
        0 => shown.join(", "),
        more => format!("{} and {} more", shown.join(", "), number(more as u64)),
    }
}

/// The known name that `typed` is most likely a slip for.
pub fn nearest<S: AsRef<str>>(typed: &str, known: impl IntoIterator<Item = S>) -> Option<S> {
    nearest_few(typed, known, 1).pop()
}

pub fn nearest_few<S: AsRef<str>>(typed: &str, known: impl IntoIterator<Item = S>, most: usize) -> Vec<S> {
    let typed = typed.to_lowercase();
    let rated = known.into_iter().map(|name| (strsim::jaro_winkler(&typed, &name.as_ref().to_lowercase()), name));
    let mut near: Vec<(f64, S)> = rated.filter(|(likeness, _)| *likeness > 0.7).collect();
    near.sort_by(|a, b| b.0.total_cmp(&a.0));
    near.into_iter().take(most).map(|(_, name)| name).collect()
}

/// `; did you mean `x`?`, or nothing.
pub fn did_you_mean<S: AsRef<str>>(typed: &str, known: impl IntoIterator<Item = S>) -> String {
    nearest(typed, known).map_or_else(String::new, |name| format!("; did you mean `{}`?", name.as_ref()))
}

/// Users' text made safe for a terminal: control characters are shown, not obeyed.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        if c.is_control() && c != '\n' && c != '\t' {
            shown.extend(c.escape_default());
        } else {
            shown.push(c);
        }
    }
    shown
}

/// Rounded down, so that only a full score reads 100%.
pub fn percent(ratio: f64) -> String {
    format!("{:.1}%", (ratio * 1000.0 + 1e-9).floor() / 10.0)
}

pub fn shortened(text: &str, most_characters: usize) -> String {
    match text.char_indices().nth(most_characters) {
        Some((cut, _)) => format!("{}...", &text[..cut]),
        None => text.to_owned(),
    }
}

/// Two texts cut short, from a little before where they first differ.
pub fn around_difference(texts: [&str; 2], most_characters: usize) -> [String; 2] {
    let shared = texts[0].chars().zip(texts[1].chars()).take_while(|(a, b)| a == b).count();
    let skipped = if shared > most_characters * 2 / 3 { shared - most_characters / 3 } else { 0 };
    let rest = |text: &str| shortened(&text.chars().skip(skipped).collect::<String>(), most_characters);
    texts.map(|text| format!("{}{}", if skipped > 0 { "..." } else { "" }, rest(text)))
}

/// A caution, if there are several.
pub fn mixed_machines<'a>(machines: impl IntoIterator<Item = &'a str>) -> Option<String> {
    let machines = Vec::from_iter(std::collections::BTreeSet::from_iter(machines));
    (machines.len() > 1).then(|| {
        format!("the costs were measured on different machines, and do not compare exactly: {}", some_of(&machines))
    })
}

/// The first items, each on a new, indented line.
pub fn listed(items: &[impl Display]) -> String {
    const MOST: usize = 20;
    let more = (items.len() > MOST).then(|| format!("and {} more", number((items.len() - MOST) as u64)));
    items.iter().take(MOST).map(ToString::to_string).chain(more).map(|item| format!("\n  {item}")).collect()
}
