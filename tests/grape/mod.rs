//! The GRAPE interfaces.
