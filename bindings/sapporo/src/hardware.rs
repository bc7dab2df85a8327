//! The functions that describe the hardware, or that managed GRAPE's and now have no effect.

use crate::grape6::Unread;

/// The most sinks that clients are told to pass at once. phiGRAPE's arrays hold no more.
const PIPES: i32 = 16384;

#[unsafe(no_mangle)]
extern "C" fn get_device_count() -> i32 {
    boundary::guarded("get_device_count", || Ok(mote::Device::gpu_count().unwrap_or(0).cast_signed()))
}

#[unsafe(no_mangle)]
extern "C" fn g6_npipes_() -> i32 {
    PIPES
}

#[unsafe(no_mangle)]
extern "C" fn g6_set_tunit_(_unit: Unread) -> i32 {
    0
}

#[unsafe(no_mangle)]
extern "C" fn g6_set_xunit_(_unit: Unread) -> i32 {
    0
}

#[unsafe(no_mangle)]
extern "C" fn g6_initialize_jp_buffer_(_cluster: Unread, _size: Unread) -> i32 {
    0
}

#[unsafe(no_mangle)]
extern "C" fn g6_flush_jp_buffer_(_cluster: Unread) -> i32 {
    0
}

#[unsafe(no_mangle)]
extern "C" fn g6_reset_(_cluster: Unread) -> i32 {
    0
}

#[unsafe(no_mangle)]
extern "C" fn g6_reset_fofpga_(_cluster: Unread) -> i32 {
    0
}

#[unsafe(no_mangle)]
extern "C" fn g5_run() {}

#[unsafe(no_mangle)]
extern "C" fn g5_set_range(_least: f64, _most: f64, _lightest: f64) {}

#[unsafe(no_mangle)]
extern "C" fn g5_get_number_of_pipelines() -> i32 {
    PIPES
}

#[unsafe(no_mangle)]
extern "C" fn g5_get_jmemsize() -> i32 {
    i32::MAX
}

#[unsafe(no_mangle)]
extern "C" fn g5_get_number_of_real_pipelines() -> i32 {
    1
}

#[unsafe(no_mangle)]
extern "C" fn g5_get_pcibus_freq() -> i32 {
    1
}
