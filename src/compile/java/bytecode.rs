//! Reads methods out of class files, and puts instructions into them.

use super::javac::Class;
use ristretto_classfile::attributes::{Attribute, ExceptionTableEntry, Instruction};
use ristretto_classfile::{ClassFile, Constant, ConstantPool, Method, MethodAccessFlags};
use std::collections::{BTreeSet, HashMap};

pub use ristretto_classfile::Error;

const MOST_BYTES: usize = 65_535;
/// No inserted code needs more of the operand stack.
const STACK_ROOM: u16 = 6;

/// A field or a method as an instruction names it.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Member {
    /// With slashes.
    pub class: String,
    pub name: String,
    pub descriptor: String,
}

/// A method's code. Places in it are positions among the instructions.
pub struct Body<'m> {
    pub code: &'m [Instruction],
    pub handlers: &'m [ExceptionTableEntry],
    /// Where a stretch of each line starts.
    pub lines: Vec<(usize, u32)>,
    pub locals: u16,
}

/// What is to be put into one method.
#[derive(Default)]
pub struct Insertions {
    /// No jump leads there.
    pub first: Vec<Instruction>,
    pub before: HashMap<usize, Vec<Instruction>>,
    pub instead: HashMap<usize, Instruction>,
    pub after: HashMap<usize, Vec<Instruction>>,
    /// For whatever would leave the method, once `first` has run.
    pub handler: Vec<Instruction>,
    pub more_locals: u16,
}

/// A constant pool to which hooks are added once each.
pub struct Pool<'p> {
    pub constants: &'p mut ConstantPool<'static>,
    hooks: HashMap<(&'static str, &'static str), u16>,
}

impl Member {
    pub fn at(pool: &ConstantPool, index: u16) -> Result<Member, Error> {
        let (class, name_and_type) = match *pool.try_get(index)? {
            Constant::FieldRef { class_index, name_and_type_index }
            | Constant::MethodRef { class_index, name_and_type_index }
            | Constant::InterfaceMethodRef { class_index, name_and_type_index } => {
                (pool.try_get_class(class_index)?.to_rust_string(), name_and_type_index)
            }
            Constant::InvokeDynamic { name_and_type_index, .. } => (String::new(), name_and_type_index),
            _ => return Err(Error::InvalidConstantPoolIndexType(index)),
        };
        let (&name, &descriptor) = pool.try_get_name_and_type(name_and_type)?;
        Ok(Member { class, name: text(pool, name)?, descriptor: text(pool, descriptor)? })
    }

    pub fn of(pool: &ConstantPool, class: &Class, method: &Method) -> Result<Member, Error> {
        let (name, descriptor) = (text(pool, method.name_index)?, text(pool, method.descriptor_index)?);
        Ok(Member { class: class.name.clone(), name, descriptor })
    }

    /// The class of what a method returns.
    pub fn result(&self) -> Option<&str> {
        self.descriptor.rsplit_once(")L")?.1.strip_suffix(';')
    }

    /// The descriptors of a method's parameters.
    pub fn parameter_types(&self) -> Vec<&str> {
        let (mut rest, mut found) = (self.descriptor.trim_start_matches('('), Vec::new());
        while !rest.is_empty() && !rest.starts_with(')') {
            let element = rest.trim_start_matches('[');
            let after =
                if element.starts_with('L') { element.split_once(';').map(|it| it.1) } else { element.get(1..) };
            let (one, others) = rest.split_at(rest.len() - after.unwrap_or_default().len());
            found.push(one);
            rest = others;
        }
        found
    }

    pub fn is_exit(&self) -> bool {
        self.class == "java/lang/System" && self.name == "exit"
    }

    /// Nothing unless the instruction calls a method that it names.
    pub fn called_by(pool: &ConstantPool, instruction: &Instruction) -> Result<Option<Member>, Error> {
        use Instruction::*;
        match *instruction {
            Invokevirtual(it) | Invokespecial(it) | Invokestatic(it) | Invokeinterface(it, _) => {
                Member::at(pool, it).map(Some)
            }
            _ => Ok(None),
        }
    }
}

/// How many local variables a value of that type takes.
pub fn width(descriptor: &str) -> u16 {
    1 + u16::from(matches!(descriptor, "J" | "D"))
}

pub fn text(pool: &ConstantPool, index: u16) -> Result<String, Error> {
    Ok(pool.try_get_utf8(index)?.to_rust_string())
}

impl<'m> Body<'m> {
    pub fn of(method: &'m Method) -> Option<Body<'m>> {
        method.attributes.iter().find_map(|attribute| {
            let Attribute::Code { code, exception_table, attributes, max_locals, .. } = attribute else { return None };
            let tables = attributes.iter().flat_map(|it| match it {
                Attribute::LineNumberTable { line_numbers, .. } => &line_numbers[..],
                _ => &[],
            });
            let mut lines = Vec::from_iter(tables.map(|it| (usize::from(it.start_pc), u32::from(it.line_number))));
            lines.sort_unstable();
            Some(Body { code, handlers: exception_table, lines, locals: *max_locals })
        })
    }

    /// The places that control can come to from elsewhere than the instruction before.
    pub fn labels(&self) -> BTreeSet<usize> {
        let handlers = self.handlers.iter().map(|it| usize::from(it.handler_pc));
        (0..self.code.len()).flat_map(|at| self.targets(at)).chain(handlers).collect()
    }

    /// Where an instruction may jump. A switch's default comes last.
    pub fn targets(&self, at: usize) -> Vec<usize> {
        let mut targets = Vec::new();
        retarget(&mut self.code[at].clone(), at, at, |target| {
            targets.push(target);
            target
        });
        targets
    }
}

impl Pool<'_> {
    /// Calls a static method of one of mutmake's classes with these numbers, after any arguments on the stack.
    pub fn hook(
        &mut self,
        class: &'static str,
        (name, descriptor): (&'static str, &'static str),
        numbers: &[i32],
    ) -> Result<Vec<Instruction>, Error> {
        if !self.hooks.contains_key(&(class, name)) {
            let owner = self.constants.add_class(class)?;
            self.hooks.insert((class, name), self.constants.add_method_ref(owner, name, descriptor)?);
        }
        let push = |&number: &i32| match i16::try_from(number) {
            Ok(short) => Ok(Instruction::Sipush(short)),
            Err(_) => self.constants.add_integer(number).map(Instruction::Ldc_w),
        };
        let call = Instruction::Invokestatic(self.hooks[&(class, name)]);
        numbers.iter().map(push).chain([Ok(call)]).collect()
    }
}

pub fn has_main(class: &Class) -> bool {
    let Ok(file) = ClassFile::from_slice(&class.bytes) else { return false };
    let is_main = |it: Member| it.name == "main" && it.descriptor == "([Ljava/lang/String;)V";
    let is_open = |it: &&Method| it.access_flags.contains(MethodAccessFlags::PUBLIC | MethodAccessFlags::STATIC);
    file.methods.iter().filter(is_open).any(|method| Member::of(&file.constant_pool, class, method).is_ok_and(is_main))
}

/// The error reads as one of javac's.
pub fn rewrite(
    class: &Class,
    mut plan: impl FnMut(&mut Pool, &Method, &Body) -> Result<Insertions, Error>,
) -> Result<Class, String> {
    let fault = |line: u32, what: &dyn std::fmt::Display| format!("{}:{line}: error: {what}", class.source);
    let mut file = ClassFile::from_bytes(&class.bytes).map_err(|cause| fault(0, &cause))?;
    let mut pool = Pool { constants: &mut file.constant_pool, hooks: HashMap::new() };
    for method in &mut file.methods {
        let Some(body) = Body::of(method) else { continue };
        let line = body.lines.first().map_or(0, |(_, line)| *line);
        let insertions = plan(&mut pool, method, &body).map_err(|cause| fault(line, &cause))?;
        let mut bytes = Vec::new();
        let fits = insert(method, insertions).is_some() && method.to_bytes(&mut bytes).is_ok();
        if !fits || code_length(&bytes) > MOST_BYTES {
            return Err(fault(line, &"code too large"));
        }
    }
    let mut bytes = Vec::new();
    file.to_bytes(&mut bytes).map_err(|cause| fault(0, &cause))?;
    Ok(Class { name: class.name.clone(), source: class.source.clone(), bytes: bytes.into() })
}

/// Of a method as a class file has it, whose first attribute is its code.
fn code_length(method: &[u8]) -> usize {
    method.get(18..).and_then(<[u8]>::first_chunk).map_or(0, |bytes| u32::from_be_bytes(*bytes) as usize)
}

/// Nothing if there are too many instructions. Tables that would be wrong now are dropped.
fn insert(method: &mut Method, mut new: Insertions) -> Option<()> {
    method.attributes.sort_by_key(|it| !matches!(it, Attribute::Code { .. }));
    let Attribute::Code { max_stack, max_locals, code, exception_table, attributes, .. } =
        method.attributes.first_mut()?
    else {
        return None;
    };
    let (mut all, mut starts, mut own) = (std::mem::take(&mut new.first), Vec::new(), Vec::new());
    for (at, instruction) in code.drain(..).enumerate() {
        starts.push(u16::try_from(all.len()).ok()?);
        all.extend(new.before.remove(&at).unwrap_or_default());
        own.push(all.len());
        all.push(new.instead.remove(&at).unwrap_or(instruction));
        all.extend(new.after.remove(&at).unwrap_or_default());
    }
    let end = u16::try_from(all.len()).ok()?;
    starts.push(end);
    let moved = |at: u16| starts[usize::from(at)];
    for (old, &at) in own.iter().enumerate() {
        retarget(&mut all[at], old, at, |target| starts[target].into());
    }
    for entry in exception_table.iter_mut() {
        (entry.range_pc, entry.handler_pc) =
            (moved(entry.range_pc.start)..moved(entry.range_pc.end), moved(entry.handler_pc));
    }
    if !new.handler.is_empty() {
        exception_table.push(ExceptionTableEntry { range_pc: starts[0]..end, handler_pc: end, catch_type: 0 });
    }
    attributes.retain_mut(|attribute| {
        let Attribute::LineNumberTable { line_numbers, .. } = attribute else { return false };
        line_numbers.iter_mut().filter(|it| it.start_pc > 0).for_each(|it| it.start_pc = moved(it.start_pc));
        true
    });
    all.extend(new.handler);
    (*code, *max_stack, *max_locals) =
        (all, max_stack.checked_add(STACK_ROOM)?, max_locals.checked_add(new.more_locals)?);
    Some(())
}

/// For an instruction that moves `from` one place `to` another. Only a switch's targets are relative.
fn retarget(instruction: &mut Instruction, from: usize, to: usize, mut moved: impl FnMut(usize) -> usize) {
    use Instruction::*;
    let offsets: Vec<&mut i32> = match instruction {
        Ifeq(it) | Ifne(it) | Iflt(it) | Ifge(it) | Ifgt(it) | Ifle(it) | If_icmpeq(it) | If_icmpne(it)
        | If_icmplt(it) | If_icmpge(it) | If_icmpgt(it) | If_icmple(it) | If_acmpeq(it) | If_acmpne(it) | Goto(it)
        | Ifnull(it) | Ifnonnull(it) => return *it = moved(usize::from(*it)) as u16,
        Goto_w(it) => return *it = moved(*it as usize) as i32,
        Tableswitch(table) => table.offsets.iter_mut().chain([&mut table.default]).collect(),
        Lookupswitch(table) => table.pairs.values_mut().chain([&mut table.default]).collect(),
        _ => return,
    };
    for offset in offsets {
        *offset = moved(from.wrapping_add_signed(*offset as isize)) as i32 - to as i32;
    }
}
