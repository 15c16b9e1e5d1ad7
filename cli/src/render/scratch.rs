//! Temporary folders, which may hold private values.

use tempfile::TempDir;

use crate::error::Error;

/// Makes a temporary folder that only the user may enter.
pub fn private_folder() -> Result<TempDir, Error> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    builder.tempdir().map_err(not_kept)
}

pub fn not_kept(error: std::io::Error) -> Error {
    Error::general(format!("cannot make a temporary copy: {error}"))
}
