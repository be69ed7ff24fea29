//! The classes of one version of a program: what inherits from what, where a call may lead, and the names of events.

use crate::compile::java::Class;
use crate::compile::java::bytecode::{Error, Member, text};
use crate::syntax::entities::{Entities, Record};
use crate::syntax::outline::Event;
use ristretto_classfile::{ClassAccessFlags, ClassFile, FieldAccessFlags, Method, MethodAccessFlags};
use std::collections::{BTreeMap, BTreeSet, HashMap};

pub const OBJECT: &str = "java/lang/Object";

pub struct Hierarchy<'c> {
    /// By their names, with slashes.
    pub classes: BTreeMap<&'c str, Own<'c>>,
    entities: &'c Entities,
    /// The classes of libraries that javac has described, by their dotted names.
    described: HashMap<&'c str, &'c Record>,
}

pub struct Own<'c> {
    pub class: &'c Class,
    pub file: ClassFile<'c>,
    /// The superclass first.
    pub bases: Vec<String>,
    pub methods: Vec<Member>,
}

/// Where a call may lead.
#[derive(Default)]
pub struct Targets {
    pub own: Vec<Member>,
    pub may_be_a_librarys: bool,
    /// Whether a lambda, or a class of the tests, may answer it.
    pub is_open: bool,
}

impl Own<'_> {
    pub fn is_interface(&self) -> bool {
        self.file.access_flags.contains(ClassAccessFlags::INTERFACE)
    }
}

impl<'c> Hierarchy<'c> {
    pub fn of(classes: &'c [Class], entities: &'c Entities) -> Result<Hierarchy<'c>, Error> {
        let read = |class: &'c Class| {
            let file = ClassFile::from_slice(&class.bytes)?;
            let (pool, above) = (&file.constant_pool, [file.super_class].into_iter().chain(file.interfaces.clone()));
            let bases = above
                .filter(|&it| it != 0)
                .map(|it| Ok(pool.try_get_class(it)?.to_rust_string()))
                .collect::<Result<_, Error>>()?;
            let methods =
                file.methods.iter().map(|method| Member::of(pool, class, method)).collect::<Result<_, _>>()?;
            Ok((class.name.as_str(), Own { class, file, bases, methods }))
        };
        let described = entities.records.values().filter(|it| !it.members.is_empty() || !it.bases.is_empty());
        let described = described.map(|it| (it.name.as_str(), it)).collect();
        Ok(Hierarchy { classes: classes.iter().map(read).collect::<Result<_, Error>>()?, entities, described })
    }

    pub fn is_own(&self, class: &str) -> bool {
        self.classes.contains_key(class)
    }

    pub fn method(&self, member: &Member) -> Option<&Method> {
        let own = self.classes.get(member.class.as_str())?;
        own.methods.iter().position(|it| it == member).map(|it| &own.file.methods[it])
    }

    /// Itself and what it inherits from as far as class files tell, its superclasses first.
    pub fn lineage(&self, class: &str) -> Vec<String> {
        let superclass = |class: &String| self.classes.get(class.as_str())?.bases.first().cloned();
        let (mut found, mut done) = (Vec::from_iter(std::iter::successors(Some(class.to_owned()), superclass)), 0);
        while let Some(bases) =
            found.get(done).map(|it| self.classes.get(it.as_str()).map_or(&[][..], |own| &own.bases))
        {
            found.extend(Vec::from_iter(bases.iter().filter(|it| !found.contains(it)).cloned()));
            done += 1;
        }
        found
    }

    /// The dotted names of the libraries' classes that a class is one of.
    pub fn library_types(&self, class: &str) -> BTreeSet<String> {
        let mut ahead = Vec::from_iter(self.lineage(class).iter().filter(|it| !self.is_own(it)).map(|it| dotted(it)));
        let mut found = BTreeSet::new();
        while let Some(name) = ahead.pop() {
            let bases = self
                .described
                .get(name.as_str())
                .filter(|_| !found.contains(&name))
                .into_iter()
                .flat_map(|it| &it.bases);
            ahead.extend(bases.filter_map(|base| Some(self.entities.records.get(&base.record)?.name.clone())));
            found.insert(name);
        }
        found
    }

    /// Those of a method's library types that may know it.
    pub fn known_through(&self, method: &Member) -> Vec<String> {
        let is_hidden =
            |it: &Method| it.access_flags.intersects(MethodAccessFlags::STATIC | MethodAccessFlags::PRIVATE);
        let has_it =
            |name: &String| match self.described.get(name.as_str()) {
                Some(record) => record.members.iter().filter_map(|it| self.entities.members.get(it)).any(|it| {
                    it.is_virtual && it.name == method.name && it.parameters.len() == parameters(method).len()
                }),
                None => !matches!(name.as_str(), "java.io.Serializable" | "java.lang.Cloneable"),
            };
        let is_virtual = !method.name.starts_with('<') && !self.method(method).is_some_and(is_hidden);
        self.library_types(&method.class).into_iter().filter(|name| is_virtual && has_it(name)).collect()
    }

    /// The nearest declaration that is the project's, with a body if there is such a one.
    pub fn look_up(&self, class: &str, member: &Member) -> Option<Member> {
        let declared = self.lineage(class).into_iter().map(|class| Member { class, ..member.clone() });
        declared.filter(|it| self.method(it).is_some()).min_by_key(|it| !self.has_body(it))
    }

    pub fn targets(&self, called: &Member, is_virtual: bool) -> Targets {
        let declared = self.look_up(&called.class, called);
        let is_private = declared
            .as_ref()
            .and_then(|it| self.method(it))
            .is_some_and(|it| it.access_flags.contains(MethodAccessFlags::PRIVATE));
        let is_concrete =
            |own: &&Own| !own.file.access_flags.intersects(ClassAccessFlags::ABSTRACT | ClassAccessFlags::INTERFACE);
        let is_one = |class: &&str| match self.is_own(&called.class) {
            true => self.lineage(class).contains(&called.class),
            false => self.library_types(class).contains(&dotted(&called.class)),
        };
        let heirs = self
            .classes
            .values()
            .filter(is_concrete)
            .map(|own| own.class.name.as_str())
            .filter(|_| is_virtual && !is_private);
        let found = heirs.filter(is_one).map(|class| self.look_up(class, called));
        let is_abstract = declared.as_ref().is_some_and(|it| !self.has_body(it));
        let mut targets = Targets { is_open: is_virtual && (is_abstract || declared.is_none()), ..Targets::default() };
        for target in found.chain((!is_abstract).then_some(declared)) {
            match target.filter(|it| self.has_body(it)) {
                Some(target) if targets.own.contains(&target) => {}
                Some(target) => targets.own.push(target),
                None => targets.may_be_a_librarys = true,
            }
        }
        targets
    }

    pub fn has_body(&self, member: &Member) -> bool {
        self.method(member)
            .is_some_and(|it| !it.access_flags.intersects(MethodAccessFlags::ABSTRACT | MethodAccessFlags::NATIVE))
    }

    pub fn is_bridge(&self, member: &Member) -> bool {
        self.method(member).is_some_and(|it| it.access_flags.contains(MethodAccessFlags::BRIDGE))
    }

    /// Its own first, and then those of what it overrides. What javac has made up has none.
    pub fn names_of(&self, method: &Member) -> Vec<String> {
        let (class, mut parts) = (dotted(&method.class), method.name.split('$'));
        let simple = |name: &str| match name {
            "<init>" | "new" => class.rsplit('.').next().unwrap_or_default().to_owned(),
            other => other.to_owned(),
        };
        let is_made_up = self.method(method).is_some_and(|it| it.access_flags.contains(MethodAccessFlags::SYNTHETIC));
        if let (true, Some("lambda"), Some(around)) = (is_made_up, parts.next(), parts.next()) {
            return vec![format!("{class}.{}.lambda", simple(around))];
        }
        if is_made_up
            || method.name == "<clinit>"
            || method.name == "desiredAssertionStatus"
            || method.class == OBJECT && method.name == "<init>"
        {
            return Vec::new();
        }
        let is_alike = |it: &Member| it.name == method.name && parameters(it).len() == parameters(method).len();
        let declares = |base: &&String| {
            !method.name.starts_with('<')
                && self.classes.get(base.as_str()).is_some_and(|it| it.methods.iter().any(is_alike))
        };
        let mut classes =
            Vec::from_iter(self.lineage(&method.class).iter().skip(1).filter(declares).map(|it| dotted(it)));
        classes.extend(self.known_through(method).into_iter().filter(|it| *it != class));
        [&class].into_iter().chain(&classes).map(|class| format!("{class}.{}", simple(&method.name))).collect()
    }

    /// Nothing for a field that javac has made up.
    pub fn access_of(&self, field: &Member, is_write: bool) -> Option<Event> {
        let declared = |class: &String| {
            let file = &self.classes.get(class.as_str())?.file;
            let own = file
                .fields
                .iter()
                .find(|it| text(&file.constant_pool, it.name_index).is_ok_and(|name| name == field.name))?;
            Some((class.clone(), own.access_flags.contains(FieldAccessFlags::SYNTHETIC)))
        };
        let (class, is_made_up) =
            self.lineage(&field.class).iter().find_map(declared).unwrap_or((field.class.clone(), false));
        let whole = format!("{}.{}", dotted(&class), field.name);
        let mut names =
            Vec::from_iter(whole.rmatch_indices('.').map(|(at, _)| whole[at + 1..].to_owned()).chain([whole.clone()]));
        names.swap(0, 1);
        (!is_made_up).then_some(if is_write { Event::Write(names) } else { Event::Read(names) })
    }
}

pub fn dotted(class: &str) -> String {
    class.replace(['/', '$'], ".")
}

/// Of a library's class, by its name.
pub fn is_exception(class: &str) -> bool {
    ["Exception", "Error", "/Throwable"].iter().any(|end| class.ends_with(end))
}

/// For each, the class that it or its elements are of. Nothing for a number.
pub fn parameters(method: &Member) -> Vec<Option<&str>> {
    let types = method.parameter_types().into_iter();
    types.map(|it| it.trim_start_matches('[').strip_prefix('L')?.strip_suffix(';')).collect()
}
