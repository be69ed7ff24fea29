//! IHD, IHI, ISD, ISI, IOD, IOP, IOR, IPC and IMR: what a class takes from its bases, and what it hides.

use super::access::{MemberUse, Scene, name_of, parameters};
use super::program::{Program, Spot};
use super::revision::{Revision, deletions};
use crate::model::{Edit, Operator, Span};
use crate::mutate::change::{Change, Piece};
use crate::mutate::site::Site;
use crate::syntax::entities::{Access, Base, Entity, Member, MemberKind, Passing};
use crate::syntax::{Kind, Precedence, Storage, UnaryOp};

pub fn changes(scene: Scene) -> Vec<Change> {
    if scene.site.tree.body() == Some(scene.site.id) {
        return moved_calls_of_overridden(scene);
    }
    let is_pointed_to = scene.site.above().is_some_and(|it| it.kind == Kind::Unary(UnaryOp::Address));
    match scene.member_use().filter(|it| it.object.is_none() && !is_pointed_to) {
        Some(used) if used.qualifier.is_empty() => {
            let only_call = !scene.program.is_java
                && own_calls(scene.program, used.member).len() == 1
                && used.class == used.member.owner;
            let renamed = own_qualifier(scene.program, used.member).filter(|_| only_call);
            let renamed = renamed.map(|text| scene.replacing(Operator::Ior, used.qualifier, text));
            let bases = other_bases(scene, &used).filter(|_| used.member.owner == used.class);
            // `super.` takes the place of `this.`.
            let start = if scene.program.is_java { scene.site.span.start } else { used.qualifier.start };
            let place = Span::new(start, used.qualifier.end);
            bases.map(|base| scene.replacing(Operator::Isi, place, base)).chain(renamed).collect()
        }
        Some(used) => {
            let bases = other_bases(scene, &used).filter(|_| used.member.owner != used.class);
            let others = bases.map(|base| scene.replacing(Operator::Imr, used.qualifier, base));
            unqualified(scene, &used).into_iter().chain(others).collect()
        }
        None => Vec::new(),
    }
}

pub fn revisions(program: &Program) -> Vec<Revision> {
    let mut revisions = Vec::new();
    for (member, declarations) in program.revisable() {
        match member.kind {
            MemberKind::Field { .. } => revisions.extend(without_hiding_member(program, member, declarations)),
            MemberKind::Function => revisions.extend(without_override(program, member, declarations)),
            _ => {}
        }
    }
    for member in program.entities.members.values() {
        match member.kind {
            MemberKind::Field { .. } => revisions.extend(with_hiding_members(program, member)),
            MemberKind::Function if program.is_java => revisions.extend(renamed_in_java(program, member)),
            MemberKind::Function => revisions.extend(renamed(program, member)),
            MemberKind::Constructor if program.is_java => revisions.extend(without_super_call(program, member)),
            MemberKind::Constructor => revisions.extend(without_base_calls(program, member)),
            _ => {}
        }
    }
    revisions
}

/// `Base::`, `super.` or `Base.super.` for each direct base that has another member like the one that is used.
fn other_bases<'p>(scene: Scene<'p>, used: &MemberUse<'p>) -> impl Iterator<Item = String> + use<'p> {
    let (program, member) = (scene.program, used.member);
    program.record(used.class).into_iter().flat_map(|record| &record.bases).filter_map(move |base| {
        let other = program.counterpart(base.record, member)?;
        let is_usable =
            other.access <= Access::Protected && !other.member.is_pure && other.member.entity != member.entity;
        let record = program.record(base.record).filter(|_| is_usable)?;
        match program.is_java {
            false => Some(format!("{}::", record.simple_name())),
            true if other.member.is_const && !scene.site.is_read => None,
            true if record.is_interface => member.is_virtual.then(|| format!("{}.super.", record.simple_name())),
            true => Some("super.".to_owned()),
        }
    })
}

/// ISD
fn unqualified(scene: Scene, used: &MemberUse) -> Option<Change> {
    let own = scene.program.counterpart(used.class, used.member)?;
    let text = match scene.variable(used.member.name.as_bytes()) {
        Some(_) if scene.program.is_java && used.member.is_field() => "this.",
        Some(_) if scene.site.kind != Kind::Member => return None,
        _ => "",
    };
    (own.member.entity != used.member.entity && own.access != Access::Denied)
        .then(|| scene.replacing(Operator::Isd, used.qualifier, text))
}

/// IOP: to the start of the body, and to its end or just before a last `return`.
fn moved_calls_of_overridden(scene: Scene) -> Vec<Change> {
    let body = scene.site;
    let Some(overridden) = scene.method().and_then(|method| scene.program.hidden_by(method)) else { return Vec::new() };
    let mut statements = Vec::from_iter(body.children.iter().map(|&id| body.at(id)));
    statements.pop_if(|last| last.kind == Kind::Return);
    let is_the_call = |it: &&Site| {
        let calls_it = it.kind == Kind::Evaluate && it.child(0).facts.entity == overridden.member.entity;
        calls_it && it.whole && it.bytes().ends_with(b";") && matches!(it.child(0).kind, Kind::Call { .. })
    };
    let (Some(first), Some(last)) = (statements.first(), statements.last()) else { return Vec::new() };
    let part = |start, end| Piece::Kept(Span::new(start, end));
    let mut moves = Vec::new();
    for call in statements.iter().filter(is_the_call) {
        let (Span { start, end }, own) = (body.span, call.span);
        if call.id != first.id && first.whole && names_no_local(scene, *call) {
            let moved = [part(start, first.span.start), Piece::Copied(own), Piece::text(" ")];
            moves.push(
                [&moved[..], &[part(first.span.start, own.start), Piece::Dropped(own), part(own.end, end)]].concat(),
            );
        }
        if call.id != last.id && last.whole {
            let left = [part(start, own.start), Piece::Dropped(own), part(own.end, last.span.end)];
            moves.push([&left[..], &[Piece::text(" "), Piece::Copied(own), part(last.span.end, end)]].concat());
        }
    }
    moves.into_iter().map(|pieces| Change::new(Operator::Iop, Precedence::Primary, pieces)).collect()
}

fn names_no_local(scene: Scene, code: Site) -> bool {
    let tree = code.tree;
    let is_local = |entity| {
        let mut in_body = tree.subtree(scene.site.id).map(|id| &tree[id]);
        in_body.any(|it| it.kind.is_declaration() && it.facts.entity == entity)
    };
    let is_variable = |kind: &Kind| matches!(kind, Kind::Name(symbol) if symbol.storage != Storage::None);
    tree.subtree(code.id).all(|id| !is_variable(&tree[id].kind) || !is_local(tree[id].facts.entity))
}

/// Where a class calls its own virtual method on `this`, if another class overrides that.
fn own_calls<'p>(program: &'p Program, method: &Member) -> Vec<(Spot<'p>, Span)> {
    if !method.is_virtual || method.is_pure || !program.is_redefined(method) {
        return Vec::new();
    }
    let own_call = |&spot: &Spot<'p>| {
        let used = Scene { site: spot.site, file: spot.home.0, program }.member_use()?;
        (used.object.is_none() && used.class == method.owner && used.qualifier.is_empty())
            .then_some((spot, used.qualifier))
    };
    program.mentions(method.entity).iter().filter_map(own_call).collect()
}

fn own_qualifier(program: &Program, member: &Member) -> Option<String> {
    Some(format!("{}::", program.record(member.owner)?.simple_name()))
}

/// IOR, where it takes more than one edit.
fn renamed(program: &Program, method: &Member) -> Option<Revision> {
    let calls = Some(own_calls(program, method)).filter(|calls| calls.len() > 1)?;
    let qualifier = own_qualifier(program, method)?;
    let edits = calls.iter().map(|(spot, place)| spot.inserting(place.start, &qualifier));
    Some(Revision::new(Operator::Ior, edits, calls.iter().map(|it| it.0))?.showing(calls[0].0.site.span))
}

/// IOR in Java, which cannot call past an override. The body goes to a private method, and the old one calls that.
fn renamed_in_java(program: &Program, method: &Member) -> Option<Revision> {
    let definition = program.definition(method.entity).filter(|_| !method.is_odd)?;
    let calls = Some(own_calls(program, method)).filter(|calls| !calls.is_empty())?;
    let (site, name) = (definition.site, format!("{}Renamed", method.name));
    let body = site.tree[site.tree.body()?].span;
    let written = |start, end| String::from_utf8(site.on_one_line(Span::new(start, end))).ok();
    let (result, rest) =
        (written(site.facts.type_span.start, site.facts.name.start)?, written(site.facts.name.end, body.start)?);
    let modifiers = site.tree.tokens_in(Span::new(0, site.facts.name.start));
    let lock = if modifiers.iter().any(|&it| site.word(it) == b"synchronized") { "synchronized " } else { "" };
    let keyword = if site.kind == (Kind::Function { returns_value: true }) { "return " } else { "" };
    let arguments = parameters(site).into_iter().map(name_of).collect::<Option<Vec<_>>>()?.join(", ");
    let split = format!("{{ {keyword}{name}({arguments}); }} private {lock}{result} {name}{rest} ");
    let edits = calls.iter().map(|(spot, _)| spot.replacing(spot.site.facts.name, &name));
    Revision::new(Operator::Ior, edits.chain([definition.inserting(body.start, &split)]), calls.iter().map(|it| it.0))
}

/// IHD
fn without_hiding_member(program: &Program, field: &Member, declarations: &[Spot]) -> Option<Revision> {
    let hidden = program.hidden_by(field)?;
    let constructors = || program.members_of(field.owner).filter(|it| it.is_constructor());
    let is_open = |it: &Member| it.declarations.len() == program.declarations(it.entity).len();
    if hidden.access > field.access || !constructors().all(is_open) {
        return None;
    }
    let mentions = program.mentions(field.entity);
    if program.is_java && hidden.member.is_const && mentions.iter().any(|it| !it.site.is_read) {
        return None;
    }
    let initialisers = mentions.iter().filter(|it| it.site.kind == Kind::MemberInitialiser);
    let edits = declarations.iter().map(|it| it.deleting()).chain(initialisers.map(|it| it.dropping_initialiser()));
    Revision::new(Operator::Ihd, edits, mentions.iter().copied())
}

/// IHI: in each class that inherits the member, and through which it is used.
fn with_hiding_members(program: &Program, field: &Member) -> Vec<Revision> {
    let MemberKind::Field { type_name, abilities } = &field.kind else { return Vec::new() };
    let can_be_declared = match program.is_java {
        true => !field.is_static && !type_name.is_empty(),
        false => abilities.default && field.value.passing == Passing::Value && !type_name.contains(['[', '(']),
    };
    if !can_be_declared {
        return Vec::new();
    }
    let in_class = |class: Entity| {
        let inherited = program.counterpart(class, field).filter(|it| it.member.entity == field.entity)?;
        let is_through_it = |spot: &Spot| {
            let used = Scene { site: spot.site, file: spot.home.0, program }.member_use();
            used.is_some_and(|it| it.qualifier.is_empty() && program.is_a(it.class, class))
        };
        let users = Vec::from_iter(program.mentions(field.entity).iter().copied().filter(is_through_it));
        let (head, (_, end)) = (program.declarations(class).first()?, program.record(class)?.end.as_ref()?);
        let is_closed_here = head.site.text.get(*end as usize) == Some(&b'}') && head.site.span.end <= *end;
        if inherited.access == Access::Denied || users.is_empty() || !is_closed_here {
            return None;
        }
        let gap = if type_name.ends_with('*') { "" } else { " " };
        let text = match program.is_java {
            true => format!("public {type_name} {}; ", field.name),
            false => format!("public: {type_name}{gap}{}{{}}; ", field.name),
        };
        let edit = (head.home, Edit { span: Span::new(*end, *end), text: text.into() });
        Some(Revision::new(Operator::Ihi, [Some(edit)], users)?.showing(Span::new(*end, end + 1)))
    };
    program.descendants(field.owner).into_iter().filter_map(in_class).collect()
}

/// IOD
fn without_override(program: &Program, method: &Member, declarations: &[Spot]) -> Option<Revision> {
    let (overridden, definition) = (program.hidden_by(method)?, program.definition(method.entity)?);
    // What is private to a base is as good as the override if only the base calls it.
    let is_as_open = overridden.access <= method.access
        || method.is_virtual && method.access != Access::Public && program.mentions(method.entity).is_empty();
    // In C++ its overloads would go on hiding the base's. In Java its callers may need its narrower result.
    let is_missed = match program.is_java {
        true => overridden.member.value.ty.id != method.value.ty.id && !program.mentions(method.entity).is_empty(),
        false => !program.overloads_of(method).is_empty(),
    };
    if overridden.member.is_pure || method.is_pure || !is_as_open || is_missed {
        return None;
    }
    Revision::new(Operator::Iod, deletions(definition, declarations), [definition])
}

/// IPC
fn without_base_calls(program: &Program, constructor: &Member) -> Vec<Revision> {
    let (Some(definition), Some(class)) = (program.definition(constructor.entity), program.record(constructor.owner))
    else {
        return Vec::new();
    };
    let dropped = |base: &Base| {
        let is_it = |it: &&Spot| it.home == definition.home && it.site.kind == Kind::MemberInitialiser;
        let call =
            program.mentions(base.record).iter().find(is_it).filter(|it| !it.site.child(0).children.is_empty())?;
        let edit =
            call.dropping_initialiser().filter(|_| base.abilities.default && !definition.site.facts.is_constexpr);
        Revision::new(Operator::Ipc, [edit], [definition])
    };
    class.bases.iter().filter_map(dropped).collect()
}

/// IPC in Java
fn without_super_call(program: &Program, constructor: &Member) -> Option<Revision> {
    let definition = program.definition(constructor.entity)?;
    let body = definition.site.at(definition.site.tree.body()?);
    let statement = body.at(*body.children.first()?);
    let call = body.at(*statement.children.first().filter(|_| statement.kind == Kind::OtherStatement)?);
    let has_default = program.record(constructor.owner)?.bases.iter().all(|base| base.abilities.default);
    let is_droppable = has_default && call.children.len() > 1 && call.child(0).bytes() == b"super";
    Revision::new(Operator::Ipc, [definition.replacing(statement.span, "").filter(|_| is_droppable)], [definition])
}
