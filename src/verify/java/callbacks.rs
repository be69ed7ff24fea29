//! Lambdas, and which of the project's code a library may call before it returns.

use super::hierarchy::{Hierarchy, OBJECT, dotted, is_exception, parameters};
use crate::compile::java::bytecode::{Body, Error, Member};
use ristretto_classfile::attributes::{Attribute, BootstrapMethod, Instruction};
use ristretto_classfile::{ClassFile, Constant, ReferenceKind};
use std::collections::BTreeSet;

/// With nothing but numbers and text for arguments, these call no code of the project.
const INERT: [&str; 17] = [
    "java/lang/Object",
    "java/lang/String",
    "java/lang/Math",
    "java/lang/System",
    "java/lang/Boolean",
    "java/lang/Byte",
    "java/lang/Short",
    "java/lang/Character",
    "java/lang/Integer",
    "java/lang/Long",
    "java/lang/Float",
    "java/lang/Double",
    "java/io/PrintStream",
    "java/util/concurrent/locks/",
    "java/util/concurrent/atomic/",
    "java/util/concurrent/Semaphore",
    "java/util/concurrent/CountDownLatch",
];
/// The methods of these are done with a function that they are given when they return.
const CALL_AT_ONCE: [&str; 11] =
    ["Iterable", "Collection", "List", "ArrayList", "Set", "Map", "HashMap", "Deque", "Arrays", "Optional", "Objects"];
const COLLECTIONS: [&str; 7] = ["Iterable", "Collection", "List", "Set", "Map", "Queue", "Deque"];
/// Any collection may call these on whatever it holds.
const EVER_KNOWN: [&str; 2] = ["java.lang.Object", "java.lang.Comparable"];

/// A lambda or a reference to a method.
pub struct Lambda {
    pub interface: String,
    pub name: String,
    pub body: Member,
    pub is_virtual: bool,
    pub kind: ReferenceKind,
    /// How it is made.
    pub bootstrap: BootstrapMethod,
}

struct Callback {
    /// The dotted names of its object's library types.
    types: BTreeSet<String>,
    /// With whether it is called virtually.
    target: (Member, bool),
    is_kept: bool,
}

pub struct Callbacks {
    pub lambdas: Vec<Lambda>,
    all: Vec<Callback>,
}

impl Lambda {
    /// Nothing for another kind of dynamic call.
    pub fn at(file: &ClassFile, index: u16) -> Result<Option<Lambda>, Error> {
        let (pool, site) = (&file.constant_pool, Member::at(&file.constant_pool, index)?);
        let &number = pool.try_get_invoke_dynamic(index)?.0;
        let bootstrap = file.attributes.iter().find_map(|it| match it {
            Attribute::BootstrapMethods { methods, .. } => methods.get(usize::from(number)),
            _ => None,
        });
        let Some(bootstrap) = bootstrap else { return Ok(None) };
        let factory = Member::at(pool, *pool.try_get_method_handle(bootstrap.bootstrap_method_ref)?.1)?;
        let (true, Some(Constant::MethodHandle { reference_kind, reference_index })) =
            (factory.class.ends_with("/LambdaMetafactory"), bootstrap.arguments.get(1).and_then(|&it| pool.get(it)))
        else {
            return Ok(None);
        };
        let is_virtual = matches!(reference_kind, ReferenceKind::InvokeVirtual | ReferenceKind::InvokeInterface);
        let interface = site.result().unwrap_or_default().to_owned();
        let (body, kind, bootstrap) = (Member::at(pool, *reference_index)?, reference_kind.clone(), bootstrap.clone());
        Ok(Some(Lambda { interface, name: site.name, body, is_virtual, kind, bootstrap }))
    }
}

impl Callbacks {
    pub fn of(hierarchy: &Hierarchy) -> Result<Callbacks, Error> {
        let (mut lambdas, mut all, mut kept, mut all_are_kept) = (Vec::new(), Vec::new(), BTreeSet::new(), false);
        for own in hierarchy.classes.values() {
            for instruction in own.file.methods.iter().filter_map(Body::of).flat_map(|body| body.code) {
                if let &Instruction::Invokedynamic(index) = instruction {
                    lambdas.extend(Lambda::at(&own.file, index)?);
                }
                let called = Member::called_by(&own.file.constant_pool, instruction)?;
                if let Some(called) =
                    called.filter(|it| hierarchy.look_up(&it.class, it).is_none() && !is_done_at_once(it))
                {
                    kept.extend(parameters(&called).into_iter().flatten().map(dotted));
                    all_are_kept |= may_call_elements(&called);
                }
            }
            for method in own.methods.iter().filter(|it| hierarchy.has_body(it)) {
                let through = hierarchy.known_through(method);
                if !through.is_empty() {
                    kept.extend(method.result().map(dotted));
                    // A library's code is part of the object.
                    let extends = hierarchy.lineage(&method.class).into_iter().find(|it| !hierarchy.is_own(it));
                    let is_kept = through.iter().any(|it| EVER_KNOWN.contains(&it.as_str()))
                        || extends.is_some_and(|it| it != OBJECT);
                    all.push(Callback {
                        types: hierarchy.library_types(&method.class),
                        target: (method.clone(), false),
                        is_kept,
                    });
                }
            }
        }
        for lambda in &lambdas {
            let (types, target) =
                (hierarchy.library_types(&lambda.interface), (lambda.body.clone(), lambda.is_virtual));
            all.push(Callback { types, target, is_kept: false });
        }
        for callback in &mut all {
            callback.types.remove(&dotted(OBJECT));
            callback.is_kept |= callback.types.iter().any(|it| all_are_kept || kept.contains(it));
        }
        Ok(Callbacks { lambdas, all })
    }

    /// Each with whether it is called virtually.
    pub fn during(&self, called: &Member) -> Vec<(Member, bool)> {
        let given = Vec::from_iter(parameters(called).into_iter().flatten());
        let is_plain = |class: &&str| matches!(*class, "java/lang/String" | "java/util/concurrent/TimeUnit");
        let is_inert = INERT.iter().any(|it| called.class.starts_with(it))
            || is_exception(&called.class)
            || called.class.is_empty();
        if is_inert && given.iter().all(is_plain) {
            return Vec::new();
        }
        let types = BTreeSet::from_iter(given.into_iter().chain([called.class.as_str()]).map(dotted));
        self.all.iter().filter(|it| it.is_kept || !it.types.is_disjoint(&types)).map(|it| it.target.clone()).collect()
    }
}

fn is_done_at_once(called: &Member) -> bool {
    called.name != "<init>" && simple_name(&called.class).is_some_and(|it| CALL_AT_ONCE.contains(&it))
}

/// As an executor does with a list of tasks. Collections themselves only pass their elements on.
fn may_call_elements(called: &Member) -> bool {
    let is_basic = simple_name(&called.class).is_some_and(|it| !it.contains('/'));
    let is_a_collection =
        |class: &str| simple_name(class).is_some_and(|name| COLLECTIONS.iter().any(|it| name.ends_with(it)));
    !is_basic && parameters(called).into_iter().flatten().any(is_a_collection)
}

fn simple_name(class: &str) -> Option<&str> {
    class.strip_prefix("java/util/").or(class.strip_prefix("java/lang/"))
}
