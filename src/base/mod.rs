//! What every other folder uses: errors, limits, safe text, files, cancellation.

pub mod cancel;
pub mod child;
pub mod env;
pub mod error;
pub mod file;
pub mod globs;
pub mod limits;
pub mod markdown;
pub mod memory;
pub mod secrets;
pub mod text;
pub mod time;

pub use cancel::Cancel;
pub use env::Env;
pub use error::{At, Error, Result};
pub use globs::Globs;
pub use secrets::Secrets;
