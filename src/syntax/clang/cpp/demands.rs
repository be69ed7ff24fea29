//! Finds what constant expressions name, and so ask to stay constant, positive or as it is.

use super::cursors::{self, entity, is_function, is_record};
use super::survey::Project;
use crate::syntax::clang::api::Cursor;
use crate::syntax::entities::{Demand, Entities, Entity};
use crate::syntax::lex;
use clang_sys::*;

pub struct Demands<'a> {
    project: Project<'a>,
    direct: Vec<(Entity, Demand)>,
    /// What is asked of the first is asked of the second, which its definition names.
    inherited: Vec<(Entity, Entity)>,
}

/// Where an expression stands.
#[derive(Clone, Copy, Default)]
struct Setting {
    demand: Option<Demand>,
    /// The constant, `constexpr` function or class that it is part of.
    within: Option<Entity>,
    /// In a `constexpr` function, all objects must be fit for constant expressions, whether or not one calls it.
    is_in_constexpr: bool,
    /// The offset of the lambda around it, which need not capture a constant.
    lambda: Option<u32>,
}

impl Setting {
    fn asking(self, demand: Demand) -> Setting {
        Setting { demand: self.demand.max(Some(demand)), ..self }
    }
}

impl<'a> Demands<'a> {
    pub fn new(project: Project<'a>) -> Demands<'a> {
        Demands { project, direct: Vec::new(), inherited: Vec::new() }
    }

    /// The members of a class are noted one by one.
    pub fn note(&mut self, declaration: Cursor<'a>) {
        let mut ahead = if is_record(declaration) {
            let within = Setting { within: Some(entity(declaration)), ..Setting::default() };
            let bases = declaration.children().into_iter().filter(|it| it.kind() == CXCursor_CXXBaseSpecifier);
            bases.map(|base| (base, within)).collect()
        } else {
            vec![(declaration, Setting::default())]
        };
        while let Some((cursor, setting)) = ahead.pop() {
            self.note_name(cursor, setting);
            ahead.extend(self.parts(cursor, setting));
        }
    }

    pub fn settle(self, entities: &mut Entities) {
        let mut ahead = self.direct;
        let mut inherited = self.inherited;
        inherited.sort_unstable();
        inherited.dedup();
        while let Some((entity, demand)) = ahead.pop() {
            if entities.demand(entity, demand) {
                let heirs = inherited[inherited.partition_point(|it| it.0 < entity)..].iter();
                ahead.extend(heirs.take_while(|it| it.0 == entity).map(|it| (it.1, demand)));
            }
        }
    }

    fn note_name(&mut self, cursor: Cursor, setting: Setting) {
        let names = [CXCursor_DeclRefExpr, CXCursor_MemberRefExpr, CXCursor_CallExpr, CXCursor_TypeRef];
        if !names.contains(&cursor.kind()) && cursor.kind() != CXCursor_OverloadedDeclRef {
            return;
        }
        let named = cursor.referenced();
        let is_captured = |start: u32| named.kind() == CXCursor_VarDecl && named.named_at().1 < start;
        let captured =
            setting.lambda.filter(|&start| is_captured(start) && named.value().is_some() && named.ty().is_const);
        let must_be_fit = captured.is_some() || setting.is_in_constexpr && !is_function(named);
        if let Some(demand) = setting.demand.or(must_be_fit.then_some(Demand::Constant)) {
            self.direct.push((entity(named.pattern().unwrap_or(named)), demand));
        }
        if let Some(within) = setting.within {
            self.inherited.push((within, entity(named.pattern().unwrap_or(named))));
        }
    }

    fn parts(&mut self, cursor: Cursor<'a>, setting: Setting) -> Vec<(Cursor<'a>, Setting)> {
        let all = |parts: Vec<Cursor<'a>>, setting: Setting| parts.into_iter().map(move |part| (part, setting));
        let (children, positive) = (cursor.children(), setting.asking(Demand::Positive));
        match cursor.kind() {
            CXCursor_StaticAssert => all(children, setting.asking(Demand::Fixed)).collect(),
            CXCursor_VarDecl | CXCursor_FieldDecl | CXCursor_ParmDecl => self.parts_of_variable(cursor, setting),
            CXCursor_EnumConstantDecl => {
                all(children, Setting { within: Some(entity(cursor)), ..setting.asking(Demand::Constant) }).collect()
            }
            CXCursor_CaseStmt | CXCursor_IfStmt => {
                let demand = if cursor.kind() == CXCursor_CaseStmt { Demand::Distinct } else { Demand::Fixed };
                let is_constant = demand == Demand::Distinct || self.is_if_constexpr(cursor);
                let first = children.iter().position(|it| it.is_expression()).filter(|_| is_constant);
                let setting_of = |index| if Some(index) == first { setting.asking(demand) } else { setting };
                children.into_iter().enumerate().map(|(index, child)| (child, setting_of(index))).collect()
            }
            // Only a constant can be narrowed.
            CXCursor_InitListExpr => {
                let is_narrowed = |it: Cursor| {
                    it.value().is_some() && matches!(it.children()[..], [inner] if inner.ty().class != it.ty().class)
                };
                children.into_iter().map(|it| (it, if is_narrowed(it) { positive } else { setting })).collect()
            }
            CXCursor_LambdaExpr => all(children, Setting { lambda: Some(cursor.named_at().1), ..setting }).collect(),
            _ if is_function(cursor) => self.parts_of_function(cursor, setting),
            CXCursor_UnaryExpr => Vec::new(),
            _ if cursor.is_expression() => {
                let (operands, in_types) = cursors::operands(cursor);
                let others = children.into_iter().filter(|it| !it.is_expression()).collect();
                all(operands, setting).chain(all(others, setting)).chain(all(in_types, positive)).collect()
            }
            _ if cursor.is_statement() => all(children, setting).collect(),
            _ => children.into_iter().map(|it| (it, if it.is_expression() { positive } else { setting })).collect(),
        }
    }

    fn parts_of_variable(&mut self, variable: Cursor<'a>, setting: Setting) -> Vec<(Cursor<'a>, Setting)> {
        let cursors::Declarator { in_type, sizes, initialiser } = cursors::declarator(variable);
        let mut own = setting;
        if variable.kind() == CXCursor_FieldDecl {
            own.within = variable.owner().map(entity);
        } else if setting.within.is_none() && cursors::is_constexpr(variable) {
            own = Setting { within: Some(entity(variable)), ..setting.asking(Demand::Constant) };
        } else if setting.within.is_none() && variable.ty().is_const && variable.ty().class.is_integral() {
            own.within = Some(entity(variable));
        }
        let size = setting.asking(if initialiser.is_some() { Demand::NoSmaller } else { Demand::Positive });
        let types = variable.children().into_iter().filter(|it| it.kind() == CXCursor_TypeRef);
        (types.chain(initialiser).map(|it| (it, own)))
            .chain(in_type.into_iter().map(|it| (it, setting.asking(Demand::Positive))))
            .chain(sizes.into_iter().map(|it| (it, size)))
            .collect()
    }

    fn parts_of_function(&mut self, function: Cursor<'a>, mut setting: Setting) -> Vec<(Cursor<'a>, Setting)> {
        let is_constructor = function.kind_of_instances() == CXCursor_Constructor;
        if cursors::is_constexpr(function) {
            setting = Setting { within: Some(entity(function)), is_in_constexpr: true, ..setting };
            let class = function.owner().filter(|_| is_constructor);
            self.direct.extend(class.map(|class| (entity(class), Demand::Constant)));
        }
        // Other expressions are in its result's type, `noexcept` or `requires`.
        let in_head = if is_constructor { setting } else { setting.asking(Demand::Positive) };
        function.children().into_iter().map(|it| (it, if it.is_expression() { in_head } else { setting })).collect()
    }

    fn is_if_constexpr(&self, statement: Cursor) -> bool {
        let head = self.project.text_of(statement).and_then(|text| text.split(|&byte| byte == b'(').next());
        head.is_some_and(|head| lex::words(head).len() > 1)
    }
}
