//! What is behind the GRAPE interfaces.
