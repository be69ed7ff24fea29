//! What a program does before and after `main` whichever functions it enters, as far as its symbols show.
//!
//! An edited body may pull another member from an archive, need another library, or instantiate a template's static
//! variable. Each of these can bring constructors with it.

use crate::digest::Digest;
use crate::error::Result;
use crate::sandbox::Bundle;
use crate::store::Store;
use object::{Object, ObjectSymbol, SymbolKind};
use regex::bytes::Regex;
use std::collections::BTreeSet;
use std::sync::LazyLock;

/// In a mangled name, the start of what is declared in a function.
static LOCAL_NAME: LazyLock<Regex> = LazyLock::new(|| Regex::new("Z[NL0-9]").expect("the pattern is ours"));

/// Of an executable or a bundle. If the symbols of a file do not tell, any change to it counts.
pub fn start_up(store: &Store, program: Digest) -> Result<Digest> {
    let of_file = |file| Ok(telling_names(&store.blob(file)?).map_or(file, |names| Digest::of(&names)));
    let parts = parts(store, program)?;
    Ok(Digest::of(&parts[usize::from(parts.len() > 1)..].iter().copied().map(of_file).collect::<Result<Vec<_>>>()?))
}

/// The blob itself, and then those in it if it is a bundle.
pub fn parts(store: &Store, program: Digest) -> Result<Vec<Digest>> {
    let bundle = store.blob(program)?.strip_prefix(Bundle::MARK).and_then(|rest| postcard::from_bytes(rest).ok());
    Ok([program].into_iter().chain(bundle.into_iter().flat_map(|Bundle(files)| files).map(|(_, file)| file)).collect())
}

fn telling_names(executable: &[u8]) -> Option<BTreeSet<&[u8]>> {
    let file = object::File::parse(executable).ok()?;
    let is_telling = |symbol: &object::Symbol| {
        let name = symbol.name_bytes().unwrap_or_default();
        // The guard of a variable that is initialised at run time, and not in a function. One of a single unit has none.
        symbol.kind() == SymbolKind::File
            || name.starts_with(b"_ZGV") && !name.starts_with(b"_ZGVZ")
            || symbol.kind() == SymbolKind::Data && symbol.is_local() && template_arguments(name).is_some()
    };
    let names: BTreeSet<&[u8]> = file.symbols().filter(is_telling).filter_map(|it| it.name_bytes().ok()).collect();
    let strings =
        file.section_by_name(".dynstr").and_then(|it| object::ObjectSection::data(&it).ok()).unwrap_or_default();
    let libraries = strings.split(|&byte| byte == 0).filter(|name| bstr::ByteSlice::contains_str(*name, ".so"));
    // The initialiser of such a variable can call a class that is written in a body, which it does not enter.
    let has_local_class = names.iter().filter_map(|name| template_arguments(name)).any(|it| LOCAL_NAME.is_match(it));
    (!names.is_empty() && !has_local_class).then(|| names.into_iter().chain(libraries).collect())
}

/// The rest of a variable's mangled name from the first arguments of a template, if it has any.
fn template_arguments(name: &[u8]) -> Option<&[u8]> {
    let mut rest = name.strip_prefix(b"_Z")?;
    loop {
        let digits = rest.iter().take_while(|it| it.is_ascii_digit()).count();
        rest = match rest {
            [b'I', ..] => return Some(rest),
            [b'N' | b'L', rest @ ..] | [b'S', b't', rest @ ..] => rest,
            _ => rest.get(digits + str::from_utf8(&rest[..digits]).ok()?.parse::<usize>().ok()?..)?,
        };
    }
}
