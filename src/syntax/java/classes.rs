//! The classes and members that the helper describes, as the operators know them.

use super::exported::{Exported, Symbol};
use crate::syntax::entities::{Abilities, Access, Base, Entities, Entity, Member, MemberKind, Record, Slot};
use crate::syntax::{SourceFile, Tree, Type};
use std::collections::{BTreeSet, HashMap};

pub fn entities(exported: &Exported, files: &[SourceFile]) -> Entities {
    let roots = files.iter().flat_map(|file| file.declarations.iter().map(move |tree| (&file.path, &tree[Tree::ROOT])));
    let roots = HashMap::<Entity, _>::from_iter(roots.map(|(path, root)| (root.facts.entity, (path, root))));
    let mut entities = Entities::default();
    for (number, symbol) in exported.symbols.iter().enumerate() {
        let (entity, root) = (exported.entity(number), roots.get(&exported.entity(number)));
        if symbol.is_class() {
            let end = root.map(|(path, root)| ((*path).clone(), root.facts.type_span.end - 1));
            entities.records.insert(entity, Record { end, ..record(exported, number) });
        } else if symbol.is_member() {
            let declarations = BTreeSet::from_iter(root.map(|(path, root)| ((*path).clone(), root.span.start)));
            let has_initialiser = !symbol.is_method() && root.is_some_and(|(_, root)| !root.children.is_empty());
            entities.members.insert(entity, Member { declarations, ..member(exported, number, has_initialiser) });
        }
    }
    entities
}

fn record(exported: &Exported, number: usize) -> Record {
    let symbol = &exported.symbols[number];
    let base = |&base: &usize| Base {
        record: exported.entity(base),
        access: Access::Public,
        abilities: abilities(exported, &exported.symbols[base]),
    };
    Record {
        name: exported.qualified_name(number),
        package: symbol.key.rsplit_once('.').map_or("", |(package, _)| package).to_owned(),
        end: None,
        bases: symbol.bases.iter().map(base).collect(),
        members: symbol.members.iter().map(|&member| exported.entity(member)).collect(),
        is_abstract: symbol.is("abstract"),
        is_interface: symbol.kind == "INTERFACE",
        is_nameable: symbol.is_own && !symbol.qualified.is_empty() && !symbol.is_generic,
        abilities: abilities(exported, symbol),
    }
}

/// Whether a subclass's constructor can do without `super(...)`.
fn abilities(exported: &Exported, class: &Symbol) -> Abilities {
    let mut members = class.members.iter().map(|&member| &exported.symbols[member]);
    let is_default = |it: &Symbol| it.kind == "CONSTRUCTOR" && it.parameters.is_empty() && !it.is("private");
    Abilities { default: class.kind == "INTERFACE" || members.any(is_default), ..Abilities::default() }
}

fn member(exported: &Exported, number: usize, has_initialiser: bool) -> Member {
    let symbol = &exported.symbols[number];
    let slot = |ty: Option<usize>| Slot { ty: exported.type_of(ty), ..Slot::default() };
    let type_name = symbol.ty.map(|it| exported.types[it].name.clone()).unwrap_or_default();
    let is_final = !symbol.is_method() && symbol.is("final");
    let overridden = std::iter::successors(Some(symbol), |it: &&Symbol| Some(&exported.symbols[it.overrides?]));
    Member {
        entity: exported.entity(number),
        name: symbol.name.clone(),
        owner: symbol.owner.map(|owner| exported.entity(owner)).unwrap_or_default(),
        signature: Entity::named(if symbol.is_method() {
            &overridden.last().unwrap_or(symbol).key
        } else {
            &type_name
        }),
        kind: match &*symbol.kind {
            "METHOD" => MemberKind::Function,
            "CONSTRUCTOR" => MemberKind::Constructor,
            "FIELD" => MemberKind::Field {
                type_name: if symbol.is_generic { String::new() } else { type_name },
                abilities: Abilities { default: !is_final || symbol.is("static"), ..Abilities::default() },
            },
            _ => MemberKind::Other,
        },
        access: match symbol {
            _ if symbol.is("private") => Access::Private,
            _ if symbol.is("public") => Access::Public,
            _ => Access::Protected,
        },
        value: Slot {
            ty: Type { is_const: is_final, ..exported.type_of(symbol.ty) },
            has_default: has_initialiser,
            ..Slot::default()
        },
        parameters: symbol.parameters.iter().map(|&it| slot(Some(it))).collect(),
        is_const: is_final,
        is_static: symbol.is("static"),
        is_virtual: symbol.kind == "METHOD" && !symbol.is("static") && !symbol.is("private"),
        is_pure: symbol.is("abstract"),
        is_odd: symbol.is_method() && symbol.is_generic,
        declarations: BTreeSet::new(),
    }
}
