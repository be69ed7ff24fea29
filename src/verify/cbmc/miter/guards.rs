//! Rewrites a function so that it tells `miter.c` where it is undefined, where it overflows and what it calls.

use super::reach::Callee;
use crate::digest::Digest;
use crate::model::{Edit, Span};
use crate::syntax::Class;
use crate::syntax::inventory::{Argument, Arithmetic, CType, Definition, Form, Shape, Site};

/// It is put before preprocessed text.
pub const DECLARATIONS: &str = "void __mutmake_begin(int, unsigned long long); void __mutmake_require(_Bool); \
    void __mutmake_overflow(_Bool); void __mutmake_note(long long, long long, const void *); \
    long long __mutmake_outside(long long, _Bool); _Bool __mutmake_turn(void); void __mutmake_conclude(_Bool);\n";

/// At one place, what closes comes before what opens. Inner ones close first, and outer ones open first.
#[derive(Default)]
struct Edits(Vec<((u32, bool, i64), Edit)>);

/// In order. `text` is the unit's.
pub fn guards(function: &Definition, text: &[u8], callee: &dyn Fn(&Site) -> Callee) -> Vec<Edit> {
    let mut edits = Edits::default();
    for site in &function.sites {
        let own = format!("__mutmake_{}", edits.0.len());
        let mut index = |span, condition: String| {
            edits.wrap(
                span,
                format!("({{ long long {own} = ("),
                format!("); __mutmake_require({condition}); {own}; }})"),
            )
        };
        match site {
            Site::Below(span, limit) => index(*span, format!("0 <= {own} && {own} < {limit}ll")),
            Site::Offset(span, pointer) => {
                let is_near = format!("-0x7fffffff < {own} && {own} < 0x7fffffff");
                index(*span, format!("{pointer} && {is_near} && __CPROVER_r_ok({pointer} + {own}, sizeof *{pointer})"))
            }
            Site::Followed(span) => {
                let pointer = crate::text::decode(&text[span.range()]);
                edits.wrap(*span, format!("(__mutmake_require({pointer} != 0), "), ")")
            }
            Site::Converted(span, ty) => edits.wrap(*span, format!("(({ty})("), "))"),
            Site::Arithmetic(arithmetic) => edits.arithmetic(arithmetic, &own),
            Site::Call { whole, callee: named, name, result, arguments } => {
                edits.call(callee(site), (*whole, *named), name, result, arguments)
            }
        }
    }
    edits.0.sort_by_key(|(order, _)| *order);
    edits.0.into_iter().map(|(_, edit)| edit).collect()
}

impl Edits {
    fn replace(&mut self, span: Span, text: impl Into<String>) {
        self.0.push(((span.start, true, self.0.len() as i64), Edit { span, text: text.into().into() }));
    }

    fn wrap(&mut self, span: Span, before: impl Into<String>, after: impl Into<String>) {
        self.replace(Span::new(span.start, span.start), before);
        let closing = Edit { span: Span::new(span.end, span.end), text: after.into().into() };
        self.0.push(((span.end, false, -(self.0.len() as i64)), closing));
    }

    fn arithmetic(&mut self, Arithmetic { whole, operator, operation, ty, is_signed, shape }: &Arithmetic, own: &str) {
        let (left, right) = (format!("{own}l"), format!("{own}r"));
        let guard = |left: &str, right: &str| match operation {
            // The lowest number divided by -1 traps.
            '/' | '%' if *is_signed => {
                format!("__mutmake_require({right} != 0 && !({right} == -1 && __CPROVER_overflow_unary_minus({left})))")
            }
            '/' | '%' => format!("__mutmake_require({right} != 0)"),
            '+' => format!("__mutmake_overflow(__CPROVER_overflow_plus({left}, {right}))"),
            '-' => format!("__mutmake_overflow(__CPROVER_overflow_minus({left}, {right}))"),
            _ => format!("__mutmake_overflow(__CPROVER_overflow_mult({left}, {right}))"),
        };
        let second = format!("); {ty} {right} = (");
        let (opening, middle, guard, value) = match shape {
            Shape::Binary => {
                (format!("{ty} {left} = ("), second, guard(&left, &right), format!("{left} {operation} {right}"))
            }
            Shape::Negation => (format!("{ty} {left} = (0"), second, guard(&left, &right), format!("-{right}")),
            Shape::Assignment(target) => {
                let guard = guard(&format!("({ty})*{left}"), &right);
                (format!("{target} *{left} = &("), second, guard, format!("*{left} {operation}= {right}"))
            }
            Shape::Step(is_first) => {
                let step = format!("{operation}{operation}");
                let value = if *is_first { format!("{step}*{left}") } else { format!("(*{left}){step}") };
                (format!("{ty} *{left} = &("), String::new(), guard(&format!("*{left}"), &format!("({ty})1")), value)
            }
        };
        self.wrap(*whole, format!("({{ {opening}"), format!("); {guard}; {value}; }})"));
        self.replace(*operator, middle);
    }

    fn call(
        &mut self,
        callee: Callee,
        (whole, named): (Span, Span),
        name: &str,
        result: &CType,
        arguments: &[Argument],
    ) {
        let id = format!("0x{}ll", Digest::of(name).short());
        match callee {
            Callee::Near | Callee::Modelled => return,
            Callee::Far => self.wrap(whole, format!("(__mutmake_note(0, {id}, 0), "), ")"),
            Callee::Outside { ends } => {
                let closing = format!(", __mutmake_outside({id}, {})))", u8::from(ends));
                self.wrap(whole, format!("(({})(", result.spelling), closing);
                // Its arguments in their brackets are then an expression with commas.
                match arguments {
                    [] => self.replace(whole, "0"),
                    _ => self.replace(named, ""),
                }
            }
        }
        // The others name the function, of which the mutant is a copy.
        let arguments = if name == "__assert_fail" { &arguments[..arguments.len().min(1)] } else { arguments };
        for Argument { span, ty, .. } in arguments {
            let own = format!("__mutmake_{}", self.0.len());
            let (ty, note) = match ty.form {
                Form::Number(Class::Enum) => ("int", format!("4, {own}, 0")),
                Form::Number(_) => (&ty.spelling[..], format!("sizeof {own}, (long long){own}, 0")),
                Form::Pointer(_) => ("void *", format!("-1, 0, {own}")),
                _ => continue,
            };
            self.wrap(*span, format!("({{ {ty} {own} = ({ty})("), format!("); __mutmake_note({note}); {own}; }})"));
        }
    }
}
