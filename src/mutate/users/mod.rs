//! The operators that a manifest defines.

mod binding;
mod matching;
mod template;

pub use template::{Flaw, check};

use super::change::{Change, Impact, Piece};
use super::site::Site;
use super::statement;
use crate::model::{Language, Operator, UsersOperator};
use crate::syntax::{Kind, Precedence};
use matching::Fillings;
use template::{Template, is_hole};

pub struct Patterns<'a>(Vec<Rule<'a>>);

struct Rule<'a> {
    operator: Operator,
    pattern: Template<'a>,
    replacements: Vec<Template<'a>>,
}

impl<'a> Patterns<'a> {
    /// Of operators that have passed [`check`].
    pub fn new(operators: &'a [UsersOperator], is_java: bool) -> Patterns<'a> {
        let language = if is_java { Language::Java } else { Language::Cpp };
        let rule = |it: &'a UsersOperator| Rule {
            operator: Operator::Users(it.name),
            pattern: Template::new(language, &it.pattern),
            replacements: it.replacements.iter().map(|text| Template::new(language, text)).collect(),
        };
        Patterns(operators.iter().map(rule).collect())
    }

    pub fn propose(&self, site: Site, changes: &mut Vec<Change>) {
        for rule in self.0.iter().filter(|rule| rule.pattern.is_statement() == site.is_statement()) {
            let Some(fillings) = matching::fillings(&rule.pattern, site).filter(|_| can_replace(site)) else {
                continue;
            };
            changes.extend(rule.replacements.iter().filter_map(|it| rule.change(site, it, &fillings)));
        }
    }
}

/// Declarations and labels matter to runs that never pass them, a block must keep its braces, and a string over
/// several lines cannot be moved.
fn can_replace(site: Site) -> bool {
    let tree = site.tree;
    let is_plain_statement = || {
        !(matches!(site.kind, Kind::Declarations | Kind::Catch) || site.kind == Kind::Block && site.written)
            && tree.body() != Some(site.id)
            && tree.subtree(site.id).all(|id| !tree[id].kind.is_jump_target())
    };
    (if site.is_statement() { is_plain_statement() } else { matching::is_expression(site) })
        && !site.on_one_line(site.span).contains(&b'\n')
}

impl Rule<'_> {
    fn change(&self, site: Site, replacement: &Template, fillings: &Fillings) -> Option<Change> {
        if matches!(replacement.words[..], [] | [b";"]) {
            let mut deletion = Vec::new();
            statement::propose(site, &mut deletion);
            return deletion.pop().map(|change| Change { operator: self.operator, ..change });
        }
        let is_java = site.tree.is_java();
        let mut pieces = filled(replacement, fillings, is_java);
        if !site.is_statement() {
            let own = match replacement.words[..] {
                [only] if is_hole(only) => binding::of_node(fillings[only]),
                _ => binding::of_words(&replacement.words, &self.pattern.words, is_java),
            };
            pieces = Piece::bracket(pieces, own < binding::demand_on(site));
        } else if replacement.needs_braces(stands_in_a_block(site)) || site.follows_arrow() {
            pieces = [vec![Piece::text("{ ")], pieces, vec![Piece::text(" }")]].concat();
        }
        pieces.push(Piece::Dropped(site.span));
        // Nothing is known of the new code's type or effects.
        Some(Change::new(self.operator, Precedence::Primary, pieces).retyping(true).with_impact(Impact::Unknown))
    }
}

fn stands_in_a_block(statement: Site) -> bool {
    let holder = std::iter::successors(statement.above(), |it| it.above()).find(|it| !it.kind.is_jump_target());
    holder.is_some_and(|it| it.kind == Kind::Block && it.written)
}

fn filled(replacement: &Template, fillings: &Fillings, is_java: bool) -> Vec<Piece> {
    let (words, mut pieces) = (&replacement.words, Vec::new());
    for (index, &word) in words.iter().enumerate() {
        pieces.extend(replacement.has_space_before(index).then(|| Piece::text(" ")));
        if let Some(&filling) = fillings.get(word) {
            let demand = binding::demand(&words[..index], words.get(index + 1).copied(), is_java);
            let is_loose = words.len() > 1 && binding::of_node(filling) < demand;
            pieces.extend(Piece::bracket(vec![Piece::Copied(filling.span)], is_loose));
        } else {
            pieces.push(Piece::text(String::from_utf8_lossy(word)));
        }
    }
    pieces
}
