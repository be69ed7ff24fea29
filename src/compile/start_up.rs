//! What a program does before and after `main` whichever functions it enters, as far as its symbols show.
//!
//! An edited body may pull another member from an archive, need another library, or instantiate a template's static
//! variable. Each of these can bring constructors with it.

use crate::digest::Digest;
use crate::error::Result;
use crate::sandbox::Bundle;
use crate::store::Store;
use object::{Object, ObjectSymbol, SymbolKind};
use std::collections::BTreeSet;

/// Of an executable or a bundle. If a file has been stripped, any change to it counts.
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
        // The guard of a variable that is initialised at run time, and not in a function.
        symbol.kind() == SymbolKind::File || name.starts_with(b"_ZGV") && !name.starts_with(b"_ZGVZ")
    };
    let names: BTreeSet<&[u8]> = file.symbols().filter(is_telling).filter_map(|it| it.name_bytes().ok()).collect();
    let strings =
        file.section_by_name(".dynstr").and_then(|it| object::ObjectSection::data(&it).ok()).unwrap_or_default();
    let libraries = strings.split(|&byte| byte == 0).filter(|name| bstr::ByteSlice::contains_str(*name, ".so"));
    (!names.is_empty()).then(|| names.into_iter().chain(libraries).collect())
}
