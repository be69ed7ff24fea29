//! The concurrency operators, after ConMAn. They know the libraries of threads only through `vocabulary.rs`.

mod atomics;
mod boundaries;
mod call;
mod keywords;
mod locks;
mod objects;
mod operations;
mod parameters;
mod region;
mod splice;
mod survey;
mod visibility;
mod vocabulary;

pub use survey::Survey;

use super::change::Change;
use super::class::Revision;
use super::site::Site;

/// A change, and the node that it rewrites.
type Proposal<'a> = (Site<'a>, Change);

/// Those within one declaration, given by the positions of its file and itself.
pub fn changes<'a>(survey: &Survey<'a>, home: (usize, usize)) -> Vec<Proposal<'a>> {
    let scope = survey.scope(home);
    let mut proposals = Vec::new();
    for region in &scope.regions {
        let moves = boundaries::moves(scope, region).into_iter();
        proposals.extend(moves.filter_map(|(operator, splices)| region.rewritten(operator, splices)));
        proposals.extend(locks::changes(survey, scope, region));
    }
    for call in &scope.calls {
        proposals.extend(operations::changes(call));
        proposals.extend(parameters::changes(call));
        proposals.extend(atomics::split_call(call));
        proposals.extend(objects::changes(survey, scope, call));
    }
    proposals.extend(scope.sites().filter(|site| site.whole).filter_map(atomics::split_operator));
    proposals
}

pub fn revisions(survey: &Survey) -> Vec<Revision> {
    survey.scopes().flat_map(|scope| keywords::revisions(survey, scope)).collect()
}
