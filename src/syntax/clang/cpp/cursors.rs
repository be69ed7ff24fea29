//! Questions about single cursors that libclang does not answer directly.

use crate::syntax::clang::api::{Cursor, ExactType, Quality};
use crate::syntax::entities::{Entity, Passing, Slot};
use crate::syntax::lex;
use crate::syntax::types::Type;
use clang_sys::*;

pub fn entity(declaration: Cursor) -> Entity {
    Entity::named(&declaration.unified_name())
}

pub fn is_function(cursor: Cursor) -> bool {
    matches!(cursor.kind(), CXCursor_FunctionDecl | CXCursor_FunctionTemplate | CXCursor_CXXMethod)
        || matches!(cursor.kind(), CXCursor_Constructor | CXCursor_Destructor | CXCursor_ConversionFunction)
}

pub fn is_class_template(cursor: Cursor) -> bool {
    matches!(cursor.kind(), CXCursor_ClassTemplate | CXCursor_ClassTemplatePartialSpecialization)
}

pub fn is_record(cursor: Cursor) -> bool {
    matches!(cursor.kind(), CXCursor_StructDecl | CXCursor_ClassDecl | CXCursor_UnionDecl) || is_class_template(cursor)
}

/// From the declaration itself outwards.
pub fn scopes(declaration: Cursor) -> impl Iterator<Item = Cursor> {
    std::iter::successors(Some(declaration), |it| it.owner()).take_while(|it| it.kind() != CXCursor_TranslationUnit)
}

pub fn is_in_template(declaration: Cursor) -> bool {
    let is_template = |it: Cursor| it.kind() == CXCursor_FunctionTemplate || is_class_template(it);
    scopes(declaration).any(is_template) || declaration.first_surroundings().is_some_and(is_class_template)
}

pub fn is_local(declaration: Cursor) -> bool {
    scopes(declaration).skip(1).any(is_function)
}

/// Without unnamed namespaces, and without the arguments that a template's constructor has in its name.
pub fn qualified_name(declaration: Cursor) -> String {
    let name = |scope: Cursor| match scope.kind_of_instances() {
        CXCursor_Constructor | CXCursor_Destructor => scope.name().split('<').next().unwrap_or_default().to_owned(),
        _ => scope.name(),
    };
    let mut names = Vec::from_iter(scopes(declaration).map(name).filter(|name| !name.is_empty()));
    names.reverse();
    names.join("::")
}

pub fn is_static(variable: Cursor) -> bool {
    variable.has_static_storage() || variable.is(Quality::ThreadLocal) || !variable.owner().is_some_and(is_function)
}

/// It, or the function that it stands in, is `static` or in a namespace without a name.
pub fn is_private_to_its_unit(declaration: Cursor) -> bool {
    scopes(declaration).any(|it| it.is_internal() || it.is(Quality::UniqueToItsUnit))
}

pub fn is_constexpr(declaration: Cursor) -> bool {
    (is_function(declaration) || slot(declaration.exact_type()).ty.is_const || declaration.is_array())
        && lex::words(declaration.head().as_bytes()).iter().any(|word| matches!(*word, b"constexpr" | b"consteval"))
}

pub fn parameters(function: Cursor) -> Vec<Cursor> {
    function.children().into_iter().filter(|it| it.kind() == CXCursor_ParmDecl).collect()
}

pub fn type_of(cursor: Cursor) -> Type {
    slot(cursor.exact_type()).ty
}

pub fn slot(ty: ExactType) -> Slot {
    let (passing, ty) = match ty.kind() {
        CXType_LValueReference => (Passing::Reference, ty.pointee()),
        CXType_RValueReference => (Passing::Moved, ty.pointee()),
        _ => (Passing::Value, ty),
    };
    let target = if ty.kind() == CXType_Pointer { ty.pointee() } else { ty };
    let is_class = is_record(target.declared_by());
    let ty = Type {
        id: unqualified(ty),
        target: if is_class { entity(target.declared_by()) } else { unqualified(target) },
        is_target_const: target.outline().is_const,
        family: if is_class || target.kind() == CXType_Atomic { family(target) } else { Entity::NONE },
        ..ty.outline()
    };
    Slot { ty, passing, has_default: false }
}

fn family(ty: ExactType) -> Entity {
    let spelling = ty.spelling();
    let name = spelling.trim_start_matches("const ").trim_start_matches("volatile ");
    Entity::named(name.split(['<', '(']).next().unwrap_or(name))
}

fn unqualified(ty: ExactType) -> Entity {
    let spelling = ty.spelling();
    Entity::named(match ty.kind() {
        CXType_Pointer | CXType_MemberPointer => spelling.trim_end_matches(|it| it != '*' && it != ')' && it != ']'),
        _ => spelling.trim_start_matches("const ").trim_start_matches("volatile "),
    })
}

/// The expressions in a declaration of a variable, a data member or a parameter.
#[derive(Default)]
pub struct Declarator<'u> {
    /// Arguments of templates, and operands of `decltype`.
    pub in_type: Vec<Cursor<'u>>,
    /// Bounds and widths.
    pub sizes: Vec<Cursor<'u>>,
    pub initialiser: Option<Cursor<'u>>,
}

pub fn declarator(declaration: Cursor) -> Declarator {
    let name = declaration.named_at().1;
    let expressions = declaration.children().into_iter().filter(|it| it.is_expression());
    let (mut sizes, in_type): (Vec<Cursor>, Vec<Cursor>) =
        expressions.partition(|it| it.written_at().is_some_and(|(_, span)| span.end > name));
    let is_array = declaration.exact_type().element().is_some();
    let is_size = |last: Cursor| {
        let is_width = || declaration.kind() == CXCursor_FieldDecl && declaration.head().contains(" : ");
        is_array && last.ty().class.is_integral() || is_width()
    };
    let initialiser = sizes.pop_if(|last| !is_size(*last));
    Declarator { in_type, sizes, initialiser }
}

/// The operands of an expression, and apart from them the expressions that are part of a type or a name in it.
pub fn operands(expression: Cursor) -> (Vec<Cursor>, Vec<Cursor>) {
    let mut children = Vec::from_iter(expression.children().into_iter().filter(|it| it.is_expression()));
    let start = |cursor: Cursor| cursor.written_at().map(|(_, span)| span.start);
    let count = match expression.kind() {
        CXCursor_DeclRefExpr | CXCursor_UnaryExpr => 0,
        CXCursor_MemberRefExpr => {
            let object = children.iter().position(|&it| start(it) == start(expression));
            let object = Vec::from_iter(object.map(|index| children.remove(index)));
            return (object, children);
        }
        CXCursor_CallExpr if expression.referenced().kind() == CXCursor_Constructor => {
            expression.call_arguments().map_or(0, |arguments| arguments.len())
        }
        _ if is_cast(expression) => 1,
        _ => children.len(),
    };
    (children.split_off(children.len().saturating_sub(count)), children)
}

pub fn is_cast(expression: Cursor) -> bool {
    matches!(expression.kind(), CXCursor_CStyleCastExpr | CXCursor_CompoundLiteralExpr)
        || (CXCursor_CXXStaticCastExpr..=CXCursor_CXXFunctionalCastExpr).contains(&expression.kind())
}
