//! The declarations and types of C++, as a reader of its calls and objects needs them.

use super::{Cursor, Unit, place_of, take_string};
use clang_sys::*;
use std::ffi::c_void;
use std::hash::{Hash, Hasher};
use std::marker::PhantomData;
use std::ptr::null_mut;

/// A declaration, which is equal to all others of the same thing.
#[derive(Clone, Copy)]
pub struct Entity<'u>(pub Cursor<'u>);

/// Without its `typedef`s.
#[derive(Clone, Copy)]
pub struct Ty<'u>(CXType, PhantomData<&'u Unit>);

fn entity<'u>(raw: CXCursor) -> Option<Entity<'u>> {
    Some(Cursor(raw, PhantomData)).filter(|cursor| cursor.is_declaration()).map(Entity)
}

fn canonical<'u>(raw: CXType) -> Ty<'u> {
    Ty(unsafe { clang_getCanonicalType(raw) }, PhantomData)
}

/// Those that are no types are of no kind.
fn template_arguments<'u>(ty: CXType) -> Vec<Ty<'u>> {
    let count = unsafe { clang_Type_getNumTemplateArguments(ty) }.max(0) as u32;
    (0..count).map(|index| canonical(unsafe { clang_Type_getTemplateArgumentAsType(ty, index) })).collect()
}

impl<'u> Entity<'u> {
    /// What a name or a call refers to.
    pub fn behind(cursor: Cursor<'u>) -> Option<Entity<'u>> {
        entity(cursor.referenced().0)
    }

    pub fn kind(self) -> CXCursorKind {
        self.0.kind()
    }

    pub fn first(self) -> Entity<'u> {
        entity(unsafe { clang_getCanonicalCursor(self.0.0) }).unwrap_or(self)
    }

    pub fn definition(self) -> Option<Entity<'u>> {
        entity(unsafe { clang_getCursorDefinition(self.0.0) })
    }

    /// The namespace, class or function to which it belongs.
    pub fn owner(self) -> Option<Entity<'u>> {
        entity(unsafe { clang_getCursorSemanticParent(self.0.0) })
    }

    /// The template, or the member of one, from which it comes.
    pub fn pattern(self) -> Option<Entity<'u>> {
        entity(unsafe { clang_getSpecializedCursorTemplate(self.0.0) })
    }

    /// Of its name.
    pub fn offset(self) -> u32 {
        place_of(unsafe { clang_getCursorLocation(self.0.0) }).2
    }

    /// Of a function that is no template.
    pub fn symbol(self) -> String {
        take_string(unsafe { clang_Cursor_getMangling(self.0.0) })
    }

    /// Whether other units can name it.
    pub fn is_external(self) -> bool {
        unsafe { clang_getCursorLinkage(self.0.0) == CXLinkage_External }
    }

    pub fn is_function(self) -> bool {
        matches!(self.kind(), CXCursor_FunctionDecl | CXCursor_CXXMethod | CXCursor_ConversionFunction)
            || matches!(self.kind(), CXCursor_Constructor | CXCursor_Destructor)
    }

    pub fn is_class(self) -> bool {
        matches!(self.kind(), CXCursor_StructDecl | CXCursor_ClassDecl | CXCursor_UnionDecl)
    }

    pub fn is_class_template(self) -> bool {
        matches!(self.kind(), CXCursor_ClassTemplate | CXCursor_ClassTemplatePartialSpecialization)
    }

    pub fn is_inline_namespace(self) -> bool {
        unsafe { clang_Cursor_isInlineNamespace(self.0.0) != 0 }
    }

    pub fn is_virtual(self) -> bool {
        unsafe { clang_CXXMethod_isVirtual(self.0.0) != 0 }
    }

    pub fn is_pure(self) -> bool {
        unsafe { clang_CXXMethod_isPureVirtual(self.0.0) != 0 }
    }

    /// Also where the compiler has declared it.
    pub fn is_defaulted(self) -> bool {
        unsafe { clang_CXXMethod_isDefaulted(self.0.0) != 0 }
    }

    pub fn is_deleted(self) -> bool {
        unsafe { clang_getCursorAvailability(self.0.0) == CXAvailability_NotAvailable }
    }

    pub fn is_default_constructor(self) -> bool {
        unsafe { clang_CXXConstructor_isDefaultConstructor(self.0.0) != 0 }
    }

    pub fn is_copy_constructor(self) -> bool {
        unsafe { clang_CXXConstructor_isCopyConstructor(self.0.0) != 0 }
    }

    pub fn is_move_constructor(self) -> bool {
        unsafe { clang_CXXConstructor_isMoveConstructor(self.0.0) != 0 }
    }

    pub fn is_abstract(self) -> bool {
        unsafe { clang_CXXRecord_isAbstract(self.0.0) != 0 }
    }

    pub fn is_bit_field(self) -> bool {
        unsafe { clang_Cursor_isBitField(self.0.0) != 0 }
    }

    pub fn is_thread_local(self) -> bool {
        unsafe { clang_getCursorTLSKind(self.0.0) != CXTLS_None }
    }

    /// The functions that it overrides directly.
    pub fn overridden(self) -> Vec<Entity<'u>> {
        let (mut list, mut count) = (null_mut(), 0);
        unsafe {
            clang_getOverriddenCursors(self.0.0, &mut list, &mut count);
            let found = (0..count as usize).filter_map(|index| entity(*list.add(index))).collect();
            clang_disposeOverriddenCursors(list);
            found
        }
    }

    pub fn parameter(self, index: usize) -> Option<Entity<'u>> {
        entity(unsafe { clang_Cursor_getArgument(self.0.0, index as u32) })
    }

    pub fn ty(self) -> Ty<'u> {
        Ty::of(self.0)
    }

    fn address(self) -> *const c_void {
        self.first().0.0.data[0]
    }
}

impl PartialEq for Entity<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.address() == other.address()
    }
}

impl Eq for Entity<'_> {}

impl Hash for Entity<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.address().hash(state);
    }
}

impl<'u> Ty<'u> {
    pub fn of(cursor: Cursor<'u>) -> Ty<'u> {
        Ty(cursor.canonical_type(), PhantomData)
    }

    pub fn spelling(self) -> String {
        take_string(unsafe { clang_getTypeSpelling(self.0) })
    }

    pub fn exact(self) -> super::ExactType<'u> {
        super::ExactType::of(self.0)
    }

    pub fn class(self) -> Option<Entity<'u>> {
        (self.0.kind == CXType_Record).then(|| entity(unsafe { clang_getTypeDeclaration(self.0) }))?
    }

    /// The type of an array's elements, and how many there are if that is a constant.
    pub fn elements(self) -> Option<(Ty<'u>, Option<u64>)> {
        matches!(self.0.kind, CXType_ConstantArray | CXType_IncompleteArray | CXType_VariableArray).then(|| unsafe {
            (canonical(clang_getArrayElementType(self.0)), clang_getArraySize(self.0).try_into().ok())
        })
    }

    /// Itself, or what an array of any rank is made of.
    pub fn innermost(self) -> Ty<'u> {
        self.elements().map_or(self, |(element, _)| element.innermost())
    }

    /// What a pointer, a pointer to a member or a reference leads to; or else itself.
    pub fn target(self) -> Ty<'u> {
        Some(canonical(unsafe { clang_getPointeeType(self.0) })).filter(|it| it.exists()).unwrap_or(self)
    }

    pub fn exists(self) -> bool {
        self.0.kind != CXType_Invalid
    }

    pub fn is_reference(self) -> bool {
        matches!(self.0.kind, CXType_LValueReference | CXType_RValueReference)
    }

    pub fn is_pointer(self) -> bool {
        matches!(self.0.kind, CXType_Pointer | CXType_MemberPointer | CXType_NullPtr)
    }

    pub fn is_function(self) -> bool {
        self.0.kind == CXType_FunctionProto
    }

    pub fn is_void(self) -> bool {
        self.0.kind == CXType_Void
    }

    /// A class or an array.
    pub fn is_compound(self) -> bool {
        self.0.kind == CXType_Record || self.elements().is_some()
    }

    pub fn is_scalar(self) -> bool {
        self.is_pointer() || matches!(self.0.kind, CXType_Bool..=CXType_LongDouble | CXType_Enum | CXType_Complex)
    }

    pub fn is_const(self) -> bool {
        unsafe { clang_isConstQualifiedType(self.0) != 0 }
    }

    pub fn is_volatile(self) -> bool {
        unsafe { clang_isVolatileQualifiedType(self.0) != 0 }
    }

    /// Of a function.
    pub fn result(self) -> Ty<'u> {
        canonical(unsafe { clang_getResultType(self.0) })
    }

    pub fn parameters(self) -> Vec<Ty<'u>> {
        let count = unsafe { clang_getNumArgTypes(self.0) }.max(0) as u32;
        (0..count).map(|index| canonical(unsafe { clang_getArgType(self.0, index) })).collect()
    }

    /// Nothing while the compiler has not had to work it out.
    pub fn is_noexcept(self) -> Option<bool> {
        match unsafe { clang_getExceptionSpecificationType(self.0) } {
            CXCursor_ExceptionSpecificationKind_BasicNoexcept | CXCursor_ExceptionSpecificationKind_DynamicNone => {
                Some(true)
            }
            CXCursor_ExceptionSpecificationKind_Unevaluated => None,
            _ => Some(false),
        }
    }

    /// Of a class, also of a template's instance, whose children libclang does not show.
    pub fn fields(self) -> Vec<Entity<'u>> {
        extern "C" fn collect(field: CXCursor, found: CXClientData) -> CXVisitorResult {
            // SAFETY: `found` is the vector below, which outlives the visit.
            unsafe { (*found.cast::<Vec<CXCursor>>()).push(field) };
            CXVisit_Continue
        }
        let mut found: Vec<CXCursor> = Vec::new();
        if self.0.kind == CXType_Record {
            unsafe { clang_Type_visitFields(self.0, collect, (&raw mut found).cast::<c_void>()) };
        }
        found.into_iter().filter_map(entity).collect()
    }

    pub fn arguments(self) -> Vec<Ty<'u>> {
        template_arguments(self.0)
    }
}

impl PartialEq for Ty<'_> {
    fn eq(&self, other: &Self) -> bool {
        unsafe { clang_equalTypes(self.0, other.0) != 0 }
    }
}

impl<'u> Cursor<'u> {
    /// Tells an expression from all others.
    pub fn node_address(self) -> usize {
        self.0.data[1] as usize
    }

    /// Of a call, with those that it leaves to their defaults. An operator's operands are its arguments.
    pub fn passed(self) -> Vec<Cursor<'u>> {
        let count = unsafe { clang_Cursor_getNumArguments(self.0) }.max(0) as u32;
        (0..count).map(|index| Cursor(unsafe { clang_Cursor_getArgument(self.0, index) }, PhantomData)).collect()
    }

    /// Whether a call of a member looks at the object's class, as it does unless the name is qualified.
    pub fn dispatches(self) -> bool {
        unsafe { clang_Cursor_isDynamicCall(self.0) != 0 }
    }

    /// Of a base specifier: whether it is virtual, and whether it is public.
    pub fn inheritance(self) -> (bool, bool) {
        unsafe { (clang_isVirtualBase(self.0) != 0, clang_getCXXAccessSpecifier(self.0) == CX_CXXPublic) }
    }
}
