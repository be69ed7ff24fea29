//! The classes of all units, and where in the mutated files their members are declared and used.

use super::java;
use crate::model::Language;
use crate::mutate::site::Site;
use crate::syntax::entities::{Access, Base, Entities, Entity, Member, Record};
use crate::syntax::{Flow, Kind, SourceFile, Tree};
use std::collections::BTreeMap;

/// How far bases are followed. Only a template's can go on for ever.
const DEEPEST_HIERARCHY: u32 = 32;

/// A node, and the positions of its file and its declaration.
#[derive(Clone, Copy)]
pub struct Spot<'a> {
    pub home: (usize, usize),
    pub site: Site<'a>,
}

pub struct Program<'a> {
    pub files: &'a [SourceFile],
    pub entities: Entities,
    /// No subject mixes Java with another language.
    pub is_java: bool,
    /// The roots of the trees that declare each thing.
    declarations: BTreeMap<Entity, Vec<Spot<'a>>>,
    /// The nodes that name or initialise each member.
    mentions: BTreeMap<Entity, Vec<Spot<'a>>>,
    /// The classes that have each as a direct base.
    children: BTreeMap<Entity, Vec<Entity>>,
}

/// A member as a class has it, which may be less open than where it is declared.
#[derive(Clone, Copy)]
pub struct Found<'p> {
    pub member: &'p Member,
    pub access: Access,
}

impl<'a> Program<'a> {
    pub fn new(files: &'a [SourceFile], flows: &'a [Vec<Flow<'a>>]) -> Program<'a> {
        let (entities, declarations, mentions, children) = Default::default();
        let is_java = files.iter().flat_map(|file| &file.declarations).any(Tree::is_java);
        let mut program = Program { files, entities, is_java, declarations, mentions, children };
        files.iter().for_each(|file| program.entities.absorb(&file.entities));
        for (file, flows) in flows.iter().enumerate() {
            let trees = files[file].declarations.iter().zip(flows).enumerate();
            for (index, (tree, flow)) in trees.filter(|(_, (tree, _))| tree.language != Language::C) {
                let spot = |id| Spot { home: (file, index), site: Site { text: &files[file].text, tree, flow, id } };
                program.declarations.entry(tree[Tree::ROOT].facts.entity).or_default().push(spot(Tree::ROOT));
                for id in tree
                    .ids()
                    .filter(|&id| matches!(tree[id].kind, Kind::Name(_) | Kind::Member | Kind::MemberInitialiser))
                {
                    program.mentions.entry(tree[id].facts.entity).or_default().push(spot(id));
                }
            }
        }
        let mut in_order = Vec::from_iter(&program.entities.records);
        in_order.sort_by_key(|(_, record)| &record.end);
        for (&class, record) in in_order {
            record.bases.iter().for_each(|base| program.children.entry(base.record).or_default().push(class));
        }
        program
    }

    pub fn record(&self, class: Entity) -> Option<&Record> {
        self.entities.records.get(&class)
    }

    pub fn member(&self, entity: Entity) -> Option<&Member> {
        self.entities.members.get(&entity)
    }

    pub fn members_of(&self, class: Entity) -> impl Iterator<Item = &Member> {
        self.record(class).into_iter().flat_map(|record| &record.members).filter_map(|&member| self.member(member))
    }

    /// The members and free functions that are declared in the mutated files and nowhere else.
    pub fn revisable(&self) -> impl Iterator<Item = (&Member, &[Spot<'a>])> {
        let with_member = |(&entity, spots): (&Entity, _)| Some((self.member(entity)?, Vec::as_slice(spots)));
        self.declarations.iter().filter_map(with_member).filter(|(member, spots)| {
            member.declarations.len() == spots.len()
                && spots.iter().all(|it| it.site.whole && !it.site.facts.name.is_empty())
        })
    }

    /// Those in the mutated files.
    pub fn declarations(&self, entity: Entity) -> &[Spot<'a>] {
        self.declarations.get(&entity).map_or(&[], Vec::as_slice)
    }

    pub fn definition(&self, function: Entity) -> Option<Spot<'a>> {
        self.declarations(function).iter().copied().find(|it| it.site.tree.body().is_some())
    }

    pub fn mentions(&self, member: Entity) -> &[Spot<'a>] {
        self.mentions.get(&member).map_or(&[], Vec::as_slice)
    }

    pub fn children(&self, class: Entity) -> &[Entity] {
        self.children.get(&class).map_or(&[], Vec::as_slice)
    }

    pub fn public_bases(&self, class: Entity) -> Vec<Entity> {
        let bases = self.record(class).into_iter().flat_map(|record| &record.bases);
        bases.filter(|base| base.access == Access::Public).map(|base| base.record).collect()
    }

    /// Through public bases, the nearest first.
    pub fn ancestors(&self, class: Entity) -> Vec<Entity> {
        reachable(class, |class| self.public_bases(class))
    }

    /// Through public bases, the nearest first.
    pub fn descendants(&self, class: Entity) -> Vec<Entity> {
        let is_public = |child: &Entity, parent| self.public_bases(*child).contains(&parent);
        reachable(class, |parent| self.children(parent).iter().copied().filter(|it| is_public(it, parent)).collect())
    }

    pub fn is_a(&self, class: Entity, other: Entity) -> bool {
        class == other || self.ancestors(class).contains(&other)
    }

    /// What a name means in a class. In C++, nothing if two of its bases have it.
    pub fn look_up(&self, class: Entity, name: &str) -> Vec<Found<'_>> {
        self.look_up_within(class, name, DEEPEST_HIERARCHY)
    }

    /// What it would mean if the class itself did not declare it.
    pub fn look_up_in_bases(&self, class: Entity, name: &str) -> Vec<Found<'_>> {
        self.inherited(class, name, DEEPEST_HIERARCHY)
    }

    /// The member of this class that has another's name and signature, or that member itself.
    pub fn counterpart(&self, class: Entity, member: &Member) -> Option<Found<'_>> {
        self.like(member, self.look_up(class, &member.name))
    }

    /// The member of a base that this one hides or overrides.
    pub fn hidden_by(&self, member: &Member) -> Option<Found<'_>> {
        self.like(member, self.look_up_in_bases(member.owner, &member.name))
    }

    /// Whether a derived class has its own version of the member.
    pub fn is_redefined(&self, member: &Member) -> bool {
        let redefines = |class| self.counterpart(class, member).is_some_and(|it| it.member.entity != member.entity);
        self.descendants(member.owner).into_iter().any(redefines)
    }

    /// Whether other classes may rely on its signature. Java's methods are virtual unasked, which says nothing.
    pub fn takes_part_in_overriding(&self, method: &Member) -> bool {
        method.is_virtual
            && (!self.is_java || method.is_pure || self.hidden_by(method).is_some() || self.is_redefined(method))
    }

    /// Whether code in this file can use the member from outside its class.
    pub fn is_open(&self, found: Found, file: usize) -> bool {
        let is_in_the_package = || self.record(found.member.owner).is_some_and(|it| it.package == self.package(file));
        found.access == Access::Public || self.is_java && found.access == Access::Protected && is_in_the_package()
    }

    /// Whether it is declared in the mutated files.
    pub fn is_own(&self, class: Entity) -> bool {
        !self.declarations(class).is_empty()
    }

    /// The others of its class with its name. Java's include those that the class inherits.
    pub fn overloads_of(&self, function: &Member) -> Vec<&Member> {
        if self.is_java && function.is_function() {
            let found = self.look_up(function.owner, &function.name).into_iter();
            let usable = found.filter(|it| it.access != Access::Denied).map(|it| it.member);
            return usable.filter(|it| it.is_function() && it.entity != function.entity).collect();
        }
        self.members_of(function.owner).filter(|it| it.name == function.name && it.entity != function.entity).collect()
    }

    /// How code at this place can name a class, if the class is complete there.
    pub fn name_at(&self, class: Entity, file: usize, site: Site) -> Option<String> {
        let (record, source) = (self.record(class).filter(|record| record.is_nameable)?, &self.files[file]);
        if self.is_java {
            return Some(java::name_in(record, self.package(file), &site.tree.name).to_owned());
        }
        let is_own = self.member(site.tree[Tree::ROOT].facts.entity).is_some_and(|member| member.owner == class);
        let is_before = record.end.as_ref().is_some_and(|(path, end)| *path == source.path && *end < site.span.start);
        let scopes = site.tree.name.rmatch_indices("::").map(|(at, _)| &site.tree.name[..at + 2]);
        let name = scopes.filter_map(|scope| record.name.strip_prefix(scope)).next().unwrap_or(&record.name);
        (is_own || is_before || source.classes_before.contains(&class)).then(|| name.to_owned())
    }

    fn package(&self, file: usize) -> &str {
        let class = self.files[file].declarations.first().and_then(|it| self.record(it[Tree::ROOT].facts.entity));
        class.map_or("", |it| &it.package)
    }

    fn look_up_within(&self, class: Entity, name: &str, depth: u32) -> Vec<Found<'_>> {
        let own = self.members_of(class).filter(|member| member.name == name);
        let own = Vec::from_iter(own.map(|member| Found { member, access: member.access }));
        match depth {
            1.. if self.is_java => java::visible(own.into_iter().chain(self.inherited(class, name, depth - 1))),
            1.. if own.is_empty() => self.inherited(class, name, depth - 1),
            _ => own,
        }
    }

    fn inherited(&self, class: Entity, name: &str, depth: u32) -> Vec<Found<'_>> {
        let bases = self.record(class).into_iter().flat_map(|record| &record.bases);
        let through = |base: &Base| {
            let mut found = self.look_up_within(base.record, name, depth);
            for it in &mut found {
                it.access = if it.access >= Access::Private { Access::Denied } else { it.access.max(base.access) };
            }
            Some(found).filter(|found| !found.is_empty())
        };
        if self.is_java {
            return java::visible(bases.filter_map(through).flatten());
        }
        <[_; 1]>::try_from(Vec::from_iter(bases.filter_map(through))).map(|[only]| only).unwrap_or_default()
    }

    fn like<'p>(&self, member: &Member, found: Vec<Found<'p>>) -> Option<Found<'p>> {
        let is_like = |other: &Member| {
            let has_its_defaults =
                other.parameters.iter().zip(&member.parameters).all(|(a, b)| a.has_default >= b.has_default);
            let is_of_its_kind = other.is_field() && member.is_field() || other.is_function() && member.is_function();
            is_of_its_kind
                && has_its_defaults
                && (self.is_java || !other.is_odd)
                && (other.signature, other.is_static) == (member.signature, member.is_static)
        };
        found.into_iter().find(|it| is_like(it.member))
    }
}

/// Breadth first, without the start.
fn reachable(start: Entity, next: impl Fn(Entity) -> Vec<Entity>) -> Vec<Entity> {
    let (mut found, mut done) = (vec![start], 0);
    while let Some(&class) = found.get(done) {
        for other in next(class) {
            if !found.contains(&other) {
                found.push(other);
            }
        }
        done += 1;
    }
    found.split_off(1)
}
