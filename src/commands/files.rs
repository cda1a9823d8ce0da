//! The files that statements read and write.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use xxhash_rust::xxh3::xxh3_128;

use super::Source;
use super::paths::{failure, folder_of};
use crate::diagnostic::{Error, Result, Span};
use crate::fail;

/// Where a `to "file"` clause says to write.
#[derive(Clone, Debug)]
pub struct Destination {
    pub path: PathBuf,
    /// In lower case, without the dot.
    pub extension: String,
    pub span: Span,
}

/// Remembers what was read, so that nothing is written over it, and what was written, which may be replaced.
#[derive(Default)]
pub struct Files {
    read: Vec<PathBuf>,
    /// The fingerprints of scripts that came through a pipe, whose files are known only by their text.
    piped: Vec<u128>,
    /// Each with the fingerprint of what was put in it.
    written: BTreeMap<PathBuf, u128>,
}

impl Files {
    pub fn protect_text(&mut self, script: &str) {
        self.piped.push(xxh3_128(script.as_bytes()));
    }

    /// Whether writing `bytes` would lose something that this session did not put there, or that was edited since.
    pub fn holds_other_work(&self, path: &Path, bytes: &[u8]) -> bool {
        let Ok(path) = path.canonicalize() else { return path.is_symlink() };
        let own = self.written.get(&path);
        let may_be_harmless = own.is_some() || fs::metadata(&path).is_ok_and(|found| found.len() == bytes.len() as u64);
        !(may_be_harmless
            && path.is_file()
            && fs::read(&path).is_ok_and(|old| old == bytes || own == Some(&xxh3_128(&old))))
    }

    fn is_piped_script(&self, path: &Path) -> bool {
        let is_running = |script: Source| self.piped.contains(&xxh3_128(script.text.as_bytes()));
        !self.piped.is_empty()
            && path.is_file()
            && fs::File::open(path).is_ok_and(|file| Source::read("", file).is_ok_and(is_running))
    }

    pub fn protect(&mut self, path: &Path) {
        self.read.extend(path.canonicalize().ok().filter(|path| !self.read.contains(path)));
    }

    /// Lets a file that has these contents be replaced, as if this session had written it.
    pub fn adopt(&mut self, path: &Path, contents: &[u8]) {
        let Ok(path) = path.canonicalize() else { return };
        self.read.retain(|read| *read != path);
        self.written.insert(path, xxh3_128(contents));
    }

    /// Fails if `path` cannot take a new file, so that a statement can stop before its work.
    pub fn check_writable(&self, path: &Path) -> Result<()> {
        let name = path.display();
        if path.canonicalize().is_ok_and(|path| self.read.contains(&path)) || self.is_piped_script(path) {
            let error = Error::new(format!("\"{name}\" was read in this session, so it is not overwritten"));
            return Err(error.hint("choose another name"));
        }
        match fs::metadata(path) {
            Ok(found) if !found.is_file() => fail!("cannot write \"{name}\": it is not an ordinary file"),
            Ok(found) if found.permissions().readonly() => fail!("cannot write \"{name}\": it is read-only"),
            _ if !folder_of(path).is_dir() => {
                fail!("cannot write \"{name}\": there is no folder \"{}\"", folder_of(path).display())
            }
            _ => Ok(()),
        }
    }

    /// Writes the whole file or leaves it as it was.
    pub fn write(&mut self, path: &Path, bytes: &[u8]) -> Result<()> {
        self.check_writable(path)?;
        replace(path, bytes).map_err(|error| failure("write", path, &error))?;
        self.adopt(path, bytes);
        Ok(())
    }
}

fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    // Follow a link, so that the file it names is replaced and the link stays.
    let path = path.canonicalize().unwrap_or(path.into());
    // `File::create_new` gives the draft the permissions of an ordinary new file.
    let mut draft = tempfile::Builder::new().make_in(folder_of(&path), |draft| fs::File::create_new(draft))?;
    draft.as_file_mut().write_all(bytes)?;
    if let Ok(old) = fs::metadata(&path) {
        draft.as_file().set_permissions(old.permissions())?;
    }
    draft.persist(path)?;
    Ok(())
}
