//! A run's private folder, and the way in which a stand-in finds the run.

use std::fs::{self, File, Permissions};
use std::net::SocketAddr;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use tempfile::TempDir;

const PREFIX: &str = "write-guard-run-";
const CONTACT: &str = "contact";

/// Where the run listens. A Unix socket would not do: its path may have only about a hundred bytes.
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
    /// It is locked for as long as the run lives.
    _contact: File,
}

impl RunFolder {
    /// Also removes the folders of killed runs.
    pub fn new(contact: &Contact) -> Result<Self> {
        for entry in std::env::temp_dir().read_dir().into_iter().flatten().flatten() {
            if entry.file_name().to_string_lossy().starts_with(PREFIX) && is_forsaken(&entry.path()) {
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

/// A run writes its contact only once it holds the lock.
fn is_forsaken(folder: &Path) -> bool {
    Contact::in_folder(folder).is_ok() && File::open(folder.join(CONTACT)).is_ok_and(|file| file.try_lock().is_ok())
}
