//! ROR, AOR, LCR, BOR and ASR: one binary operator for another.

use super::change::{Change, Impact, Piece};
use super::java;
use super::site::Site;
use crate::model::{Language, Operator, Span};
use crate::syntax::{BinaryOp, Class, Kind, Precedence};

pub fn propose(site: Site, changes: &mut Vec<Change>) {
    match site.kind {
        Kind::Overloaded { ref like, ref others } => {
            let Kind::Binary(op) = **like else { return };
            changes.extend(others.iter().filter_map(|&new| swapped(site, operator_for(op), op, new)));
            if operator_for(op) == Operator::Ror && site.ty.class == Class::Bool {
                changes.extend(truths(site));
            }
        }
        Kind::Binary(op) => {
            let operator = operator_for(op);
            changes.extend(alternatives(site, op).filter_map(|new| swapped(site, operator, op, new)));
            match operator {
                Operator::Ror => changes.extend(truths(site)),
                Operator::Lcr => changes.extend(
                    [(0, Impact::Value), (1, Impact::RightOperand)]
                        .map(|(side, impact)| operand_alone(site, site.child(side)).with_impact(impact)),
                ),
                _ => {}
            }
        }
        Kind::Assign(Some(op)) => changes.extend(alternatives(site, op).map(|new| {
            let (before, after) =
                (Span::new(site.span.start, site.operator().start), Span::new(site.operator().end, site.span.end));
            let pieces = vec![Piece::Kept(before), Piece::text(format!("{}=", new.text())), Piece::Kept(after)];
            Change::new(Operator::Asr, Precedence::Assignment, pieces).with_impact(Impact::Operator(new))
        })),
        _ => {}
    }
}

fn operator_for(op: BinaryOp) -> Operator {
    match op.family() {
        BinaryOp::RELATIONAL => Operator::Ror,
        BinaryOp::ARITHMETIC => Operator::Aor,
        BinaryOp::LOGICAL => Operator::Lcr,
        _ => Operator::Bor,
    }
}

fn truths(site: Site) -> [Change; 2] {
    let words = if site.tree.language == Language::C { ["0", "1"] } else { ["false", "true"] };
    [1, 0].map(|truth: u8| {
        Change::replacing(Operator::Ror, site, Precedence::Primary, words[usize::from(truth)])
            .with_value(Some(truth.into()))
            .altering_type(site.ty.class != Class::Bool)
    })
}

/// The others of the operator's family that take these operands.
fn alternatives(site: Site, old: BinaryOp) -> impl Iterator<Item = BinaryOp> {
    let (left, right) = (site.child(0), site.child(1));
    let (a, b) = (left.used_as.class, right.used_as.class);
    let is_null = |side: Site| {
        site.tree.subtree(side.id).all(|id| !matches!(site.tree[id].kind, Kind::Name(_) | Kind::Inert | Kind::This))
    };
    let ordered_pointers = a == Class::Pointer { to_object: true } && a == b && !is_null(left) && !is_null(right);
    let numbers = a.is_arithmetic() && b.is_arithmetic();
    old.family().iter().copied().filter(move |&new| match new {
        _ if new == old => false,
        _ if site.tree.is_java() => java::takes(new, left, right),
        BinaryOp::ShiftUnsigned => false,
        // A template of which no instance is known.
        BinaryOp::Equal | BinaryOp::NotEqual if site.tree.is_cpp() && [a, b].contains(&Class::Other) => false,
        BinaryOp::And | BinaryOp::Or | BinaryOp::Equal | BinaryOp::NotEqual => true,
        BinaryOp::Add | BinaryOp::Subtract => numbers || a.is_pointer() && b.is_integral(),
        BinaryOp::Multiply | BinaryOp::Divide => numbers,
        _ if BinaryOp::RELATIONAL.contains(&new) => numbers || ordered_pointers || [a, b] == [Class::ScopedEnum; 2],
        _ => a.is_integral() && b.is_integral(),
    })
}

/// Keeps the shape of the expression: `a - b * c` becomes `a - (b + c)`.
fn swapped(site: Site, operator: Operator, old: BinaryOp, new: BinaryOp) -> Option<Change> {
    let (left, right, token) = (site.child(0), site.child(1), site.operator());
    let value = left.integer().zip(right.integer()).map(|(a, b)| new.apply(a, b));
    if value == Some(None) && site.tree.constant_around(site.id).is_some() {
        return None;
    }
    let tighter = new.precedence() > old.precedence();
    let pieces = [
        Piece::bracket(vec![Piece::Kept(left.span)], tighter && left.precedence() < new.precedence()),
        vec![
            Piece::Kept(Span::new(left.span.end, token.start)),
            Piece::text(new.text()),
            Piece::Kept(Span::new(token.end, right.span.start)),
        ],
        Piece::bracket(vec![Piece::Kept(right.span)], tighter && right.precedence() <= new.precedence()),
    ];
    Some(
        Change::new(operator, new.precedence(), pieces.concat())
            .with_value(value.flatten())
            .with_impact(Impact::Operator(new)),
    )
}

fn operand_alone(site: Site, kept: Site) -> Change {
    let (before, after) = (Span::new(site.span.start, kept.span.start), Span::new(kept.span.end, site.span.end));
    // A pointer or a double cannot stand for a truth value everywhere.
    let is_like_a_truth = if site.tree.language != Language::C {
        kept.ty.class == Class::Bool && kept.kind != Kind::Conversion
    } else {
        kept.ty.class.promotes_to_int()
    };
    let (operand, precedence, value) = if site.is_tested() || is_like_a_truth {
        (vec![Piece::Kept(kept.span)], kept.precedence(), kept.integer())
    } else {
        ([vec![Piece::text("!!")], kept.as_operand(Precedence::Prefix)].concat(), Precedence::Prefix, None)
    };
    Change::new(
        Operator::Lcr,
        precedence,
        [vec![Piece::Dropped(before)], operand, vec![Piece::Dropped(after)]].concat(),
    )
    .with_value(value)
}
