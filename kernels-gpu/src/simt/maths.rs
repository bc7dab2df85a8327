//! Integer and transcendental instructions.
