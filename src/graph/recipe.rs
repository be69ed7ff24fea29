//! The named ingredients of a task. One list gives both the key and the reason why it changed.

use crate::digest::Digest;
use serde::{Deserialize, Serialize};

#[derive(Clone, Serialize, Deserialize)]
pub struct Recipe(Vec<(String, Digest)>);

impl Recipe {
    /// Raise `revision` whenever the task's logic or the type of its result changes.
    pub fn new(logic: &str, revision: u32) -> Recipe {
        Recipe(Vec::new()).with("the version of mutmake", &(env!("CARGO_PKG_VERSION"), logic, revision))
    }

    /// `name` completes the sentence "... changed".
    pub fn with(mut self, name: impl Into<String>, value: &(impl Serialize + ?Sized)) -> Recipe {
        self.0.push((name.into(), Digest::of(value)));
        self
    }

    /// Takes in another recipe's ingredients, so that a change to one of them is named here too.
    pub fn including(mut self, other: &Recipe) -> Recipe {
        self.0.extend(other.0.iter().cloned());
        self
    }

    pub fn key(&self) -> Digest {
        Digest::of(&self.0)
    }

    pub fn changes_since(&self, old: &Recipe) -> Vec<String> {
        let named = |recipe: &Recipe, name: &str| recipe.0.iter().any(|(other, _)| other == name);
        let new = self.0.iter().filter(|part| !old.0.contains(part));
        let new = new.map(|(name, _)| format!("{name} {}", if named(old, name) { "changed" } else { "is new" }));
        let gone = old.0.iter().filter(|(name, _)| !named(self, name)).map(|(name, _)| format!("{name} is gone"));
        let mut changes: Vec<String> = new.chain(gone).collect();
        changes.dedup();
        changes
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_explanation_names_exactly_what_moved_the_key() {
        let old = Recipe::new("t", 1).with("a", "1").with("b", "2").with("c", "3");
        let new = Recipe::new("t", 1).with("a", "1").with("b", "two").with("d", "4");
        assert_ne!(old.key(), new.key());
        assert_eq!(new.changes_since(&old), ["b changed", "d is new", "c is gone"]);
        assert!(old.changes_since(&old).is_empty());
    }
}
