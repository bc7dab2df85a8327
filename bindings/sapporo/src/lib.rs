//! `libsapporo`: Sapporo2's C interfaces. `include/sapporo.h` states what each function needs and does.

mod grape5;
mod grape6;
mod hardware;
mod sixth_order;
