//! A unified diff that `git apply` and `patch -p1` take, whatever bytes the file and its name hold.

use bstr::ByteSlice;

/// Without git's own header, with which `git apply` would pass over the file in a subfolder of the repository.
pub fn unified_diff(path: &[u8], old: &[u8], new: &[u8]) -> Vec<u8> {
    let patch = diffy::create_patch_bytes(old, new);
    let mut text = Vec::new();
    let formatter = diffy::PatchFormatter::new().suppress_blank_empty(false);
    formatter.write_patch_into(&patch, &mut text).expect("memory takes any bytes");
    let hunks = text.splitn_str(3, "\n").nth(2).unwrap_or_default();
    [b"--- ", &file_name(b"a/", path)[..], b"\n+++ ", &file_name(b"b/", path), b"\n", hunks].concat()
}

/// Quoted as in C where it must be. A tab shows where a name with spaces ends.
fn file_name(side: &[u8], path: &[u8]) -> Vec<u8> {
    let is_odd = |byte: &u8| byte.is_ascii_control() || matches!(byte, b'"' | b'\\');
    if !path.iter().any(is_odd) {
        return [side, path, if path.contains(&b' ') { b"\t" } else { b"" }].concat();
    }
    let escaped = path.iter().flat_map(|byte| if is_odd(byte) { format!("\\{byte:03o}").into() } else { vec![*byte] });
    [b"\"", side, &Vec::from_iter(escaped), b"\""].concat()
}
