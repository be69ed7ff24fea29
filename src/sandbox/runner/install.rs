//! Puts a run's programs where it finds them. Every variant gets the same paths, so that none can tell which it is.

use super::Runner;
use crate::digest::Digest;
use crate::paths::as_path;
use crate::sandbox::jail;
use crate::sandbox::program_path;
use crate::sandbox::protocol::Bundle;
use bstr::ByteSlice;
use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

impl Runner<'_> {
    pub(super) fn install(&mut self, name: &str, program: Digest) -> io::Result<()> {
        if self.installed.as_ref().is_some_and(|(old_name, old)| old_name == name && *old == program) {
            return Ok(());
        }
        self.end_all_but_warm();
        self.installed = None;
        let Bundle(files) = self.bundle(program)?.unwrap_or_else(|| Bundle(vec![(program_path(name).into(), program)]));
        self.scratch.clear_programs()?;
        let mut covers = BTreeMap::new();
        for (index, (path, digest)) in files.iter().enumerate() {
            let path = self.scratch.expand(path.as_bstr());
            let in_bin = path.strip_prefix(self.scratch.root.join("bin")).ok();
            let copy = self.scratch.bin().join(in_bin.unwrap_or(as_path(format!(".{index}").as_bytes())));
            copy.parent().map_or(Ok(()), fs::create_dir_all)?;
            fs::copy(self.stored(*digest), &copy)?;
            fs::set_permissions(&copy, fs::Permissions::from_mode(0o755))?;
            covers.extend(path.strip_prefix(&self.scratch.tree).map(|path| (path.to_owned(), copy)));
        }
        self.scratch.cover(covers)?;
        (self.installed, self.installed_files) = (Some((name.to_owned(), program)), files);
        Ok(())
    }

    /// Whether a run that named this path met something that was installed.
    pub(super) fn is_installed(&self, path: &Path) -> bool {
        path.starts_with(self.scratch.root.join("bin")) || self.scratch.is_covered(path)
    }

    fn stored(&self, digest: Digest) -> PathBuf {
        jail::through(&self.programs).join(digest.to_string())
    }

    /// Nothing if it is an executable.
    fn bundle(&self, program: Digest) -> io::Result<Option<Bundle>> {
        let (mut file, mut bytes) = (File::open(self.stored(program))?, Vec::new());
        (&mut file).take(Bundle::MARK.len() as u64).read_to_end(&mut bytes)?;
        if bytes != Bundle::MARK {
            return Ok(None);
        }
        file.read_to_end(&mut bytes)?;
        postcard::from_bytes(&bytes[Bundle::MARK.len()..]).map(Some).map_err(io::Error::other)
    }
}
