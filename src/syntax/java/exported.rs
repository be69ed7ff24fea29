//! What the helper says of a program. `Exporter.java` and `Symbols.java` have the other side.

use crate::model::Span;
use crate::syntax::entities::Entity;
use crate::syntax::{Class, Constant, Type};
use serde::Deserialize;

/// Each with its box.
const PRIMITIVES: [(&str, &str, Class); 8] = [
    ("boolean", "java.lang.Boolean", Class::Bool),
    ("byte", "java.lang.Byte", Class::Integer { bits: 8, signed: true }),
    ("short", "java.lang.Short", Class::Integer { bits: 16, signed: true }),
    ("char", "java.lang.Character", Class::Integer { bits: 16, signed: false }),
    ("int", "java.lang.Integer", Class::Integer { bits: 32, signed: true }),
    ("long", "java.lang.Long", Class::Integer { bits: 64, signed: true }),
    ("float", "java.lang.Float", Class::Float { bits: 32 }),
    ("double", "java.lang.Double", Class::Float { bits: 64 }),
];

#[derive(Deserialize)]
pub struct Exported {
    pub files: Vec<File>,
    pub symbols: Vec<Symbol>,
    pub types: Vec<JavaType>,
}

#[derive(Deserialize)]
pub struct File {
    pub path: String,
    pub nodes: Vec<Raw>,
}

#[derive(Deserialize)]
pub struct Raw {
    /// As javac's `Tree.Kind` has it, or `TYPE`.
    pub kind: String,
    pub parent: Option<usize>,
    pub start: u32,
    pub end: u32,
    #[serde(rename = "type")]
    pub ty: Option<usize>,
    pub symbol: Option<usize>,
    pub value: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Symbol {
    /// As javac's `ElementKind` has it.
    pub kind: String,
    pub name: String,
    pub modifiers: Vec<String>,
    pub owner: Option<usize>,
    /// A class's binary name, or a method's name with its erased parameters.
    pub key: String,
    /// Empty for a class that only its own method can name.
    pub qualified: String,
    pub is_own: bool,
    /// A class or a method with type parameters, a method with `...`, or a variable whose type has a type variable.
    pub is_generic: bool,
    pub bases: Vec<usize>,
    pub members: Vec<usize>,
    #[serde(rename = "type")]
    pub ty: Option<usize>,
    pub value: Option<String>,
    pub parameters: Vec<usize>,
    pub throws: bool,
    pub overrides: Option<usize>,
}

#[derive(Deserialize)]
pub struct JavaType {
    pub name: String,
    /// Of its erasure.
    pub class: Option<usize>,
    pub element: Option<usize>,
}

impl Raw {
    pub fn span(&self) -> Span {
        Span::new(self.start, self.end)
    }
}

impl Symbol {
    pub fn is(&self, modifier: &str) -> bool {
        self.modifiers.iter().any(|own| own == modifier)
    }

    pub fn is_class(&self) -> bool {
        matches!(&*self.kind, "CLASS" | "INTERFACE" | "ENUM" | "RECORD" | "ANNOTATION_TYPE")
    }

    pub fn is_method(&self) -> bool {
        matches!(&*self.kind, "METHOD" | "CONSTRUCTOR")
    }

    pub fn is_member(&self) -> bool {
        self.is_method() || matches!(&*self.kind, "FIELD" | "ENUM_CONSTANT")
    }
}

impl Exported {
    /// A local variable has one too, which is its own only within this program.
    pub fn entity(&self, number: usize) -> Entity {
        let symbol = &self.symbols[number];
        let owner = symbol.owner.map_or("", |owner| &self.symbols[owner].key);
        Entity::named(&match symbol {
            _ if symbol.is_class() => symbol.key.clone(),
            _ if symbol.is_member() => format!("{owner} {} {}", symbol.name, symbol.key),
            _ => format!("{owner} {} {number}", symbol.name),
        })
    }

    /// A member's name with its class's. A constructor has that of its class, as it is written.
    pub fn qualified_name(&self, number: usize) -> String {
        let symbol = &self.symbols[number];
        match symbol.owner.filter(|_| !symbol.is_class()) {
            Some(owner) if symbol.kind == "CONSTRUCTOR" => {
                format!("{}.{}", self.qualified_name(owner), self.symbols[owner].name)
            }
            Some(owner) => format!("{}.{}", self.qualified_name(owner), symbol.name),
            None if symbol.qualified.is_empty() => symbol.key.clone(),
            None => symbol.qualified.clone(),
        }
    }

    pub fn type_of(&self, number: Option<usize>) -> Type {
        let Some(ty) = number.map(|number| &self.types[number]) else { return Type::default() };
        let class = PRIMITIVES.iter().find(|(name, ..)| *name == ty.name).map_or(Class::Other, |it| it.2);
        let target = ty.class.map_or(Entity::NONE, |class| self.entity(class));
        Type { class, id: Entity::named(&ty.name), target, ..Type::default() }
    }
}

/// The primitive in a box, or else the type itself.
pub fn unboxed(ty: Type) -> Type {
    let found = PRIMITIVES.iter().find(|(_, boxed, _)| Entity::named(boxed) == ty.target);
    found.map_or(ty, |&(name, _, class)| Type { class, id: Entity::named(name), ..Type::default() })
}

/// What arithmetic on it is done in, at least.
pub fn promoted(ty: Type) -> Type {
    match unboxed(ty) {
        Type { class: Class::Integer { bits: ..32, .. }, .. } => {
            Type { class: Class::Integer { bits: 32, signed: true }, id: Entity::named("int"), ..Type::default() }
        }
        other => other,
    }
}

/// Nothing for a string.
pub fn constant(text: &str, ty: Type) -> Option<Constant> {
    match ty.class {
        Class::Float { .. } => text.parse().ok().map(Constant::Float),
        _ => text.parse().ok().map(Constant::Integer),
    }
}
