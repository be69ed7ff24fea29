//! Turns each reference to a method into a lambda that calls it, so that its events are those of any other call.

use super::callbacks::Lambda;
use crate::compile::java::Class;
use crate::compile::java::bytecode::{Body, Error, Member, text, width};
use ristretto_classfile::attributes::Attribute;
use ristretto_classfile::attributes::Instruction::{self, *};
use ristretto_classfile::{ClassAccessFlags, ClassFile, Method, MethodAccessFlags, ReferenceKind};

/// The bootstrap of a serialisable lambda has more, and its class must find it again by its target.
const PLAIN_ARGUMENTS: usize = 3;

pub fn spell_out_references(classes: Vec<Class>) -> Result<Vec<Class>, String> {
    let spell_out = |class: Class| match spelled_out(&class) {
        Ok(None) => Ok(class),
        Ok(Some(bytes)) => Ok(Class { bytes: bytes.into(), ..class }),
        Err(cause) => Err(format!("a class file cannot be read: {cause}")),
    };
    classes.into_iter().map(spell_out).collect()
}

/// Nothing if it has no reference.
fn spelled_out(class: &Class) -> Result<Option<Vec<u8>>, Error> {
    let mut file = ClassFile::from_bytes(&class.bytes)?;
    let mut references = Vec::new();
    for (method, body) in file.methods.iter().enumerate().filter_map(|(index, it)| Some((index, Body::of(it)?))) {
        for (at, instruction) in body.code.iter().enumerate() {
            let &Invokedynamic(site) = instruction else { continue };
            let lambda = Lambda::at(&file, site)?.filter(is_a_reference);
            references.extend(lambda.map(|lambda| (method, at, site, lambda)));
        }
    }
    if references.is_empty() {
        return Ok(None);
    }
    for (method, at, site, lambda) in references {
        let around = text(&file.constant_pool, file.methods[method].name_index)?;
        let site = Member::at(&file.constant_pool, site)?;
        let new_site = add_lambda(&mut file, &around, &site, lambda)?;
        for attribute in &mut file.methods[method].attributes {
            if let Attribute::Code { code, .. } = attribute {
                code[at] = Invokedynamic(new_site);
            }
        }
    }
    let mut bytes = Vec::new();
    file.to_bytes(&mut bytes).map(|()| Some(bytes))
}

fn is_a_reference(lambda: &Lambda) -> bool {
    !lambda.body.name.starts_with("lambda$")
        && lambda.kind != ReferenceKind::InvokeSpecial
        && lambda.bootstrap.arguments.len() == PLAIN_ARGUMENTS
}

/// Returns the call site that makes it.
fn add_lambda(file: &mut ClassFile<'static>, around: &str, site: &Member, lambda: Lambda) -> Result<u16, Error> {
    let (pool, target) = (&mut file.constant_pool, &lambda.body);
    let its_class = if target.class.starts_with('[') { target.class.clone() } else { format!("L{};", target.class) };
    // What is captured must keep its very type.
    let receiver = site.parameter_types().first().copied().unwrap_or(&its_class);
    let types = Vec::from_iter(lambda.is_virtual.then_some(receiver).into_iter().chain(target.parameter_types()));
    let called = *pool.try_get_method_handle(lambda.bootstrap.arguments[1])?.1;
    let (mut code, mut result) = (Vec::new(), target.descriptor.rsplit(')').next().unwrap_or_default());
    if lambda.kind == ReferenceKind::NewInvokeSpecial {
        (code, result) = (vec![New(pool.add_class(&target.class)?), Dup], &its_class);
    }
    let mut locals = 0;
    for descriptor in &types {
        code.push(load_and_return(descriptor, locals).0);
        locals += width(descriptor) as u8;
    }
    code.push(match lambda.kind {
        ReferenceKind::InvokeVirtual => Invokevirtual(called),
        ReferenceKind::InvokeInterface => Invokeinterface(called, locals),
        ReferenceKind::InvokeStatic => Invokestatic(called),
        _ => Invokespecial(called),
    });
    code.push(load_and_return(result, 0).1);

    let around = match around {
        "<init>" => "new",
        "<clinit>" => "static",
        other => other.strip_prefix("lambda$").unwrap_or(other),
    };
    let (name, descriptor) =
        (format!("lambda${around}$r{}", file.methods.len()), format!("({}){result}", types.concat()));
    let (name_index, max_locals) = (pool.add_utf8("Code")?, u16::from(locals));
    let (max_stack, exception_table, attributes) = (max_locals + 2, Vec::new(), Vec::new());
    file.methods.push(Method {
        access_flags: MethodAccessFlags::PRIVATE | MethodAccessFlags::STATIC | MethodAccessFlags::SYNTHETIC,
        name_index: pool.add_utf8(&name)?,
        descriptor_index: pool.add_utf8(&descriptor)?,
        attributes: vec![Attribute::Code { name_index, max_stack, max_locals, code, exception_table, attributes }],
    });
    let method = match file.access_flags.contains(ClassAccessFlags::INTERFACE) {
        true => pool.add_interface_method_ref(file.this_class, &name, &descriptor)?,
        false => pool.add_method_ref(file.this_class, &name, &descriptor)?,
    };
    let mut bootstrap = lambda.bootstrap.clone();
    bootstrap.arguments[1] = pool.add_method_handle(ReferenceKind::InvokeStatic, method)?;
    let mut number = 0;
    for attribute in &mut file.attributes {
        if let Attribute::BootstrapMethods { methods, .. } = attribute {
            number = u16::try_from(methods.len())?;
            methods.push(bootstrap.clone());
        }
    }
    pool.add_invoke_dynamic(number, &site.name, &site.descriptor)
}

fn load_and_return(descriptor: &str, local: u8) -> (Instruction, Instruction) {
    match descriptor {
        "V" => (Nop, Return),
        "J" => (Lload(local), Lreturn),
        "F" => (Fload(local), Freturn),
        "D" => (Dload(local), Dreturn),
        "Z" | "B" | "C" | "S" | "I" => (Iload(local), Ireturn),
        _ => (Aload(local), Areturn),
    }
}
