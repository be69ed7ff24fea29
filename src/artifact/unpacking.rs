//! Unpacks an artifact that anybody may have made, and checks it against its own list.

use super::contents::{Contents, Packed, TOP};
use crate::bounds::INPUT_FILES;
use crate::digest::Digest;
use crate::error::{Doing, Error, Result};
use crate::paths::{as_path, components, escaped, join, normalised, split, unescaped};
use crate::sandbox::check_interrupt;
use bstr::{BString, ByteSlice};
use flate2::read::MultiGzDecoder;
use indicatif::HumanBytes;
use std::cell::Cell;
use std::collections::BTreeMap;
use std::fmt::Display;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::unix::fs::{OpenOptionsExt, symlink};
use std::path::Path;
use std::time::{Duration, UNIX_EPOCH};
use tar::{Archive, Entry, EntryType};

/// For an entry's headers, which the library reads into memory, and for the padding at the end.
const HEADER_BYTES: u64 = 1 << 20;
/// The least that an entry takes on disk.
const BLOCK: u64 = 4096;

/// Fails once more is read than is left.
struct Rationed<'a, R>(R, &'a Cell<u64>);

impl<R: Read> Read for Rationed<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.0.read(buffer)?;
        self.1.set(self.1.get().checked_sub(length as u64).ok_or_else(|| io::Error::other("a header is too long"))?);
        Ok(length)
    }
}

struct Unpacking<'a> {
    file: &'a Path,
    into: &'a Path,
    most_bytes: u64,
    bytes: u64,
    contents: Option<Contents>,
    found: BTreeMap<String, Packed>,
}

/// `into` is an empty folder, which gets what the top folder holds.
pub fn unpack(file: &Path, into: &Path, most_bytes: u64) -> Result<Contents> {
    let unreadable = |cause| Error::unreadable(file, cause);
    let mut it = Unpacking { file, into, most_bytes, bytes: 0, contents: None, found: BTreeMap::new() };
    let (mut source, mut magic) = (File::open(file).map_err(unreadable)?, Vec::new());
    (&mut source).take(2).read_to_end(&mut magic).map_err(unreadable)?;
    if magic != [0x1f, 0x8b] {
        return Err(it.refuse("it is no tar.gz file"));
    }
    let allowance = Cell::new(HEADER_BYTES);
    let mut archive = Archive::new(Rationed(MultiGzDecoder::new(magic.chain(source)), &allowance));
    for entry in archive.entries().map_err(|cause| it.broken(&cause))? {
        let entry = entry.map_err(|cause| it.broken(&cause))?;
        allowance.set(entry.size().saturating_add(HEADER_BYTES));
        it.take(entry)?;
        allowance.set(HEADER_BYTES);
    }
    // The checksum comes last.
    io::copy(&mut archive.into_inner(), &mut io::sink()).map_err(|cause| it.broken(&cause))?;
    it.finish()
}

impl Unpacking<'_> {
    fn take(&mut self, mut entry: Entry<impl Read>) -> Result<()> {
        check_interrupt()?;
        let name = BString::from(entry.path_bytes().into_owned());
        self.bytes = self.bytes.saturating_add(entry.size().max(BLOCK));
        INPUT_FILES.check(self.found.len() as u64, self.file.display())?;
        if self.bytes > self.most_bytes {
            let most = HumanBytes(self.most_bytes);
            return Err(self.refuse(format!("it unpacks to more than {most}; --max-size allows more")));
        } else if !is_inside(&name) {
            return Err(self.refuse(format!("its entry `{name}` would land outside its folder")));
        }
        let path = match &Vec::from_iter(components(&name))[..] {
            [] => BString::default(),
            [top, rest @ ..] if *top == TOP.as_bytes() => rest.join(&b'/').into(),
            _ => return Err(self.refuse(format!("`mutmake pack` did not write its entry `{name}`"))),
        };
        let (key, target) = (escaped(&path), self.into.join(as_path(&path)));
        let is_list = path == Contents::FILE;
        if !path.is_empty() && self.found.contains_key(&key) {
            return Err(self.refuse(format!("it has {key} twice")));
        } else if !is_list && !path.is_empty() && self.contents.as_ref().is_some_and(|it| !it.files.contains_key(&key))
        {
            return Err(self.altered(&key, "was added"));
        }
        let made = |result: io::Result<()>| result.map_err(|cause| self.unwritable(&key, cause));
        made(fs::create_dir_all(self.into.join(as_path(split(&path).0))))?;
        let packed = match entry.header().entry_type() {
            EntryType::Directory if entry.size() == 0 => made(fs::create_dir_all(&target)).map(|()| Packed::Folder)?,
            // Links are made last, so that nothing is written through one.
            EntryType::Symlink if !path.is_empty() => {
                Packed::Link { target: escaped(&entry.link_name_bytes().unwrap_or_default()) }
            }
            EntryType::Regular => self.write(&mut entry, &key, &target)?,
            _ => return Err(self.refuse(format!("its entry `{name}` is no plain file, folder or symbolic link"))),
        };
        if is_list && matches!(packed, Packed::File { .. }) {
            self.contents = Some(Contents::read(self.into).map_err(|error| match error {
                Error::Input(cause) => self.refuse(format!("its list of files is damaged: {cause}")),
                other => other,
            })?);
        }
        self.found.extend((!path.is_empty()).then_some((key, packed)));
        Ok(())
    }

    fn write(&self, entry: &mut Entry<impl Read>, key: &str, target: &Path) -> Result<Packed> {
        let executable = entry.header().mode().map_err(|cause| self.broken(&cause))? & 0o100 != 0;
        let created =
            File::options().write(true).create_new(true).mode(if executable { 0o777 } else { 0o666 }).open(target);
        let mut file = created.map_err(|cause| self.unwritable(key, cause))?;
        let (mut buffer, mut hasher) = (vec![0; 1 << 16], blake3::Hasher::new());
        while let length @ 1.. = entry.read(&mut buffer).map_err(|cause| self.broken(&cause))? {
            hasher.update(&buffer[..length]);
            file.write_all(&buffer[..length]).map_err(|cause| self.unwritable(key, cause))?;
        }
        if hasher.count() < entry.size() {
            return Err(self.broken(&io::ErrorKind::UnexpectedEof.into()));
        }
        let modified = entry.header().mtime().ok().and_then(|it| UNIX_EPOCH.checked_add(Duration::from_secs(it)));
        modified.map_or(Ok(()), |time| file.set_modified(time)).map_err(|cause| self.unwritable(key, cause))?;
        Ok(Packed::File { bytes: hasher.count(), hash: Digest::from(hasher.finalize()).to_string(), executable })
    }

    fn finish(mut self) -> Result<Contents> {
        let no_list = || self.refuse(format!("it has no {}, so `mutmake pack` did not write it", Contents::FILE));
        let contents = self.contents.as_ref().ok_or_else(no_list)?;
        if let Some(key) = self.found.keys().find(|key| *key != Contents::FILE && !contents.files.contains_key(*key)) {
            return Err(self.altered(key, "was added"));
        }
        for (key, listed) in &contents.files {
            match self.found.get(key) {
                Some(found) if found == listed => {}
                Some(_) => return Err(self.altered(key, "is not as it was packed")),
                None if *listed == Packed::Folder && is_inside(&unescaped(key)) => {}
                None => return Err(self.altered(key, "is missing")),
            }
        }
        if let Some(key) =
            [&contents.manifest, &contents.results].into_iter().find(|key| !contents.files.contains_key(*key))
        {
            return Err(self.altered(key, "is missing"));
        }
        self.make_links()?;
        Ok(self.contents.take().expect("it was there above"))
    }

    fn make_links(&self) -> Result<()> {
        let of_link = |(key, packed): (&String, &Packed)| match packed {
            Packed::Link { target } => Some((unescaped(key), unescaped(target))),
            _ => None,
        };
        let links = Vec::from_iter(self.found.iter().filter_map(of_link));
        let leaves = |path: &BString| self.refuse(format!("its link `{path}` leads out of its folder"));
        for (path, target) in &links {
            // After a name, which may be a link itself, `..` could lead anywhere.
            let climbs_first = components(target).skip_while(|name| *name == b"..").all(|name| name != b"..");
            if target.starts_with(b"/") || !climbs_first || !is_inside(&normalised(&join(split(path).0, target))) {
                return Err(leaves(path));
            }
            symlink(as_path(target), self.into.join(as_path(path)))
                .map_err(|it| self.unwritable(&escaped(path), it))?;
        }
        Ok(())
    }

    fn refuse(&self, cause: impl Display) -> Error {
        Error::Input(format!("{} is refused: {cause}", self.file.display()))
    }

    fn altered(&self, key: &str, how: &str) -> Error {
        self.refuse(format!("it was altered: {key} {how}"))
    }

    fn broken(&self, cause: &io::Error) -> Error {
        match cause.kind() == io::ErrorKind::UnexpectedEof || cause.to_string().contains("unexpected EOF") {
            true => self.refuse("it is truncated; fetch it again"),
            false => self.refuse(format!("it is damaged: {cause}")),
        }
    }

    fn unwritable(&self, key: &str, cause: io::Error) -> Error {
        use io::ErrorKind::{AlreadyExists, InvalidFilename, InvalidInput, NotADirectory, NotFound};
        match cause.kind() {
            AlreadyExists | InvalidFilename | InvalidInput | NotADirectory | NotFound => {
                self.refuse(format!("its entry {key} cannot be made: {cause}"))
            }
            _ => Err::<(), _>(cause).doing(|| format!("unpack {key} into {}", self.into.display())).unwrap_err(),
        }
    }
}

fn is_inside(path: &[u8]) -> bool {
    !path.starts_with_str("/") && components(path).all(|name| name != b"..")
}
