//! Whether a name in a property fits a name in the program. One of C++ or Java may leave out its first qualifiers.

/// Whether a name fits a pattern in which `*` is any text.
pub fn fits(pattern: &str, name: &str) -> bool {
    match pattern.split_once('*') {
        None => pattern == name,
        Some((head, tail)) => name.strip_prefix(head).is_some_and(|rest| {
            (0..=rest.len()).filter(|&cut| rest.is_char_boundary(cut)).any(|cut| fits(tail, &rest[cut..]))
        }),
    }
}

/// A file may be named by the end of its path.
pub fn fits_file(pattern: &str, path: &str) -> bool {
    let pattern = pattern.trim_start_matches("./");
    fits(pattern, path) || path.match_indices('/').any(|(slash, _)| fits(pattern, &path[slash + 1..]))
}

/// Whether a qualified name or one of its ends fits. After a leading `::`, only the whole name may.
fn fits_qualified(pattern: &str, name: &str, fits: impl Fn(&str, &str) -> bool) -> bool {
    // The type of a conversion may be qualified too.
    let qualifiers = &name[..name.find("operator ").unwrap_or(name.len())];
    match pattern.strip_prefix("::") {
        Some(whole) => fits(whole, name),
        None => {
            let mut separators =
                qualifiers.match_indices("::").chain(qualifiers.match_indices('.').filter(|_| !name.contains(':')));
            fits(pattern, name) || separators.any(|(at, separator)| fits(pattern, &name[at + separator.len()..]))
        }
    }
}

pub fn fits_function(pattern: &str, name: &str) -> bool {
    // In an operator's name, `*` is itself.
    let is_operator = |rest: &str| ["*", "*=", "->*"].contains(&rest) || rest.starts_with(' ');
    match pattern.rfind("operator").filter(|&at| is_operator(&pattern[at + "operator".len()..])) {
        None => fits_qualified(pattern, name, fits),
        Some(at) => fits_qualified(pattern, name, |pattern_used, name| {
            let operator = &pattern[at..];
            pattern_used
                .strip_suffix(operator)
                .zip(name.strip_suffix(operator))
                .is_some_and(|(it, name)| fits(it, name))
        }),
    }
}

/// What is written in a lambda is also written in the function around it.
pub fn fits_place(pattern: &str, function: &str) -> bool {
    fits_function(pattern, function)
        || function
            .strip_suffix("::lambda")
            .or(function.strip_suffix(".lambda"))
            .is_some_and(|it| fits_place(pattern, it))
}

/// A field follows `.` or `::`.
pub fn fits_object(pattern: &str, name: &str) -> bool {
    match pattern.contains(':') || name.contains(':') {
        true => fits_qualified(pattern, name, |it, name| fits(&it.replace("::", "."), &name.replace("::", "."))),
        false => fits(pattern, name),
    }
}

/// An entry has no wildcard, and `main` is only the program's own.
pub fn is_entry(entry: &str, function: &str) -> bool {
    if entry == "main" {
        function == entry || function.ends_with(".main")
    } else {
        fits_qualified(entry, function, |it, name| it == name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_end_of_a_qualified_name_is_enough() {
        for (pattern, name, expected) in [
            ("Lock::take", "ns::Lock::take", true),
            ("ock::take", "ns::Lock::take", false),
            ("::take", "Lock::take", false),
            ("::take", "take", true),
            ("Lock::*", "ns::Lock::~Lock", true),
            ("operator*", "Ptr::operator*", true),
            ("operator*", "Ptr::operator==", false),
            ("*::operator*=", "ns::Sum::operator*=", true),
            ("string", "Name::operator std::string", false),
        ] {
            assert_eq!(fits_function(pattern, name), expected, "{pattern} {name}");
        }
    }
}
