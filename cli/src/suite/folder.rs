//! The private temporary folder of a `write-guard run`, with the file that tells a stand-in how to reach the run.

use std::fs::{self, File, Permissions};
use std::net::SocketAddr;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use tempfile::TempDir;

const PREFIX: &str = "write-guard-run-";
const CONTACT: &str = "contact";

/// The address that the run listens on, and the key that it asks for. A Unix socket would not do, because its path is
/// limited to about a hundred bytes.
#[derive(Serialize, Deserialize)]
pub struct Contact {
    pub address: SocketAddr,
    pub key: String,
}

impl Contact {
    pub fn in_folder(folder: &Path) -> Result<Self> {
        Ok(serde_json::from_slice(&fs::read(folder.join(CONTACT))?)?)
    }
}

pub struct RunFolder {
    folder: TempDir,
    /// The run holds a lock on this file until it ends, which tells other runs that the folder is in use.
    _contact: File,
}

impl RunFolder {
    /// Creates the folder, and removes those that killed runs have left behind.
    pub fn new(contact: &Contact) -> Result<Self> {
        for entry in std::env::temp_dir().read_dir().into_iter().flatten().flatten() {
            if entry.file_name().to_string_lossy().starts_with(PREFIX) && is_stale(&entry.path()) {
                let _ = fs::remove_dir_all(entry.path());
            }
        }
        let folder = tempfile::Builder::new().prefix(PREFIX).permissions(Permissions::from_mode(0o700)).tempdir()?;
        let file = File::create(folder.path().join(CONTACT))?;
        // On a file system without locks, no other run can take the lock either.
        let _ = file.lock();
        serde_json::to_writer(&file, contact)?;
        Ok(Self { folder, _contact: file })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }
}

/// Whether the folder's run has ended. A run locks the file before it writes it, so one that is just starting is safe.
fn is_stale(folder: &Path) -> bool {
    Contact::in_folder(folder).is_ok() && File::open(folder.join(CONTACT)).is_ok_and(|file| file.try_lock().is_ok())
}
