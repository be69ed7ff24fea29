//! CTD, CTI, CID, CDC, CDD and CCA: `this`, the initialisation of members, and the members that a compiler can write.

use super::access::Scene;
use super::program::{Program, Spot};
use super::revision::Revision;
use crate::model::{Operator, Span};
use crate::mutate::change::Change;
use crate::mutate::site::Site;
use crate::syntax::entities::{Abilities, Access, Member, MemberKind, Passing, Slot};
use crate::syntax::{Constant, Kind, Node, Precedence, Role};

pub fn changes(scene: Scene) -> Vec<Change> {
    let change = match scene.site.kind {
        _ if !scene.is_in_own_body() => None,
        Kind::Member => without_this(scene),
        Kind::Name(_) => with_this(scene),
        Kind::Evaluate => without_assignment(scene),
        _ => None,
    };
    change.into_iter().collect()
}

pub fn revisions(program: &Program) -> Vec<Revision> {
    let mut revisions = Vec::new();
    for member in program.entities.members.values() {
        if let MemberKind::Field { abilities, .. } = member.kind {
            revisions.extend(without_initialisers(program, member, abilities));
        } else if let Some(definition) = program.definition(member.entity) {
            revisions.extend(defaulted(program, member, definition));
        }
    }
    revisions
}

/// Whether an object that is `const` can take the node's place.
fn is_left_as_it_is(site: Site) -> bool {
    site.is_read || site.used_as.is_const && !site.tree.is_java()
}

/// CTD
fn without_this(scene: Scene) -> Option<Change> {
    let site = scene.site;
    let used =
        scene.member_use().filter(|it| it.object.is_none() && it.member.is_field() && it.qualifier.is_empty())?;
    let variable = scene.variable(used.member.name.as_bytes()).filter(|it| it.ty.id == site.ty.id)?;
    // A final field must get its value.
    let is_fixed = variable.ty.is_const || scene.program.is_java && used.member.is_const;
    (!is_fixed || is_left_as_it_is(site))
        .then(|| scene.replacing(Operator::Ctd, Span::new(site.span.start, site.facts.name.start), ""))
}

/// CTI
fn with_this(scene: Scene) -> Option<Change> {
    let site = scene.site;
    let method = scene.method()?;
    let mut named = scene.program.look_up(method.owner, str::from_utf8(site.bytes()).ok()?).into_iter();
    let found = named.rfind(|it| it.member.is_field() || !scene.program.is_java)?;
    let field = Some(found.member)
        .filter(|it| it.is_field() && it.value.ty.id == site.ty.id && found.access != Access::Denied)?;
    scene.variable(site.bytes()).filter(|it| it.facts.entity == site.facts.entity && !it.facts.is_constexpr)?;
    let this = match scene.program.is_java {
        true if method.is_constructor() && is_too_early(site, field) => return None,
        true => "this.",
        false => "this->",
    };
    (!method.is_const && !field.value.ty.is_const || is_left_as_it_is(site))
        .then(|| scene.replacing(Operator::Cti, Span::new(site.span.start, site.span.start), this))
}

/// A constructor of Java has no `this` in its call of another, and cannot read a final field before it sets it.
fn is_too_early(site: Site, field: &Member) -> bool {
    let tree = site.tree;
    let sets_it = |it: &Node| it.kind == Kind::Assign(None) && tree[it.children[0]].facts.entity == field.entity;
    tree.ancestors(site.id).any(|id| tree[id].kind == Kind::OtherStatement)
        || field.is_const && tree.nodes.iter().any(|it| sets_it(it) && it.span.end > site.span.start)
}

/// CID, where a constructor's body begins by assigning to members.
fn without_assignment(scene: Scene) -> Option<Change> {
    let (site, tree) = (scene.site, scene.site.tree);
    let initialises = |statement: Site| {
        let assignment = Some(statement).filter(|it| it.kind == Kind::Evaluate).map(|it| it.child(0));
        let target = assignment.filter(|it| *it.kind.as_written() == Kind::Assign(None)).map(|it| it.child(0));
        target.and_then(|it| scene.at(it).member_use()).is_some_and(|it| it.object.is_none() && it.member.is_field())
    };
    let body =
        tree.body().filter(|&body| site.parent == Some(body) && scene.method().is_some_and(Member::is_constructor))?;
    let calls_a_constructor = |id| tree.is_java() && site.at(id).kind == Kind::OtherStatement;
    let statements = tree[body].children.iter().copied().skip_while(|&id| calls_a_constructor(id));
    let is_at_the_start = statements.take_while(|&id| initialises(site.at(id))).any(|id| id == site.id);
    let is_final = || tree.is_java() && site.child(0).child(0).ty.is_const;
    (is_at_the_start && !is_final()).then(|| Change::replacing(Operator::Cid, site, Precedence::Primary, ";"))
}

/// CID, of each constructor's initialiser and of the member's own.
fn without_initialisers(program: &Program, field: &Member, abilities: Abilities) -> Vec<Revision> {
    let is_droppable =
        |it: &&Spot| it.site.kind == Kind::MemberInitialiser && !it.site.tree.is_in_constexpr(it.site.id);
    let initialisers = program
        .mentions(field.entity)
        .iter()
        .filter(is_droppable)
        .filter(|_| abilities.default || field.value.has_default);
    let in_constructors =
        initialisers.filter_map(|&it| Revision::new(Operator::Cid, [it.dropping_initialiser()], [it]));
    let own = |declaration: &Spot| {
        let site = declaration.site;
        let initialiser = site.tree.child_in(site.id, Role::Initialiser).filter(|_| abilities.default)?;
        let value = &site.tree[initialiser];
        let is_there_anyway = value.kind == Kind::Null || value.value.is_some_and(Constant::is_zero);
        let end = match program.is_java {
            true if field.is_static || is_there_anyway => return None,
            true => value.span.end,
            false => site.span.end,
        };
        let mut before = site.tree.tokens_in(Span::new(0, value.span.start)).iter().rev();
        let declarator = before.find(|&&token| site.word(token) != b"=")?;
        let constructors = program.members_of(field.owner).filter(|it| it.is_constructor());
        // The compiler writes a constructor that has no definition here, and no probe can go into it.
        let definitions: Option<Vec<Spot>> = constructors.map(|it| program.definition(it.entity)).collect();
        let edit = declaration.replacing(Span::new(declarator.end, end), "");
        Some(Revision::new(Operator::Cid, [edit], definitions.unwrap_or_default())?.showing(site.span))
    };
    in_constructors.chain(program.declarations(field.entity).iter().filter_map(own)).collect()
}

/// CDC, CDD and CCA. `= default` leaves the class what it would be without the definition, and always as copyable.
/// So does an empty body in Java.
fn defaulted(program: &Program, function: &Member, definition: Spot) -> Option<Revision> {
    let (class, site) = (program.record(function.owner)?, definition.site);
    let parts = || {
        let of_field = |it: &Member| match it.kind {
            MemberKind::Field { abilities, .. } => {
                Some(Abilities { default: abilities.default || it.value.has_default, ..abilities })
            }
            _ => None,
        };
        program.members_of(function.owner).filter_map(of_field).chain(class.bases.iter().map(|base| base.abilities))
    };
    let is_own = |slot: &Slot| {
        slot.passing == Passing::Reference && !slot.ty.class.is_pointer() && slot.ty.target == function.owner
    };
    let copies =
        matches!(&function.parameters[..], [other] if is_own(other) && other.ty.is_const && !other.has_default);
    let operator = match function.kind {
        MemberKind::Destructor => Operator::Cdd,
        MemberKind::Constructor if function.parameters.is_empty() && parts().all(|it| it.default) => Operator::Cdc,
        MemberKind::Constructor if copies && parts().all(|it| it.copy) => Operator::Cca,
        MemberKind::Function
            if function.name == "operator=" && copies && is_own(&function.value) && !function.value.ty.is_const =>
        {
            parts().all(|it| it.assign).then_some(Operator::Cca)?
        }
        _ => return None,
    };
    let children = || site.children.iter().map(|&id| &site.tree[id]);
    let does_something =
        children().any(|it| it.kind == Kind::MemberInitialiser || it.kind == Kind::Block && !it.children.is_empty());
    let can_be = !function.is_odd && !site.facts.is_constexpr && children().all(|it| it.kind != Kind::Catch);
    let nothing = if program.is_java { " {}" } else { " = default;" };
    let edit = definition.replacing(Span::new(definition.head().end, site.span.end), nothing);
    Some(
        Revision::new(
            operator,
            [edit.filter(|_| can_be && (does_something || operator == Operator::Cca))],
            [definition],
        )?
        .showing(site.span),
    )
}
