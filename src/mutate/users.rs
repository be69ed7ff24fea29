//! The operators that a manifest defines.

use super::change::Change;
use super::site::Site;
use crate::model::UsersOperator;

pub struct Patterns<'a>(&'a [UsersOperator]);

impl<'a> Patterns<'a> {
    pub fn new(operators: &'a [UsersOperator]) -> Patterns<'a> {
        Patterns(operators)
    }

    pub fn propose(&self, _site: Site, _changes: &mut Vec<Change>) {}
}
