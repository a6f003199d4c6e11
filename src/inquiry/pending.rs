//! Stands in for functions that are not there yet.
use crate::base::{Env, Error, Result};
use crate::project::Project;
pub fn for_list(_: &mut crate::contract::Terms, _: usize) {}
pub fn find_list(_: &Project) -> Option<String> {
    None
}
pub fn open(_: &Project, _: &Env, _: &crate::settings::Settings, _: &str) -> Result<Project> {
    Err(Error::failure("no worktrees yet"))
}
