//! One process a project: it drives the loop, hosts the pane and draws the screen.

pub mod driver;
