//! Safe handles on libclang's C interface, which is why this module is `unsafe`.
//!
//! Every handle borrows its [`Unit`], and libclang's functions accept any cursor, type or location
//! of a live unit, so each call below is sound for that one reason.
#![allow(unsafe_code, non_upper_case_globals)]

mod entities;

pub use entities::{Entity, Ty};

use crate::model::Span;
use crate::syntax::entities::Access;
use crate::syntax::types::{Class, Constant, Type};
use clang_sys::*;
use std::ffi::{CStr, CString, c_void};
use std::marker::PhantomData;
use std::ptr::null_mut;
use std::sync::Arc;

/// Old programs declare these themselves, without the attribute.
const NEVER_RETURN: [&str; 7] = ["exit", "_exit", "_Exit", "abort", "longjmp", "siglongjmp", "quick_exit"];

pub struct Unit {
    index: CXIndex,
    raw: CXTranslationUnit,
}

#[derive(Clone, Copy)]
pub struct File<'u>(CXFile, PhantomData<&'u Unit>);

#[derive(Clone, Copy)]
pub struct Cursor<'u>(CXCursor, PhantomData<&'u Unit>);

pub struct Diagnostic<'u> {
    pub file: File<'u>,
    pub line: u32,
    pub offset: u32,
    pub message: String,
}

fn take_string(string: CXString) -> String {
    unsafe {
        let text = clang_getCString(string);
        let owned = if text.is_null() { String::new() } else { CStr::from_ptr(text).to_string_lossy().into_owned() };
        clang_disposeString(string);
        owned
    }
}

/// The file, line and offset at which a location is written, or its macro is used.
fn place_of<'u>(location: CXSourceLocation) -> (File<'u>, u32, u32) {
    let (mut file, mut line, mut offset) = (null_mut(), 0, 0);
    unsafe { clang_getFileLocation(location, &mut file, &mut line, null_mut(), &mut offset) };
    (File(file, PhantomData), line, offset)
}

fn span_of(range: CXSourceRange, file: File) -> Option<Span> {
    let (start, end) = unsafe { (place_of(clang_getRangeStart(range)), place_of(clang_getRangeEnd(range))) };
    (start.0 == file && end.0 == file).then_some(Span::new(start.2, end.2))
}

impl Unit {
    /// `replaced` gives other contents for some files. Nothing comes back if libclang gives up.
    pub fn parse(library: Arc<SharedLibrary>, args: &[CString], replaced: &[(CString, Vec<u8>)]) -> Option<Unit> {
        Unit::parse_listing(false, library, args, replaced)
    }

    /// With `instances`, the root's children are all that the compiler would make code of, templates' instances too.
    pub fn parse_listing(
        instances: bool,
        library: Arc<SharedLibrary>,
        args: &[CString],
        replaced: &[(CString, Vec<u8>)],
    ) -> Option<Unit> {
        set_library(Some(library));
        let args: Vec<_> = args.iter().map(|arg| arg.as_ptr()).collect();
        let unsaved = |(name, text): &(CString, Vec<u8>)| CXUnsavedFile {
            Filename: name.as_ptr(),
            Contents: text.as_ptr().cast(),
            Length: text.len() as _,
        };
        let mut replaced: Vec<_> = replaced.iter().map(unsaved).collect();
        let options = CXTranslationUnit_DetailedPreprocessingRecord | CXTranslationUnit_KeepGoing;
        unsafe {
            let index = clang_createIndex(instances.into(), 0);
            let (arg_count, replaced_count) = (args.len() as _, replaced.len() as _);
            let raw = clang_parseTranslationUnit(
                index,
                std::ptr::null(),
                args.as_ptr(),
                arg_count,
                replaced.as_mut_ptr(),
                replaced_count,
                options,
            );
            Some(Unit { index, raw }).filter(|unit| !unit.raw.is_null())
        }
    }

    pub fn root(&self) -> Cursor<'_> {
        Cursor(unsafe { clang_getTranslationUnitCursor(self.raw) }, PhantomData)
    }

    pub fn file(&self, path: &CStr) -> File<'_> {
        File(unsafe { clang_getFile(self.raw, path.as_ptr()) }, PhantomData)
    }

    pub fn errors(&self) -> Vec<Diagnostic<'_>> {
        let error = |index| unsafe {
            let raw = clang_getDiagnostic(self.raw, index);
            let (file, line, offset) = place_of(clang_getDiagnosticLocation(raw));
            let diagnostic = Diagnostic { file, line, offset, message: take_string(clang_getDiagnosticSpelling(raw)) };
            let is_error = clang_getDiagnosticSeverity(raw) >= CXDiagnostic_Error;
            clang_disposeDiagnostic(raw);
            is_error.then_some(diagnostic)
        };
        (0..unsafe { clang_getNumDiagnostics(self.raw) }).filter_map(error).collect()
    }

    /// The file of each time that one is read, the unit's own too.
    pub fn inclusions(&self) -> Vec<File<'_>> {
        extern "C" fn collect(file: CXFile, _: *mut CXSourceLocation, _: u32, found: CXClientData) {
            // SAFETY: `found` is the vector below, which outlives the visit.
            unsafe { (*found.cast::<Vec<CXFile>>()).push(file) };
        }
        let mut found: Vec<CXFile> = Vec::new();
        unsafe { clang_getInclusions(self.raw, collect, (&raw mut found).cast::<c_void>()) };
        found.into_iter().map(|file| File(file, PhantomData)).collect()
    }

    /// What `#if` leaves out of a file, once for each inclusion in which it does.
    pub fn skipped(&self, file: File) -> Vec<Span> {
        unsafe {
            let list = clang_getAllSkippedRanges(self.raw);
            let spans =
                (0..(*list).count as usize).filter_map(|index| span_of(*(*list).ranges.add(index), file)).collect();
            clang_disposeSourceRangeList(list);
            spans
        }
    }

    /// The line at an offset, as `#line` directives have it.
    pub fn presumed_line(&self, file: File, offset: u32) -> u32 {
        let mut line = 0;
        unsafe {
            clang_getPresumedLocation(
                clang_getLocationForOffset(self.raw, file.0, offset),
                null_mut(),
                &mut line,
                null_mut(),
            )
        };
        line
    }
}

impl Drop for Unit {
    fn drop(&mut self) {
        unsafe {
            clang_disposeTranslationUnit(self.raw);
            clang_disposeIndex(self.index);
        }
    }
}

impl File<'_> {
    /// A predefined macro, for one, is in no file.
    pub fn exists(self) -> bool {
        !self.0.is_null()
    }
}

impl PartialEq for File<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.exists() && other.exists() && (self.0 == other.0 || unsafe { clang_File_isEqual(self.0, other.0) } != 0)
    }
}

/// A canonical type.
#[derive(Clone, Copy)]
pub struct ExactType<'u>(CXType, PhantomData<&'u Unit>);

impl<'u> ExactType<'u> {
    fn of(ty: CXType) -> ExactType<'u> {
        ExactType(unsafe { clang_getCanonicalType(ty) }, PhantomData)
    }

    pub fn kind(self) -> CXTypeKind {
        self.0.kind
    }

    pub fn spelling(self) -> String {
        take_string(unsafe { clang_getTypeSpelling(self.0) })
    }

    /// Of a pointer or a reference.
    pub fn pointee(self) -> ExactType<'u> {
        ExactType::of(unsafe { clang_getPointeeType(self.0) })
    }

    /// Of an array.
    pub fn element(self) -> Option<ExactType<'u>> {
        Some(ExactType::of(unsafe { clang_getArrayElementType(self.0) })).filter(|it| it.kind() != CXType_Invalid)
    }

    pub fn declared_by(self) -> Cursor<'u> {
        Cursor(unsafe { clang_getTypeDeclaration(self.0) }, PhantomData)
    }

    /// Those that are types.
    pub fn template_arguments(self) -> Vec<ExactType<'u>> {
        let count = unsafe { clang_Type_getNumTemplateArguments(self.0) }.max(0) as u32;
        (0..count).map(|index| ExactType::of(unsafe { clang_Type_getTemplateArgumentAsType(self.0, index) })).collect()
    }

    pub fn is_variadic(self) -> bool {
        unsafe { clang_isFunctionTypeVariadic(self.0) != 0 }
    }

    /// What C and C++ have in common of it.
    pub fn outline(self) -> Type {
        let bits = || (unsafe { clang_Type_getSizeOf(self.0) } * 8).clamp(0, 128) as u8;
        let class = match self.kind() {
            CXType_Bool => Class::Bool,
            CXType_Char_U..=CXType_UInt128 => Class::Integer { bits: bits(), signed: false },
            CXType_Char_S..=CXType_Int128 => Class::Integer { bits: bits(), signed: true },
            CXType_Float..=CXType_LongDouble => Class::Float { bits: bits() },
            CXType_Enum if unsafe { clang_EnumDecl_isScoped(self.declared_by().0) } != 0 => Class::ScopedEnum,
            CXType_Enum => Class::Enum,
            CXType_Pointer => Class::Pointer {
                to_object: !matches!(self.pointee().kind(), CXType_FunctionProto | CXType_FunctionNoProto),
            },
            CXType_NullPtr | CXType_MemberPointer => Class::Pointer { to_object: false },
            _ => Class::Other,
        };
        let (is_const, is_volatile) =
            unsafe { (clang_isConstQualifiedType(self.0) != 0, clang_isVolatileQualifiedType(self.0) != 0) };
        Type { class, is_const, is_volatile, ..Type::default() }
    }
}

/// What a C++ declaration can be.
#[derive(Clone, Copy)]
pub enum Quality {
    Definition,
    Const,
    Static,
    Virtual,
    Pure,
    Deleted,
    Abstract,
    CopyConstructor,
    MoveConstructor,
    ThreadLocal,
    /// Its type involves one that only its unit can name.
    UniqueToItsUnit,
}

/// What only C++ asks.
impl<'u> Cursor<'u> {
    fn existing(raw: CXCursor) -> Option<Cursor<'u>> {
        (unsafe { clang_isInvalid(raw.kind) } == 0).then_some(Cursor(raw, PhantomData))
    }

    pub fn is(self, quality: Quality) -> bool {
        0 != unsafe {
            match quality {
                Quality::Definition => clang_isCursorDefinition(self.0),
                Quality::Const => clang_CXXMethod_isConst(self.0),
                Quality::Static => clang_CXXMethod_isStatic(self.0),
                Quality::Virtual => clang_CXXMethod_isVirtual(self.0),
                Quality::Pure => clang_CXXMethod_isPureVirtual(self.0),
                Quality::Deleted => (clang_getCursorAvailability(self.0) == CXAvailability_NotAvailable).into(),
                Quality::Abstract => clang_CXXRecord_isAbstract(self.0),
                Quality::CopyConstructor => clang_CXXConstructor_isCopyConstructor(self.0),
                Quality::MoveConstructor => clang_CXXConstructor_isMoveConstructor(self.0),
                Quality::UniqueToItsUnit => (clang_getCursorLinkage(self.0) == CXLinkage_UniqueExternal).into(),
                Quality::ThreadLocal => (clang_getCursorTLSKind(self.0) != CXTLS_None).into(),
            }
        }
    }

    pub fn exact_type(self) -> ExactType<'u> {
        ExactType(self.canonical_type(), PhantomData)
    }

    pub fn exact_result(self) -> ExactType<'u> {
        ExactType::of(unsafe { clang_getCursorResultType(self.0) })
    }

    /// With the names that the declaration uses.
    pub fn type_as_written(self) -> String {
        take_string(unsafe { clang_getTypeSpelling(clang_getCursorType(self.0)) })
    }

    /// The same in every unit for all declarations of one thing.
    pub fn unified_name(self) -> String {
        take_string(unsafe { clang_getCursorUSR(self.0) })
    }

    /// The file and offset of its name.
    pub fn named_at(self) -> (File<'u>, u32) {
        let (file, _, offset) = place_of(unsafe { clang_getCursorLocation(self.0) });
        (file, offset)
    }

    /// The file and offsets of its ends, if it is written at all.
    pub fn written_at(self) -> Option<(File<'u>, Span)> {
        let range = unsafe { clang_getCursorExtent(self.0) };
        let file = place_of(unsafe { clang_getRangeStart(range) }).0;
        Some((file, span_of(range, file)?))
    }

    /// The function, class or namespace that it is a member of.
    pub fn owner(self) -> Option<Cursor<'u>> {
        Cursor::existing(unsafe { clang_getCursorSemanticParent(self.0) })
    }

    /// The class, or the block of a namespace, in which it is first declared.
    pub fn first_surroundings(self) -> Option<Cursor<'u>> {
        Cursor::existing(unsafe { clang_getCursorLexicalParent(clang_getCanonicalCursor(self.0)) })
    }

    pub fn defined_by(self) -> Option<Cursor<'u>> {
        Cursor::existing(unsafe { clang_getCursorDefinition(self.0) })
    }

    /// The template, or the member of one, that it is an instance of.
    pub fn pattern(self) -> Option<Cursor<'u>> {
        Cursor::existing(unsafe { clang_getSpecializedCursorTemplate(self.0) })
    }

    /// For a template, the kind of its instances.
    pub fn kind_of_instances(self) -> CXCursorKind {
        Some(unsafe { clang_getTemplateCursorKind(self.0) })
            .filter(|&it| it != CXCursor_NoDeclFound)
            .unwrap_or(self.kind())
    }

    /// Of a call, default ones too. Nothing for a construction in a template.
    pub fn call_arguments(self) -> Option<Vec<Cursor<'u>>> {
        let count = u32::try_from(unsafe { clang_Cursor_getNumArguments(self.0) }).ok()?;
        Some((0..count).map(|index| Cursor(unsafe { clang_Cursor_getArgument(self.0, index) }, PhantomData)).collect())
    }

    pub fn access(self) -> Access {
        match unsafe { clang_getCXXAccessSpecifier(self.0) } {
            CX_CXXProtected => Access::Protected,
            CX_CXXPrivate => Access::Private,
            _ => Access::Public,
        }
    }

    /// A declaration after its macros, without its body or initialiser.
    pub fn head(self) -> String {
        unsafe {
            let policy = clang_getCursorPrintingPolicy(self.0);
            clang_PrintingPolicy_setProperty(policy, CXPrintingPolicy_TerseOutput, 1);
            clang_PrintingPolicy_setProperty(policy, CXPrintingPolicy_SuppressInitializers, 1);
            let printed = take_string(clang_getCursorPrettyPrinted(self.0, policy));
            clang_PrintingPolicy_dispose(policy);
            printed
        }
    }
}

impl<'u> Cursor<'u> {
    pub fn kind(self) -> CXCursorKind {
        self.0.kind
    }

    pub fn children(self) -> Vec<Cursor<'u>> {
        extern "C" fn collect(child: CXCursor, _: CXCursor, found: CXClientData) -> CXChildVisitResult {
            // SAFETY: `found` is the vector below, which outlives the visit.
            unsafe { (*found.cast::<Vec<CXCursor>>()).push(child) };
            CXChildVisit_Continue
        }
        let mut found: Vec<CXCursor> = Vec::new();
        unsafe { clang_visitChildren(self.0, collect, (&raw mut found).cast::<c_void>()) };
        found.into_iter().map(|child| Cursor(child, PhantomData)).collect()
    }

    pub fn name(self) -> String {
        take_string(unsafe { clang_getCursorSpelling(self.0) })
    }

    pub fn file(self) -> File<'u> {
        place_of(unsafe { clang_getCursorLocation(self.0) }).0
    }

    /// Nothing if either end is in another file.
    pub fn span_in(self, file: File) -> Option<Span> {
        span_of(unsafe { clang_getCursorExtent(self.0) }, file)
    }

    pub fn has_extent_of(self, other: Cursor) -> bool {
        unsafe { clang_equalRanges(clang_getCursorExtent(self.0), clang_getCursorExtent(other.0)) != 0 }
    }

    pub fn is_expression(self) -> bool {
        unsafe { clang_isExpression(self.kind()) != 0 }
    }

    pub fn is_statement(self) -> bool {
        unsafe { clang_isStatement(self.kind()) != 0 }
    }

    pub fn is_declaration(self) -> bool {
        unsafe { clang_isDeclaration(self.kind()) != 0 }
    }

    /// The declaration or macro definition that a use refers to.
    pub fn referenced(self) -> Cursor<'u> {
        Cursor(unsafe { clang_getCursorReferenced(self.0) }, PhantomData)
    }

    /// The same for all declarations of one thing.
    pub fn identity(self) -> u32 {
        unsafe { clang_hashCursor(clang_getCanonicalCursor(self.0)) }
    }

    pub fn is_in_system_header(self) -> bool {
        unsafe { clang_Location_isInSystemHeader(clang_getCursorLocation(self.0)) != 0 }
    }

    pub fn has_static_storage(self) -> bool {
        unsafe {
            let at_top = clang_getCursorSemanticParent(self.0).kind == CXCursor_TranslationUnit;
            at_top || matches!(clang_Cursor_getStorageClass(self.0), CX_SC_Static | CX_SC_Extern)
        }
    }

    /// Whether a declaration is of a variable that lies outside every function.
    pub fn is_global(self) -> bool {
        self.kind() == CXCursor_VarDecl && unsafe { clang_getCursorLinkage(self.0) } > CXLinkage_NoLinkage
    }

    pub fn is_extern(self) -> bool {
        unsafe { clang_Cursor_getStorageClass(self.0) == CX_SC_Extern }
    }

    /// Of a variable. Its last child may also be the length of an array.
    pub fn has_initialiser(self) -> bool {
        let end = |cursor: Cursor| cursor.written_at().map(|(_, span)| span.end);
        self.children().pop().is_some_and(|last| last.is_expression() && end(last) == end(self))
    }

    pub fn has_attributes(self) -> bool {
        unsafe { clang_Cursor_hasAttrs(self.0) != 0 }
    }

    pub fn is_inline(self) -> bool {
        unsafe { clang_Cursor_isFunctionInlined(self.0) != 0 }
    }

    pub fn is_internal(self) -> bool {
        unsafe { clang_getCursorLinkage(self.0) == CXLinkage_Internal }
    }

    /// The same for all declarations of one thing in a unit of one file, and for nothing else.
    pub fn first_offset(self) -> u32 {
        place_of(unsafe { clang_getCursorLocation(clang_getCanonicalCursor(self.0)) }).2
    }

    /// The struct or union that a `typedef` names.
    pub fn aliased_record(self) -> Option<Cursor<'u>> {
        let ty = self.canonical_type();
        (ty.kind == CXType_Record).then(|| Cursor(unsafe { clang_getTypeDeclaration(ty) }, PhantomData))
    }

    /// The struct or union of which a field is written as a member.
    pub fn record(self) -> Cursor<'u> {
        let parent = Cursor(unsafe { clang_getCursorSemanticParent(self.0) }, PhantomData);
        if unsafe { clang_Cursor_isAnonymousRecordDecl(parent.0) } != 0 { parent.record() } else { parent }
    }

    /// Nothing for a function without a prototype, or with `...`.
    pub fn parameter_count(self) -> Option<u32> {
        let ty = self.canonical_type();
        let is_fixed = ty.kind == CXType_FunctionProto && unsafe { clang_isFunctionTypeVariadic(ty) } == 0;
        is_fixed.then(|| unsafe { clang_getNumArgTypes(ty) } as u32)
    }

    pub fn may_return(self) -> bool {
        let signature = self.signature();
        !NEVER_RETURN.contains(&self.name().as_str())
            && !["((noreturn))", "_Noreturn", "[[noreturn]]"].iter().any(|mark| signature.contains(mark))
    }

    pub fn is_void(self) -> bool {
        self.canonical_type().kind == CXType_Void
    }

    /// Of an expression. A parameter that is written as an array is a pointer.
    pub fn is_array(self) -> bool {
        let is_parameter = || self.kind() == CXCursor_DeclRefExpr && self.referenced().kind() == CXCursor_ParmDecl;
        matches!(self.canonical_type().kind, CXType_ConstantArray | CXType_IncompleteArray | CXType_VariableArray)
            && !is_parameter()
    }

    pub fn has_type_of(self, other: Cursor) -> bool {
        unsafe { clang_equalTypes(self.canonical_type(), other.canonical_type()) != 0 }
    }

    /// Whether its value is a pointer to a function, or leads to one in a few steps.
    pub fn holds_function_pointer(self) -> bool {
        fn holds(ty: CXType, steps: u32) -> bool {
            let ty = unsafe { clang_getCanonicalType(ty) };
            match ty.kind {
                CXType_FunctionProto | CXType_FunctionNoProto => true,
                _ if steps == 0 => false,
                CXType_Pointer => holds(unsafe { clang_getPointeeType(ty) }, steps - 1),
                CXType_ConstantArray | CXType_IncompleteArray => holds(unsafe { clang_getArrayElementType(ty) }, steps),
                CXType_Record => {
                    let members = Cursor(unsafe { clang_getTypeDeclaration(ty) }, PhantomData).children();
                    members
                        .iter()
                        .any(|member| member.kind() == CXCursor_FieldDecl && holds(member.canonical_type(), steps))
                }
                _ => false,
            }
        }
        holds(self.canonical_type(), 2)
    }

    fn canonical_type(self) -> CXType {
        unsafe { clang_getCanonicalType(clang_getCursorType(self.0)) }
    }

    pub fn has_deduced_type(self) -> bool {
        unsafe { clang_getCursorType(self.0).kind == CXType_Auto }
    }

    pub fn returns_value(self) -> bool {
        unsafe { clang_getCanonicalType(clang_getCursorResultType(self.0)).kind != CXType_Void }
    }

    /// A function's declaration with its attributes and its type's, and without its body.
    pub fn signature(self) -> String {
        unsafe {
            let policy = clang_getCursorPrintingPolicy(self.0);
            clang_PrintingPolicy_setProperty(policy, CXPrintingPolicy_TerseOutput, 1);
            let printed = take_string(clang_getCursorPrettyPrinted(self.0, policy));
            clang_PrintingPolicy_dispose(policy);
            printed + &take_string(clang_getTypeSpelling(clang_getCursorType(self.0)))
        }
    }

    pub fn ty(self) -> Type {
        self.exact_type().outline()
    }

    pub fn value(self) -> Option<Constant> {
        unsafe {
            if self.kind() == CXCursor_EnumConstantDecl {
                return Some(Constant::Integer(clang_getEnumConstantDeclValue(self.0).into()));
            }
            let result = Some(clang_Cursor_Evaluate(self.0)).filter(|result| !result.is_null())?;
            let value = match clang_EvalResult_getKind(result) {
                CXEval_Int if clang_EvalResult_isUnsignedInt(result) != 0 => {
                    Some(Constant::Integer(clang_EvalResult_getAsUnsigned(result).into()))
                }
                CXEval_Int => Some(Constant::Integer(clang_EvalResult_getAsLongLong(result).into())),
                CXEval_Float => Some(Constant::Float(clang_EvalResult_getAsDouble(result))),
                _ => None,
            };
            clang_EvalResult_dispose(result);
            value
        }
    }
}
