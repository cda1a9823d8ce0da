//! Paths as a user types them, and what to say when one cannot be used.

use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::diagnostic::{Error, Result};

pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| *folder != "").unwrap_or(Path::new("."))
}

/// A name as the user typed it, where `~/` is the home folder.
pub fn expand_home(name: &str) -> PathBuf {
    name.strip_prefix("~/").and_then(|rest| Some(dirs::home_dir()?.join(rest))).unwrap_or(name.into())
}

/// Fails if nothing is at `path`, and offers a file with a similar name.
pub fn check_exists(path: &Path) -> Result<()> {
    let Err(error) = fs::metadata(path) else { return Ok(()) };
    let neighbours = fs::read_dir(folder_of(path)).into_iter().flatten().flatten();
    let mut names: Vec<_> = neighbours.filter_map(|entry| entry.file_name().into_string().ok()).collect();
    names.sort();
    let typed = path.file_name().unwrap_or_default().to_string_lossy();
    Err(failure("read", path, &error).suggest(&typed, names.iter().map(String::as_str)))
}

pub fn failure(verb: &str, path: &Path, error: &io::Error) -> Error {
    Error::new(format!("cannot {verb} \"{}\": {}", path.display(), reason(error)))
}

/// The system's words for an error, without its number.
pub fn reason(error: &io::Error) -> String {
    error.to_string().split(" (os error").next().unwrap_or_default().to_lowercase()
}
