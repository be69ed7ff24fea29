//! What is known of a C++ or Java program beyond single declarations: its classes, and what is asked of its constants.

use super::types::Type;
use bstr::BString;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

/// A class, function, variable or type. It is the same in every unit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Entity(u64);

impl Entity {
    pub const NONE: Entity = Entity(0);

    /// By FNV-1a.
    pub const fn named(name: &str) -> Entity {
        let (mut hash, mut rest): (u64, _) = (0xcbf2_9ce4_8422_2325, name.as_bytes());
        while let [byte, tail @ ..] = rest {
            (hash, rest) = ((hash ^ *byte as u64).wrapping_mul(0x100_0000_01b3), tail);
        }
        if name.is_empty() { Entity::NONE } else { Entity(hash) }
    }
}

/// A file of the project, and an offset in it.
pub type Place = (BString, u32);

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Entities {
    /// The project's classes, and all their bases.
    pub records: BTreeMap<Entity, Record>,
    /// Their members, and the project's free functions.
    pub members: BTreeMap<Entity, Member>,
    /// Of each data member that points or refers to a class.
    pub uses: BTreeMap<Entity, BTreeSet<Place>>,
    pub demands: BTreeMap<Entity, Demand>,
    /// The names of the static variables that can change, and that only one unit can name.
    pub private_state: BTreeSet<Place>,
}

/// What the program's constant expressions ask of something that they name. Each includes those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Demand {
    Constant,
    /// A case label.
    Distinct,
    /// A bound or a template's argument.
    Positive,
    /// The bound of an array with initialisers.
    NoSmaller,
    /// Part of a `static_assert` or an `if constexpr`.
    Fixed,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Record {
    /// With its namespaces and outer classes.
    pub name: String,
    /// Only Java has one.
    pub package: String,
    /// Of its closing brace, if it is the project's.
    pub end: Option<Place>,
    pub bases: Vec<Base>,
    pub members: Vec<Entity>,
    pub is_abstract: bool,
    pub is_interface: bool,
    /// Whether code anywhere can write its name: it is no template, and not private to another class.
    pub is_nameable: bool,
    pub abilities: Abilities,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Base {
    pub record: Entity,
    pub access: Access,
    pub abilities: Abilities,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Access {
    Public,
    Protected,
    Private,
    /// Private to a base.
    Denied,
}

/// What the special members that a compiler writes can do with an object.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Abilities {
    pub default: bool,
    pub copy: bool,
    pub assign: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Member {
    pub entity: Entity,
    /// A free function's is qualified.
    pub name: String,
    /// Its class.
    pub owner: Entity,
    pub kind: MemberKind,
    pub access: Access,
    /// The same for members that can stand in for each other.
    pub signature: Entity,
    /// A data member's own, or a function's result.
    pub value: Slot,
    pub parameters: Vec<Slot>,
    pub is_const: bool,
    pub is_static: bool,
    pub is_virtual: bool,
    pub is_pure: bool,
    /// A template, a variadic or deleted function, or a `using`: calls that could reach it are left alone.
    pub is_odd: bool,
    pub declarations: BTreeSet<Place>,
}

#[derive(Clone, Serialize, Deserialize)]
pub enum MemberKind {
    Field {
        /// Empty if only its own class can write it.
        type_name: String,
        abilities: Abilities,
    },
    /// A static data member, or a type.
    Other,
    Function,
    Constructor,
    Destructor,
}

/// What holds or passes a value: a data member, a parameter or a result.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Slot {
    /// Of a reference, what it refers to.
    pub ty: Type,
    pub passing: Passing,
    /// A default argument, or a default member initialiser.
    pub has_default: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub enum Passing {
    #[default]
    Value,
    Reference,
    Moved,
}

impl Record {
    pub fn simple_name(&self) -> &str {
        self.name.rsplit([':', '.']).next().unwrap_or_default()
    }
}

impl Member {
    pub fn is_field(&self) -> bool {
        matches!(self.kind, MemberKind::Field { .. })
    }

    pub fn is_function(&self) -> bool {
        matches!(self.kind, MemberKind::Function)
    }

    pub fn is_constructor(&self) -> bool {
        matches!(self.kind, MemberKind::Constructor)
    }

    /// Whether a call can have this many arguments.
    pub fn takes(&self, arguments: usize) -> bool {
        self.parameters.get(arguments..).is_some_and(|rest| rest.iter().all(|parameter| parameter.has_default))
    }
}

impl Entities {
    /// Adds what another unit knows.
    pub fn absorb(&mut self, other: &Entities) {
        for (&entity, record) in &other.records {
            self.records.entry(entity).or_insert_with(|| record.clone());
        }
        for (&entity, member) in &other.members {
            let own = self.members.entry(entity).or_insert_with(|| member.clone());
            own.declarations.extend(member.declarations.iter().cloned());
        }
        for (&entity, places) in &other.uses {
            self.uses.entry(entity).or_default().extend(places.iter().cloned());
        }
        self.private_state.extend(other.private_state.iter().cloned());
        for (&entity, &demand) in &other.demands {
            self.demand(entity, demand);
        }
    }

    /// Whether that asks more of it than before.
    pub(super) fn demand(&mut self, entity: Entity, demand: Demand) -> bool {
        let is_more = self.demands.get(&entity).is_none_or(|&known| known < demand);
        if is_more {
            self.demands.insert(entity, demand);
        }
        is_more
    }
}
