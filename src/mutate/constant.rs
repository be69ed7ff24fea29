//! CRP: one constant for another.

use super::change::{Change, Impact, Piece};
use super::site::Site;
use crate::model::Operator;
use crate::syntax::{Class, Constant, Kind, Precedence, UnaryOp};
use bstr::ByteSlice;

pub fn propose(site: Site, changes: &mut Vec<Change>) {
    let is_literal = |site: Site| site.written && site.kind == Kind::Number;
    let is_negative_literal = |site: Site| site.kind == Kind::Unary(UnaryOp::Negate) && is_literal(site.child(0));
    let mut replace = |text: String, value| {
        let precedence = if text.starts_with('-') { Precedence::Prefix } else { Precedence::Primary };
        changes.push(
            Change::replacing(Operator::Crp, site, precedence, text)
                .with_value(value)
                .with_impact(Impact::Constant)
                .altering_type(is_small_macro(site)),
        );
    };
    let Some(value) = site.value.filter(|_| !is_pointer(site)) else { return };
    match (&site.kind, site.bytes(), value) {
        (Kind::Macro { .. } | Kind::Boolean, b"true", _) => replace("false".into(), Some(0)),
        (Kind::Macro { .. } | Kind::Boolean, b"false", _) => replace("true".into(), Some(1)),
        (Kind::Character, written, Constant::Integer(code)) if site.written && site.tree.is_cpp() => {
            let prefix = written.split(|&byte| byte == b'\'').next().unwrap_or_default().to_str_lossy();
            let fitting = others(code, [0, code + 1, code - 1]).filter(|&new| site.ty.class.holds(new));
            fitting.for_each(|new| replace(typed_character(&prefix, site, new), Some(new)));
        }
        (Kind::Character, _, Constant::Integer(code)) if site.tree.is_java() => {
            let written = |new| if new < 128 { character(new) } else { format!("'\\u{new:04x}'") };
            let fitting = others(code, [0, code + 1, code - 1]).filter(|&new| site.ty.class.holds(new));
            fitting.for_each(|new| replace(written(new), Some(new)));
        }
        (Kind::Character, _, Constant::Integer(code)) if site.written => {
            others(code, [0, code + 1, code - 1]).for_each(|new| replace(character(new), Some(new)));
        }
        (Kind::Macro { is_projects_constant: true }, ..) if names_a_literal(site) => {
            numbers(site, value, false).into_iter().for_each(|(text, value)| replace(text, value));
            changes.extend(neighbours_of_name(site, value));
        }
        _ if is_negative_literal(site) || is_literal(site) && !site.above().is_some_and(is_negative_literal) => {
            numbers(site, value, true).into_iter().for_each(|(text, value)| replace(text, value));
        }
        _ => {}
    }
}

/// A macro for a `char` or the like, in whose place an `int` is written.
fn is_small_macro(site: Site) -> bool {
    matches!(site.kind, Kind::Macro { .. }) && !site.ty.is_promoted()
}

/// A null pointer constant, or an address, is not a number.
fn is_pointer(site: Site) -> bool {
    let around = |parent: Site| matches!(parent.kind, Kind::Cast | Kind::Parentheses) && is_pointer(parent);
    site.used_as.class.is_pointer() || site.above().is_some_and(around)
}

/// Whether a macro stands for one number or character, perhaps with a sign.
fn names_a_literal(site: Site) -> bool {
    let leaves = || site.tree.subtree(site.id).filter(|&id| site.tree[id].children.is_empty());
    leaves().count() == 1 && leaves().all(|id| matches!(site.tree[id].kind, Kind::Number | Kind::Character))
}

/// `N + 1` and `N - 1`, unless they are 0, 1 or -1 anyway.
fn neighbours_of_name(site: Site, value: Constant) -> impl Iterator<Item = Change> {
    [(1, " + 1"), (-1, " - 1")].into_iter().filter_map(move |(step, text)| {
        let (is_new, new) = match value {
            Constant::Integer(value) => ((value + step).abs() > 1 && fits(site, value + step), Some(value + step)),
            Constant::Float(value) => (![0.0, 1.0, -1.0].contains(&(value + step as f64)), None),
        };
        is_new.then(|| {
            Change::new(Operator::Crp, Precedence::Sum, vec![Piece::Kept(site.span), Piece::text(text)])
                .with_value(new)
                .altering_type(is_small_macro(site))
                .with_impact(Impact::Constant)
        })
    })
}

/// 0, 1, -1 and perhaps the neighbours, each written so that it has the constant's type.
fn numbers(site: Site, value: Constant, neighbours: bool) -> Vec<(String, Option<i128>)> {
    let wanted = if neighbours { 5 } else { 3 };
    match (value, site.ty.class) {
        (Constant::Integer(c), Class::Integer { bits, signed }) => {
            let own =
                site.bytes().rfind_not_byteset("uUlL").map(|last| site.bytes()[last + 1..].to_str_lossy().into_owned());
            let suffix = own.filter(|own| {
                neighbours && own.contains(['u', 'U']) != signed && own.contains(['l', 'L']) == (bits > 32)
            });
            let length = match site.ty.keywords() {
                Some("long long" | "unsigned long long") => "LL",
                _ if bits > 32 => "L",
                _ => "",
            };
            let suffix = suffix.unwrap_or_else(|| format!("{}{length}", if signed { "" } else { "u" }));
            let is_itself = |new: i128| !signed && new == -1 && !fits(site, c + 1);
            let candidates =
                [0, 1, -1, c + 1, c - 1].into_iter().take(wanted).filter(|&new| new == -1 || fits(site, new));
            others(c, candidates)
                .filter(|&new| !is_itself(new))
                .map(|new| (format!("{new}{suffix}"), Some(new)))
                .collect()
        }
        (Constant::Float(c), Class::Float { bits }) if c.is_finite() => {
            let written = |new: f64| match bits {
                32 => format!("{:?}f", new as f32),
                64 => format!("{:?}", tidy(new)),
                _ => format!("{:?}L", tidy(new)),
            };
            others(written(c), [0.0, 1.0, -1.0, c + 1.0, c - 1.0].into_iter().take(wanted).map(written))
                .map(|text| (text, None))
                .collect()
        }
        _ => Vec::new(),
    }
}

/// Without the noise of binary arithmetic, so that `1.1 - 1` is written `0.1`.
fn tidy(value: f64) -> f64 {
    format!("{value:.14e}").parse().ok().filter(|tidy: &f64| tidy.is_finite()).unwrap_or(value)
}

fn fits(site: Site, value: i128) -> bool {
    match site.ty.class {
        Class::Integer { bits: bits @ 1..=64, signed: true } => value.abs() < 1 << (bits - 1),
        Class::Integer { bits: bits @ 1..=64, signed: false } => (0..1 << bits).contains(&value),
        _ => false,
    }
}

/// The candidates without the original and without repeats.
fn others<T: PartialEq + Clone>(original: T, candidates: impl IntoIterator<Item = T>) -> impl Iterator<Item = T> {
    let mut seen = vec![original];
    candidates.into_iter().filter(move |candidate| {
        let is_new = !seen.contains(candidate);
        seen.push(candidate.clone());
        is_new
    })
}

fn character(code: i128) -> String {
    match u8::try_from(code) {
        Ok(byte @ (b'\'' | b'\\' | b'\n' | b'\t' | b'\r')) => format!("'{}'", byte.escape_ascii()),
        Ok(byte @ b' '..=b'~') => format!("'{}'", char::from(byte)),
        Ok(byte @ ..=127) => format!("'\\{byte:o}'"),
        _ => code.to_string(),
    }
}

/// In C++ a character is no `int`.
fn typed_character(prefix: &str, site: Site, code: i128) -> String {
    match (code, site.ty.class) {
        (0..=127, _) => format!("{prefix}{}", character(code)),
        (_, Class::Integer { bits: bits @ ..=32, .. }) => format!("{prefix}'\\x{:x}'", code.rem_euclid(1 << bits)),
        _ => character(code),
    }
}
