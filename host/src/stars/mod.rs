//! Bodies under their own gravity: forces, the integrators on them, and the runs around those.

pub mod external;
pub mod follower;
pub mod grape;
pub mod gravity;
pub mod groups;
pub mod hermite;
pub mod init;
mod median;
mod nearest;
pub mod run;
