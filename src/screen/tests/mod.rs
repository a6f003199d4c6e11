//! The screen as a person meets it: keys in, cells and requests out.
