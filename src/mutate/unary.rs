//! INC, UOI, UOD, ABS and NEG: unary operators changed, added and taken away.

use super::change::{Change, Impact, Piece};
use super::site::Site;
use crate::model::{Language, Operator, Span};
use crate::syntax::{BinaryOp, Class, Kind, Precedence, UnaryOp};

pub fn propose(site: Site, changes: &mut Vec<Change>) {
    if site.is_condition() {
        let value = site.integer().and_then(|value| UnaryOp::Not.apply(value));
        changes.push(prefixed(Operator::Neg, "!", site).with_value(value).with_impact(Impact::Certain));
    }
    if !site.written {
        return;
    }
    match site.kind {
        Kind::Unary(UnaryOp::Step { up, postfix }) => steps(site, up, postfix, changes),
        Kind::Unary(op @ (UnaryOp::Negate | UnaryOp::Not | UnaryOp::Complement)) => changes.extend(deletion(site, op)),
        _ => {}
    }
    if site.tree.constant_around(site.id).is_none() {
        if site.is_number_read() {
            insertions(site, changes);
        }
        let is_arithmetic =
            matches!(site.kind, Kind::Binary(op) if op.family() == BinaryOp::ARITHMETIC) && site.value.is_none();
        if (site.is_number_read() || is_arithmetic) && site.is_pure() {
            absolute_values(site, changes);
        }
    }
}

fn prefixed(operator: Operator, prefix: &str, operand: Site) -> Change {
    Change::new(
        operator,
        Precedence::Prefix,
        [vec![Piece::text(prefix)], operand.as_operand(Precedence::Prefix)].concat(),
    )
}

/// The text between a unary operator and its operand.
fn gap(site: Site) -> Span {
    let (token, operand) = (site.operator(), site.child(0).span);
    Span::new(token.end.min(operand.end), token.start.max(operand.start))
}

fn steps(site: Site, up: bool, postfix: bool, changes: &mut Vec<Change>) {
    let (operand, token) = (site.child(0), |up| Piece::text(if up { "++" } else { "--" }));
    let mut reversed = vec![token(!up), Piece::Kept(gap(site)), Piece::Kept(operand.span)];
    if postfix {
        reversed.reverse();
    }
    changes.push(Change::new(Operator::Inc, site.precedence(), reversed).with_impact(Impact::Certain));
    // In C++, `++i` is the variable itself, and `i++` only its value.
    if !site.is_discarded() && (postfix || site.is_read || !site.tree.is_cpp()) {
        let (precedence, moved) = match postfix {
            true => (
                Precedence::Prefix,
                [vec![token(up)], operand.as_operand(Precedence::Prefix), vec![Piece::Dropped(gap(site))]],
            ),
            false => (
                Precedence::Primary,
                [vec![Piece::Dropped(gap(site))], operand.as_operand(Precedence::Primary), vec![token(up)]],
            ),
        };
        changes.push(Change::new(Operator::Inc, precedence, moved.concat()).with_impact(Impact::Certain));
    }
}

fn deletion(site: Site, op: UnaryOp) -> Option<Change> {
    let operand = site.child(0);
    let pieces = vec![Piece::Dropped(Span::new(site.span.start, operand.span.start)), Piece::Kept(operand.span)];
    let change =
        Change::new(Operator::Uod, operand.precedence().max(Precedence::Prefix), pieces).with_value(operand.integer());
    let change = change.altering_type(operand.ty.id != site.ty.id || operand.kind == Kind::Conversion);
    if site.tree.language != Language::C
        && (operand.ty.class == Class::Other || operand.kind == Kind::Conversion)
        && !site.is_tested()
    {
        return None;
    }
    if op != UnaryOp::Not || site.is_tested() || operand.ty.class.promotes_to_int() {
        return Some(change);
    }
    (operand.ty.class.is_integral() && !is_argument(site)).then(|| change.retyping(true))
}

/// A variadic function would misread an argument whose type has changed.
fn is_argument(site: Site) -> bool {
    site.above().is_some_and(|parent| {
        matches!(parent.kind, Kind::Call { .. }) || parent.kind == Kind::Parentheses && is_argument(parent)
    })
}

fn insertions(site: Site, changes: &mut Vec<Change>) {
    let class = site.ty.class;
    let mut insert = |prefix, impact| {
        let alters_type =
            if prefix == "!" { class != Class::Bool } else { impact == Impact::Value && !site.ty.is_promoted() };
        changes.push(prefixed(Operator::Uoi, prefix, site).with_impact(impact).altering_type(alters_type));
    };
    // A value that is only tested is as true as its negative.
    if !site.is_tested() && class != Class::Bool {
        insert("-", Impact::Value);
    }
    if class.is_integral() && class != Class::Bool {
        insert("~", Impact::Value);
    }
    if class == Class::Bool || !site.tree.is_java() && (site.is_tested() || class.promotes_to_int()) {
        insert("!", Impact::Value);
    }
    let is_counter =
        matches!(class, Class::Integer { .. } | Class::Float { .. }) && !site.ty.is_const && !site.ty.is_volatile;
    if is_counter && !site.enclosed && (site.tree.is_java() || site.is_only_use()) {
        insert("++", Impact::Certain);
        insert("--", Impact::Certain);
    }
}

fn absolute_values(site: Site, changes: &mut Vec<Change>) {
    let signed = match site.ty.class {
        Class::Integer { signed, .. } => signed,
        Class::Float { .. } => true,
        _ => return,
    };
    let copy = || vec![Piece::Copied(site.span)];
    let negated = [vec![Piece::text("-")], Piece::bracket(copy(), site.precedence() < Precedence::Prefix)].concat();
    let trapped = match site.tree.is_java() {
        true => vec![Piece::text("1 / 0")],
        false => [vec![Piece::text("(__builtin_trap(), ")], copy(), vec![Piece::text(")")]].concat(),
    };
    let forms = [
        signed.then(|| (" < 0 ? ", negated.clone(), Impact::Value)),
        Some((" > 0 ? ", negated, Impact::Value)),
        Some((" == 0 ? ", trapped, Impact::Trap)),
    ];
    for (test, then, impact) in forms.into_iter().flatten() {
        let choice = [vec![Piece::Kept(site.span), Piece::text(test)], then, vec![Piece::text(" : ")], copy()];
        changes.push(
            Change::new(Operator::Abs, Precedence::Primary, Piece::bracket(choice.concat(), true))
                .with_impact(impact)
                .altering_type((impact != Impact::Trap || site.tree.is_java()) && !site.ty.is_promoted()),
        );
    }
}
