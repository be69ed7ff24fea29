//! Turns libclang's cursors into drafts of our nodes. `shape.rs` then compares them with the text.
#![allow(non_upper_case_globals)]

use super::api::{Cursor, File};
use super::cpp;
use super::layout::Layout;
use crate::bounds::NESTING;
use crate::error::Result;
use crate::model::Span;
use crate::syntax::tree::{Facts, Kind, Node, Role, Storage, Symbol, for_separators};
use crate::syntax::types::Type;
use clang_sys::*;
use std::cell::{Cell, RefCell};
use std::collections::HashMap;

/// A node that still owns its children.
pub struct Draft {
    pub node: Node,
    pub children: Vec<Draft>,
    /// An operator's kind is settled by its token, which older libclang does not tell.
    pub cursor_kind: CXCursorKind,
}

impl Draft {
    pub fn new(kind: Kind, span: Span, children: Vec<Draft>) -> Draft {
        let (ty, no) = (Type::default(), false);
        let node = Node {
            kind,
            role: Role::Operand,
            span,
            parent: None,
            children: Vec::new(),
            ty,
            used_as: ty,
            value: None,
            is_read: no,
            whole: no,
            written: no,
            enclosed: no,
            follows_pragma: no,
            line: 0,
            facts: Facts::default(),
        };
        Draft { node, children, cursor_kind: CXCursor_InvalidCode }
    }

    pub fn with_role(mut self, role: Role) -> Draft {
        self.node.role = role;
        self
    }
}

pub struct Lowering<'l, 'a> {
    pub file: File<'a>,
    pub name: String,
    pub layout: &'l Layout<'l>,
    pub depth: Cell<u64>,
    pub returning: RefCell<HashMap<u32, bool>>,
    /// What the unit as a whole tells, if it is C++.
    pub cpp: Option<&'l cpp::Survey<'a>>,
}

impl<'a> Lowering<'_, 'a> {
    pub fn declaration(&self, cursor: Cursor<'a>) -> Result<Draft> {
        if let Some(cpp) = self.as_cpp() {
            return cpp.declaration(cursor);
        }
        let span = self.span(cursor);
        let kind = match cursor.kind() {
            CXCursor_FunctionDecl => Kind::Function { returns_value: cursor.returns_value() },
            CXCursor_VarDecl => Kind::Variable { is_static: cursor.has_static_storage() },
            CXCursor_EnumDecl => Kind::Enum,
            CXCursor_EnumConstantDecl => Kind::Enumerator(Symbol { id: cursor.identity(), storage: Storage::None }),
            _ => Kind::OtherDeclaration,
        };
        let mut children = Vec::new();
        for child in cursor.children() {
            if child.kind() == CXCursor_CompoundStmt {
                children.push(self.statement(child, span)?);
            } else if child.is_declaration() && !matches!(child.kind(), CXCursor_ParmDecl | CXCursor_StaticAssert) {
                children.push(self.nested(|| self.declaration(child))?);
            } else if child.is_expression() && cursor.kind() != CXCursor_StaticAssert {
                let expression = self.operand(child, span)?;
                children.extend(
                    self.role_in_declaration(cursor, expression.node.span).map(|role| expression.with_role(role)),
                );
            }
        }
        children.sort_by_key(|child| child.node.span.start);
        let mut draft = Draft::new(kind, span, children);
        draft.node.ty = cursor.ty();
        if matches!(cursor.kind(), CXCursor_VarDecl | CXCursor_FieldDecl) {
            self.identify(&mut draft.node, cursor, cursor);
        }
        if cursor.kind() == CXCursor_EnumConstantDecl {
            draft.node.value = cursor.value();
        }
        Ok(draft)
    }

    /// Nothing for the operand of `typeof`, an attribute's argument, or what a macro has placed.
    fn role_in_declaration(&self, declaration: Cursor, span: Span) -> Option<Role> {
        match (declaration.kind(), self.layout.word_before(span)) {
            (CXCursor_EnumConstantDecl, b"=") => Some(Role::EnumValue),
            (CXCursor_VarDecl, b"=") if declaration.has_static_storage() => Some(Role::StaticInitialiser),
            // Switching between initialisers would promote the type that the variable takes from them.
            (CXCursor_VarDecl, b"=") if declaration.has_deduced_type() => Some(Role::Operand),
            (CXCursor_VarDecl, b"=") => Some(Role::Initialiser),
            (CXCursor_FieldDecl, b":") => Some(Role::Width),
            (_, b"[") => Some(Role::Bound),
            _ => None,
        }
    }

    pub fn statement(&self, cursor: Cursor<'a>, context: Span) -> Result<Draft> {
        let own = self.span(cursor);
        // Inside a macro's body a statement has no text of its own, and keeps what its argument gives it.
        let span = if self.layout.invocation_at(context).is_some() { own } else { self.layout.widened(own, context) };
        let inner = cursor.children();
        let kind = match cursor.kind() {
            _ if cursor.is_expression() => Kind::Evaluate,
            CXCursor_CompoundStmt => Kind::Block,
            CXCursor_IfStmt => Kind::If,
            CXCursor_WhileStmt => Kind::While,
            CXCursor_DoStmt => Kind::DoWhile,
            CXCursor_ForStmt => Kind::For,
            CXCursor_SwitchStmt => Kind::Switch,
            CXCursor_CaseStmt => Kind::Case,
            CXCursor_DefaultStmt => Kind::Default,
            CXCursor_LabelStmt => Kind::Label(cursor.name()),
            CXCursor_GotoStmt => Kind::Goto(inner.first().map(|label| label.name())),
            CXCursor_IndirectGotoStmt => Kind::Goto(None),
            CXCursor_BreakStmt => Kind::Break,
            CXCursor_ContinueStmt => Kind::Continue,
            CXCursor_ReturnStmt => Kind::Return,
            CXCursor_NullStmt => Kind::Empty,
            CXCursor_DeclStmt => Kind::Declarations,
            CXCursor_CXXForRangeStmt => Kind::RangeFor,
            CXCursor_CXXTryStmt => Kind::Try,
            CXCursor_CXXCatchStmt => Kind::Catch,
            _ => Kind::OtherStatement,
        };
        let inner = if kind == Kind::Evaluate { vec![cursor] } else { inner };
        let (mut children, inner) = match self.as_cpp() {
            Some(cpp) => cpp.head_of(&kind, span, inner)?,
            None => (Vec::new(), inner),
        };
        for (index, &child) in inner.iter().enumerate() {
            let role = match (&kind, index, index + 1 == inner.len()) {
                (Kind::OtherStatement, ..) if !child.is_statement() => continue,
                (Kind::Goto(_), ..) => continue,
                (Kind::Declarations | Kind::Evaluate | Kind::Return, ..) => Role::Operand,
                (Kind::If | Kind::While, 0, _) if self.cpp.is_none() => Role::Condition,
                (Kind::Switch, 0, _) if self.cpp.is_none() => Role::Selector,
                (Kind::DoWhile, 1, _) => Role::Condition,
                (Kind::Case, _, false) => Role::CaseLabel,
                (Kind::For, _, false) => self.role_in_for(span, self.span(child)),
                _ => Role::Statement,
            };
            let mut child = self.nested(|| match role {
                _ if child.is_declaration() => self.declaration(child),
                Role::Statement => self.statement(child, span),
                _ if child.is_expression() => self.operand(child, span),
                _ => self.statement(child, span),
            })?;
            child.node.facts.cannot_narrow = self.cpp.is_some() && role == Role::CaseLabel;
            children.push(child.with_role(role));
        }
        let mut draft = Draft::new(kind, span, children).with_role(Role::Statement);
        self.take_in_semicolon(&mut draft);
        Ok(draft)
    }

    pub fn role_in_for(&self, statement: Span, child: Span) -> Role {
        match for_separators(self.layout.tokens_in(statement), self.layout.text) {
            Some([first, second, _]) if Span::new(first.end, second.start).contains(child) => Role::Condition,
            _ => Role::Clause,
        }
    }

    /// libclang ends most statements before their semicolon.
    fn take_in_semicolon(&self, draft: &mut Draft) {
        let span = draft.node.span;
        let ends_in_statement =
            draft.children.last().filter(|last| last.node.is_statement() && draft.node.kind != Kind::Block);
        if let Some(last) = ends_in_statement.filter(|_| self.layout.invocation_at(span).is_none()) {
            draft.node.span.end = span.end.max(last.node.span.end);
        } else if self.layout.ends_with_macro(span)
            || !matches!(draft.node.kind, Kind::Block | Kind::Empty | Kind::Declarations)
        {
            let semicolon =
                self.layout.token_after(span).filter(|&token| !span.is_empty() && self.layout.word(token) == b";");
            draft.node.span.end = semicolon.map_or(span.end, |token| token.end);
        }
    }

    /// An expression as its parent sees it: as the use of a macro, if that is how it is written.
    pub fn operand(&self, cursor: Cursor<'a>, context: Span) -> Result<Draft> {
        let inner = self.nested(|| self.expression(cursor))?;
        let outer = self.layout.widened(inner.node.span, context);
        match self.layout.invocation_at(outer).filter(|_| !inner.node.span.is_empty()) {
            Some(invocation) => {
                let is_projects_constant = invocation.is_projects && self.layout.tokens_in(outer).len() == 1;
                let Node { ty, used_as, value, .. } = inner.node;
                let mut draft = Draft::new(Kind::Macro { is_projects_constant }, outer, vec![inner]);
                (draft.node.ty, draft.node.used_as, draft.node.value) = (ty, used_as, value);
                Ok(draft)
            }
            None => Ok(inner),
        }
    }

    fn expression(&self, cursor: Cursor<'a>) -> Result<Draft> {
        if let Some(cpp) = self.as_cpp() {
            return cpp.expression(cursor);
        }
        let mut inner: Vec<Cursor> =
            cursor.children().into_iter().filter(|child| child.is_expression() || child.is_statement()).collect();
        let span = self.span(cursor);
        if let [only] = inner[..] {
            if cursor.kind() == CXCursor_UnexposedExpr && cursor.has_extent_of(only) {
                return Ok(converted(self.expression(only)?, cursor.ty()));
            }
            // The way through an anonymous struct is not written.
            if cursor.kind() == CXCursor_MemberRefExpr && cursor.name().is_empty() {
                return self.expression(only);
            }
        }
        let kind = match cursor.kind() {
            CXCursor_ConditionalOperator => Kind::Conditional,
            CXCursor_CallExpr => Kind::Call { returns: self.returns(cursor.referenced()) },
            CXCursor_ArraySubscriptExpr => Kind::Index,
            CXCursor_MemberRefExpr => Kind::Member,
            CXCursor_DeclRefExpr => Kind::Name(symbol(cursor.referenced())),
            CXCursor_IntegerLiteral | CXCursor_FloatingLiteral => Kind::Number,
            CXCursor_CharacterLiteral => Kind::Character,
            CXCursor_ParenExpr => Kind::Parentheses,
            CXCursor_CStyleCastExpr | CXCursor_CompoundLiteralExpr => Kind::Cast,
            CXCursor_InitListExpr => Kind::List,
            CXCursor_UnaryExpr | CXCursor_StringLiteral => Kind::Inert,
            _ => Kind::OtherExpression,
        };
        match (&kind, self.layout.first_word(span)) {
            // What comes before the last child is part of a type or a designator.
            (Kind::Cast, _) => drop(inner.drain(..inner.len().saturating_sub(1))),
            (Kind::OtherExpression, b"." | b"[") if !inner.is_empty() => {
                return self.expression(inner[inner.len() - 1]);
            }
            (Kind::Inert, _) => inner.clear(),
            // These want constants, or do not evaluate their arguments.
            (Kind::Call { .. } | Kind::OtherExpression, name) if is_special_builtin(name) && self.is_one_call(span) => {
                inner.clear()
            }
            _ if cursor.kind() == CXCursor_GenericSelectionExpr => inner = self.selected(cursor, inner),
            _ => {}
        }
        let lower = |child: Cursor<'a>| {
            if child.is_expression() { self.operand(child, span) } else { self.nested(|| self.statement(child, span)) }
        };
        let mut draft = Draft::new(kind, span, inner.into_iter().map(lower).collect::<Result<_>>()?);
        draft.cursor_kind = cursor.kind();
        draft.node.ty = cursor.ty();
        if matches!(draft.node.kind, Kind::Member | Kind::Name(_) | Kind::Index) {
            self.identify(&mut draft.node, cursor, cursor.referenced());
        }
        draft.node.used_as = draft.node.ty;
        let could_be_constant =
            draft.children.iter().any(|child| child.node.value.is_some()) || draft.children.is_empty();
        if draft.node.ty.class.is_arithmetic() && could_be_constant {
            draft.node.value = cursor.value();
        }
        Ok(draft)
    }

    /// Tells which variable or field of C a node declares or names, and which struct that is or points to.
    fn identify(&self, node: &mut Node, cursor: Cursor, declaration: Cursor) {
        if !node.ty.class.is_arithmetic() {
            node.ty = cpp::type_of(cursor);
        }
        if node.kind != Kind::Index
            && matches!(declaration.kind(), CXCursor_VarDecl | CXCursor_FieldDecl | CXCursor_ParmDecl)
        {
            (node.facts.entity, node.facts.name) = (cpp::entity(declaration), self.name_of(cursor));
        }
    }

    /// The token at a cursor's location.
    pub fn name_of(&self, cursor: Cursor) -> Span {
        let (file, offset) = cursor.named_at();
        let token = self.layout.tokens_in(Span::new(offset, offset + 1)).first();
        token.copied().filter(|_| file == self.file).unwrap_or_default()
    }

    /// The arm of a `_Generic` that is evaluated, where its type tells it from the others.
    fn selected<'c>(&self, selection: Cursor, arms: Vec<Cursor<'c>>) -> Vec<Cursor<'c>> {
        let alike: Vec<Cursor> = arms.into_iter().skip(1).filter(|arm| arm.ty() == selection.ty()).collect();
        if alike.len() == 1 { alike } else { Vec::new() }
    }

    /// Whether the span is a name and one pair of parentheses.
    pub fn is_one_call(&self, span: Span) -> bool {
        let mut depth = 0;
        let closed = self.layout.tokens_in(span).iter().skip(1).position(|&token| {
            depth += i32::from(self.layout.word(token) == b"(") - i32::from(self.layout.word(token) == b")");
            depth == 0
        });
        closed.is_some_and(|position| position + 2 == self.layout.tokens_in(span).len())
    }

    fn as_cpp(&self) -> Option<cpp::Lowering<'_, 'a>> {
        self.cpp.map(|survey| cpp::Lowering { common: self, survey })
    }

    pub fn returns(&self, callee: Cursor) -> bool {
        !matches!(callee.kind(), CXCursor_FunctionDecl | CXCursor_CXXMethod)
            || *self.returning.borrow_mut().entry(callee.identity()).or_insert_with(|| callee.may_return())
    }

    /// Empty if the node has no stretch of this file to itself.
    pub fn span(&self, cursor: Cursor) -> Span {
        let span = cursor
            .span_in(self.file)
            .map(|span| self.layout.completed(span))
            .map(|span| self.layout.widened(span, span));
        span.filter(|span| !span.is_empty() && span.end as usize <= self.layout.text.len()).unwrap_or_default()
    }

    pub fn nested(&self, lower: impl FnOnce() -> Result<Draft>) -> Result<Draft> {
        self.depth.set(self.depth.get() + 1);
        let draft = NESTING.check(self.depth.get(), &self.name).and_then(|()| lower());
        self.depth.set(self.depth.get() - 1);
        draft
    }
}

pub fn is_special_builtin(name: &[u8]) -> bool {
    const SPECIAL: [&str; 10] = [
        "constant_p",
        "choose_expr",
        "types_compatible_p",
        "offsetof",
        "object_size",
        "prefetch",
        "frame_address",
        "return_address",
        "classify_type",
        "va_start",
    ];
    name.strip_prefix(b"__builtin_").is_some_and(|rest| SPECIAL.iter().any(|special| special.as_bytes() == rest))
}

/// An implicit conversion. On an object it means that the object is read.
fn converted(mut draft: Draft, to: Type) -> Draft {
    let mut inner = &mut draft;
    loop {
        (inner.node.used_as, inner.node.is_read) = (to, true);
        match (&inner.node.kind, &mut inner.children[..]) {
            (Kind::Parentheses | Kind::Macro { .. }, [child]) => inner = child,
            _ => return draft,
        }
    }
}

fn symbol(declaration: Cursor) -> Symbol {
    let storage = match declaration.kind() {
        CXCursor_VarDecl if declaration.has_static_storage() => Storage::Static,
        CXCursor_VarDecl | CXCursor_ParmDecl => Storage::Local,
        _ => Storage::None,
    };
    Symbol { id: declaration.identity(), storage }
}
