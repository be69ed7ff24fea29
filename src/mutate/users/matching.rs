//! Compares a pattern with a node, token by token. A hole takes the tokens of one whole expression below the node,
//! so the code is grouped just as the pattern reads.

use super::template::{Template, is_hole};
use crate::model::Span;
use crate::mutate::site::Site;
use crate::syntax::Kind;
use std::collections::HashMap;

/// The expression in each hole.
pub type Fillings<'p, 's> = HashMap<&'p [u8], Site<'s>>;

pub fn fillings<'p, 's>(pattern: &Template<'p>, site: Site<'s>) -> Option<Fillings<'p, 's>> {
    let mut fillings = Fillings::new();
    fill(&pattern.words, site.tree.tokens_in(site.span), site, &mut fillings).then_some(fillings)
}

pub fn is_expression(site: Site) -> bool {
    let is_arguments = site.kind == Kind::List && site.bytes().starts_with(b"(");
    let declares = site.kind.is_declaration() || matches!(site.kind, Kind::Declarations | Kind::Class | Kind::Pattern);
    site.whole && !site.is_statement() && !declares && !is_arguments
}

fn fill<'p, 's>(words: &[&'p [u8]], tokens: &[Span], site: Site<'s>, fillings: &mut Fillings<'p, 's>) -> bool {
    let (Some((&word, words)), Some(first)) = (words.split_first(), tokens.first()) else {
        return words.is_empty() && tokens.is_empty();
    };
    let text = |token: &Span| &site.text[token.range()];
    if !is_hole(word) {
        return text(first) == word && fill(words, &tokens[1..], site, fillings);
    }
    let earlier = fillings.get(word).map(|it| site.tree.tokens_in(it.span));
    let below = site.tree.subtree(site.id).skip(1).map(|id| site.at(id));
    for candidate in below.filter(|it| it.span.start == first.start && is_expression(*it)) {
        let own = site.tree.tokens_in(candidate.span);
        if own.len() > tokens.len() || earlier.is_some_and(|it| !it.iter().map(text).eq(own.iter().map(text))) {
            continue;
        }
        fillings.entry(word).or_insert(candidate);
        if fill(words, &tokens[own.len()..], site, fillings) {
            return true;
        }
        if earlier.is_none() {
            fillings.remove(word);
        }
    }
    false
}
