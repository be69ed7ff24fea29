//! Observers: code in the probed original that notes when a mutant would have computed something else.
//!
//! A change is followed up through the operators around it, as far as these cannot trap and have no side effects.
//! That expression is the *site*. Just before it is evaluated, so are its mutated forms.

use super::wrap::Wrap;
use crate::model::{Edit, Span, apply_edits};
use crate::mutate::{Impact, Row, on_one_line};
use crate::syntax::{BinaryOp, Class, Kind, NodeId, Role, Storage, Tree, Typing, UnaryOp};
use bstr::{BString, ByteSlice};
use std::collections::{BTreeMap, HashSet};

/// How it is known whether a run that reaches a mutant is infected by it.
#[derive(Clone, Copy, PartialEq, serde::Serialize)]
pub enum Infection {
    Certain,
    /// Its observer sets a flag.
    Observed,
    Unknown,
    /// It changes declarations, and so can matter even to a run that does not reach it.
    Unbounded,
}

/// Holds the value of a site's one operand with side effects, and the original's value.
const OPERAND: &str = "__mutmake_operand";
const USUAL: &str = "__mutmake_usual";

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Site {
    node: NodeId,
    /// Its one operand with side effects. The observers then run just after that, and use its value.
    anchor: Option<NodeId>,
}

/// The observers of one declaration.
pub struct Observers<'a> {
    tree: &'a Tree,
    text: &'a [u8],
    /// The variables whose address is taken.
    lent: HashSet<u32>,
    sites: BTreeMap<Site, Checks>,
}

#[derive(Default)]
struct Checks {
    statements: Vec<u8>,
    need_the_usual_value: bool,
}

impl<'a> Observers<'a> {
    pub fn new(tree: &'a Tree, text: &'a [u8]) -> Observers<'a> {
        let lent = |id: NodeId| match tree[id].kind {
            Kind::Name(symbol) if !tree[id].is_read && writer_of(tree, id).is_none() => Some(symbol.id),
            _ => None,
        };
        Observers { tree, text, lent: tree.ids().filter_map(lent).collect(), sites: BTreeMap::new() }
    }

    /// Adds an observer that sets `flag`, if the row can have one and needs one.
    pub fn observe(&mut self, row: &Row, flag: usize) -> Infection {
        let (tree, node) = (self.tree, &self.tree[row.node]);
        if row.affected.is_some() {
            return Infection::Unbounded;
        }
        if tree.may_be_folded(row.node) || tree.body().is_none() {
            return Infection::Unknown;
        }
        let (observer, otherwise) = match (row.impact, &node.kind) {
            (Impact::Certain, _) => (None, Infection::Certain),
            (Impact::Unknown, _) => (None, Infection::Unknown),
            (Impact::Deletion, _) => (self.of_deletion(row.node), Infection::Certain),
            (Impact::Trap, _) => {
                (self.plain(row.node, || format!("({}) == 0", self.copy(row.node)).into()), Infection::Unknown)
            }
            (Impact::Operator(new), Kind::Assign(Some(old))) => {
                (self.of_assignment(row.node, *old, new), Infection::Unknown)
            }
            _ => {
                let site = self.site_of(row);
                let top = site.map_or(row.node, |site| site.node);
                if row.impact == Impact::Constant && tree.core(top) == tree.core(row.node) && !tree.is_tested(top) {
                    return Infection::Certain;
                }
                let site = site.filter(|site| tree[site.node].value.is_none());
                (site.and_then(|site| Some((site, self.of_value(site, row)?))), Infection::Unknown)
            }
        };
        // A trap must be seen even if a call beside it never returns.
        let may_trap = matches!(row.impact, Impact::Trap | Impact::Operator(BinaryOp::Divide | BinaryOp::Remainder));
        let sees_traps =
            |site: &Site| self.is_in_order(site.node) && site.anchor.is_none_or(|it| node.span.contains(tree[it].span));
        let Some((site, test)) = observer.filter(|(site, _)| !may_trap || sees_traps(site)) else { return otherwise };
        let checks = self.sites.entry(site).or_default();
        checks.need_the_usual_value |= test.contains_str(USUAL);
        checks.statements.extend([b"if (", &test[..], format!(") __MUTMAKE_HIT({flag}); ").as_bytes()].concat());
        Infection::Observed
    }

    pub fn wraps(&self) -> impl Iterator<Item = Wrap> {
        self.sites.iter().map(|(&site, checks)| {
            let usual = checks.need_the_usual_value.then(|| self.as_compared(site, None)).flatten();
            let usual = usual.map(|value| [format!("__MUTMAKE_AUTO {USUAL} = ").as_bytes(), &value, b"; "].concat());
            let block =
                [b"if (__MUTMAKE_OBSERVING) { ", &usual.unwrap_or_default()[..], &checks.statements, b"}"].concat();
            match site.anchor {
                None => {
                    Wrap::around(self.tree[site.node].span, [b"(__extension__({ ", &block[..], b" }), "].concat(), ")")
                }
                Some(anchor) => Wrap::around(
                    self.tree[anchor].span,
                    format!("__extension__({{ __MUTMAKE_AUTO {OPERAND} = ("),
                    [b"); ", &block[..], format!(" {OPERAND}; }})").as_bytes()].concat(),
                ),
            }
        })
    }

    /// Deleting an `if` that is never taken changes nothing, and nor does deleting an assignment of the same value.
    fn of_deletion(&self, statement: NodeId) -> Option<(Site, BString)> {
        let tree = self.tree;
        match (&tree[statement].kind, &tree[statement].children[..]) {
            (Kind::If | Kind::While, &[condition, _]) if tree[condition].role == Role::Condition => {
                self.plain(condition, || self.copy(condition))
            }
            (Kind::Evaluate, &[assignment]) if tree[assignment].kind == Kind::Assign(None) => {
                let [target, value] = self.operands(assignment)?;
                let classes = [tree[target].ty.class, tree[value].used_as.class];
                let are_comparable = classes.iter().all(|it| it.is_pointer())
                    || classes[0].is_integral() && tree[tree.core(value)].ty.class.is_integral();
                let test = [b"(", &self.copy(target)[..], b") != (", &self.copy(value), b")"].concat();
                are_comparable.then(|| (Site { node: assignment, anchor: None }, test.into()))
            }
            _ => None,
        }
    }

    fn of_assignment(&self, assignment: NodeId, old: BinaryOp, new: BinaryOp) -> Option<(Site, BString)> {
        let operands = self.operands(assignment)?.map(|operand| self.copy(operand));
        let with =
            |op: BinaryOp| [b"((", &operands[0][..], b") ", op.text().as_bytes(), b" (", &operands[1], b"))"].concat();
        let site = Site { node: assignment, anchor: None };
        let test = self.differs(assignment, self.has_real_operand(assignment), &with(old), &with(new))?;
        Some((site, [self.trap_test(site, assignment, new), test].concat().into()))
    }

    /// Of an assignment that can be observed.
    fn operands(&self, assignment: NodeId) -> Option<[NodeId; 2]> {
        let operands: [NodeId; 2] = self.tree[assignment].children[..].try_into().ok()?;
        let are_plain = operands.iter().all(|&it| self.tree[it].whole && self.tree.is_pure(it));
        (are_plain
            && self.tree[assignment].written
            && self.can_wrap(assignment)
            && self.is_undisturbed(assignment, None))
        .then_some(operands)
    }

    /// An observer at a node itself.
    fn plain(&self, node: NodeId, test: impl FnOnce() -> BString) -> Option<(Site, BString)> {
        let site = self.site_at(node).filter(|site| site.anchor.is_none() && self.tree[node].value.is_none())?;
        Some((site, test()))
    }

    fn of_value(&self, site: Site, row: &Row) -> Option<BString> {
        let as_reals = !self.tree.is_tested(site.node) && is_real(self.tree[site.node].ty.class);
        let test = self.differs(site.node, as_reals, USUAL.as_bytes(), &self.as_compared(site, Some(&row.edit))?)?;
        let trap =
            if let Impact::Operator(new) = row.impact { self.trap_test(site, row.node, new) } else { Vec::new() };
        Some([trap, test].concat().into())
    }

    /// Zero and minus zero are equal, and print differently.
    fn differs(&self, node: NodeId, as_reals: bool, one: &[u8], other: &[u8]) -> Option<Vec<u8>> {
        let is_too_wide =
            self.tree.subtree(node).any(|id| matches!(self.tree[id].ty.class, Class::Float { bits: 65.. }));
        match as_reals {
            true => (!is_too_wide).then(|| [b"__MUTMAKE_OTHER_REAL(", one, b", ", other, b")"].concat()),
            false => Some([one, b" != ", other].concat()),
        }
    }

    /// What keeps an observer from dividing as the mutant would die of, followed by `||`.
    fn trap_test(&self, site: Site, node: NodeId, new: BinaryOp) -> Vec<u8> {
        let operands = &self.tree[node].children;
        if self.has_real_operand(node) || !matches!(new, BinaryOp::Divide | BinaryOp::Remainder) {
            return Vec::new();
        }
        let [left, right] = [0, 1].map(|side| self.text_of(operands[side], site.anchor, None));
        [b"__MUTMAKE_CANNOT_DIVIDE((", &left[..], b"), (", &right, b")) || "].concat()
    }

    fn has_real_operand(&self, node: NodeId) -> bool {
        self.tree[node].children.iter().any(|&operand| is_real(self.tree[operand].ty.class))
    }

    fn as_compared(&self, site: Site, edit: Option<&Edit>) -> Option<Vec<u8>> {
        let opening: &[u8] = match self.tree[site.node].ty.class {
            Class::Other | Class::ScopedEnum if self.tree.is_cpp() => return None,
            _ if self.tree.is_tested(site.node) => b"(!!(",
            Class::Pointer { to_object: false } if self.tree.is_cpp() => return None,
            Class::Pointer { .. } => b"((const volatile void *)(",
            Class::Other => return None,
            _ => b"(+(",
        };
        Some([opening, &self.text_of(site.node, site.anchor, edit), b"))"].concat())
    }

    fn copy(&self, node: NodeId) -> BString {
        self.text_of(node, None, None).into()
    }

    fn text_of(&self, node: NodeId, anchor: Option<NodeId>, edit: Option<&Edit>) -> Vec<u8> {
        let span = self.tree[node].span;
        let operand = anchor.map(|it| Edit { span: self.tree[it].span, text: format!(" {OPERAND} ").into() });
        let mut edits = Vec::from_iter(operand.iter().chain(edit).filter(|it| span.contains(it.span)));
        edits.sort_by_key(|edit| edit.span);
        on_one_line(crate::model::Language::Cpp, &apply_edits(self.text, span, edits))
    }

    fn site_of(&self, row: &Row) -> Option<Site> {
        let tree = self.tree;
        let evaluates_more =
            matches!(row.impact, Impact::RightOperand | Impact::Operator(BinaryOp::And | BinaryOp::Or));
        if evaluates_more && !self.cannot_trap(tree[row.node].children[1]) || row.retypes && !tree.is_tested(row.node) {
            return None;
        }
        let spares_the_anchor = |site: &Site| site.anchor.is_none_or(|it| !touches(tree[it].span, row.edit.span));
        let above = |site: &Site| {
            let parent = tree[site.node].parent.filter(|&parent| self.passes_on(parent, site.node))?;
            self.site_at(parent).filter(spares_the_anchor)
        };
        std::iter::successors(self.site_at(row.node).filter(spares_the_anchor), above).last()
    }

    /// Whether a node is an operator that takes any value of this operand without trapping.
    fn passes_on(&self, id: NodeId, operand: NodeId) -> bool {
        let node = &self.tree[id];
        let is_first = node.children[0] == operand;
        self.tree[operand].role == Role::Operand
            && node.written
            && match node.kind {
                Kind::Parentheses | Kind::Unary(UnaryOp::Negate | UnaryOp::Not | UnaryOp::Complement) => true,
                Kind::Cast => node.ty.class.is_arithmetic(),
                Kind::Binary(BinaryOp::And | BinaryOp::Or) | Kind::Conditional => {
                    // In C++, `?:` can choose between two objects that have the same value.
                    let gives_a_value = || {
                        node.children[1..].iter().any(|&it| self.tree[it].is_read || self.tree[it].kind == Kind::Number)
                    };
                    is_first
                        && (node.kind != Kind::Conditional || !self.tree.is_cpp() || gives_a_value())
                        && node.ty.class != Class::Other
                        && node.children[1..].iter().all(|&it| self.cannot_trap(it))
                }
                Kind::Binary(_) => {
                    !self.may_divide_badly(id) && (is_first || !is_division(&node.kind) || is_real(node.ty.class))
                }
                _ => false,
            }
    }

    fn may_divide_badly(&self, id: NodeId) -> bool {
        let node = &self.tree[id];
        is_division(&node.kind)
            && !is_real(node.ty.class)
            && self.tree[node.children[1]].integer().is_none_or(|divisor| divisor == 0 || divisor == -1)
    }

    fn cannot_trap(&self, id: NodeId) -> bool {
        self.tree.is_pure(id)
            && self.tree.subtree(id).all(|id| !is_indirect(&self.tree[id].kind) && !self.may_divide_badly(id))
    }

    fn site_at(&self, node: NodeId) -> Option<Site> {
        let mut impure = Vec::new();
        self.find_impure_operands(node, &mut impure);
        let anchor = match impure[..] {
            [] => None,
            [anchor] if anchor != node && self.can_anchor(anchor) && self.is_private(node, Some(anchor)) => {
                Some(anchor)
            }
            _ => return None,
        };
        (self.can_wrap(node) && self.is_undisturbed(node, anchor)).then_some(Site { node, anchor })
    }

    /// Goes down through the operators that always evaluate each operand once.
    fn find_impure_operands(&self, id: NodeId, found: &mut Vec<NodeId>) {
        let node = &self.tree[id];
        let is_plain = match node.kind {
            Kind::Binary(op) => !BinaryOp::LOGICAL.contains(&op),
            Kind::Parentheses | Kind::Cast | Kind::Unary(UnaryOp::Negate | UnaryOp::Not | UnaryOp::Complement) => true,
            _ => false,
        };
        if is_plain && node.written {
            node.children.iter().for_each(|&child| self.find_impure_operands(child, found));
        } else if !self.tree.is_pure(id) {
            found.push(id);
        }
    }

    /// A block around it would end the life of a compound literal in it, or of one of C++'s temporaries.
    fn can_anchor(&self, id: NodeId) -> bool {
        let node = &self.tree[id];
        let is_a_value = match node.kind {
            Kind::Call { .. } => true,
            // In a variable, a bit-field's value may no longer be promoted to `int`.
            Kind::Assign(_) | Kind::Unary(UnaryOp::Step { .. }) => {
                self.tree[self.tree.core(node.children[0])].kind != Kind::Member
            }
            _ => false,
        };
        let holds_a_literal =
            self.tree.subtree(id).any(|it| matches!(self.tree[it].kind, Kind::List | Kind::OtherExpression));
        is_a_value && node.whole && node.ty.class != Class::Other && !holds_a_literal && !self.tree.is_cpp()
    }

    fn can_wrap(&self, id: NodeId) -> bool {
        let (tree, top) = (self.tree, self.tree.full_expression(id));
        let holder = tree[top].parent.map(|it| &tree[it]);
        let is_ordinary = |it: &crate::syntax::Node| {
            !matches!(it.kind, Kind::OtherExpression | Kind::OtherStatement) && !it.follows_pragma
        };
        // A template may have instances that are not known, and text that is included twice other types each time.
        let is_surely_typed = tree[id].facts.typing == Typing::Own;
        tree[id].whole
            && !tree[id].enclosed
            && is_surely_typed
            && (!tree.is_cpp() || tree.is_in_body(tree[id].span))
            && !tree.has_directive_in(tree[id].span)
            && tree
                .ancestors(id)
                .take_while(|&it| it != top)
                .map(|it| &tree[it])
                .chain([&tree[top]])
                .chain(holder)
                .all(is_ordinary)
            && holder.and_then(|it| it.parent).is_none_or(|it| !tree[it].follows_pragma)
    }

    /// Whether no side effect elsewhere in the full expression can fall between the observers and the site.
    fn is_undisturbed(&self, id: NodeId, anchor: Option<NodeId>) -> bool {
        // In C++, a reference or a lambda can change any variable.
        self.is_in_order(id) || anchor.is_none() && !self.tree.is_cpp() && self.is_private(id, None)
    }

    /// Whether every side effect elsewhere in the full expression is sure to come before the node, or sure to come after.
    fn is_in_order(&self, id: NodeId) -> bool {
        let (tree, top) = (self.tree, self.tree.full_expression(id));
        let is_in_order = |own: NodeId| {
            tree.parent(own).is_some_and(|parent| {
                matches!(parent.kind, Kind::Binary(BinaryOp::And | BinaryOp::Or) | Kind::Comma | Kind::Conditional)
                    || parent.children.iter().all(|&other| other == own || tree.is_pure(other))
            })
        };
        tree.ancestors(id).take_while(|&it| it != top).all(is_in_order)
    }

    /// Whether, outside `apart`, it reads only locals that nothing else in the full expression can change.
    fn is_private(&self, id: NodeId, apart: Option<NodeId>) -> bool {
        let tree = self.tree;
        let is_written_meanwhile = |kind: &Kind| {
            let uses = tree.subtree(tree.full_expression(id)).filter(|&it| tree[it].kind == *kind);
            uses.filter_map(|it| writer_of(tree, it)).any(|writer| tree.ancestors(id).all(|it| it != writer))
        };
        let is_apart = |it: &NodeId| apart.is_some_and(|apart| tree.ancestors(*it).any(|above| above == apart));
        tree.subtree(id).filter(|it| !is_apart(it)).all(|it| match &tree[it].kind {
            kind @ Kind::Name(symbol) => match symbol.storage {
                Storage::None => true,
                Storage::Static | Storage::Indirect => false,
                Storage::Local => !self.lent.contains(&symbol.id) && !is_written_meanwhile(kind),
            },
            kind => !is_indirect(kind),
        })
    }
}

/// The assignment, `++` or `--` that changes this very name.
fn writer_of(tree: &Tree, name: NodeId) -> Option<NodeId> {
    let writer = tree.ancestors(name).skip(1).find(|&it| tree[it].kind != Kind::Parentheses)?;
    let writes = matches!(tree[writer].kind, Kind::Assign(_) | Kind::Unary(UnaryOp::Step { .. }));
    (writes && tree.core(tree[writer].children[0]) == name).then_some(writer)
}

/// An edit at the very edge of an operand could be taken for part of it.
fn touches(operand: Span, edit: Span) -> bool {
    operand.overlaps(edit) || operand.contains(edit)
}

fn is_indirect(kind: &Kind) -> bool {
    matches!(kind, Kind::Index | Kind::Member | Kind::Unary(UnaryOp::Dereference) | Kind::NamedCast)
        || matches!(kind, Kind::Name(symbol) if symbol.storage == Storage::Indirect)
}

fn is_division(kind: &Kind) -> bool {
    matches!(kind, Kind::Binary(BinaryOp::Divide | BinaryOp::Remainder))
}

fn is_real(class: Class) -> bool {
    matches!(class, Class::Float { .. })
}
