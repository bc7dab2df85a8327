//! The FFT kernel against rustfft, which the `cpu` device uses itself.

use kernels_gpu::fft::FixedGrid;
use kernels_gpu::fft::complex::Complex;
use mote::Device;
use mote::pme::fft::{MAX_LEN, Planes, Source};
use rustfft::FftPlannerScalar;
use rustfft::num_complex::Complex32;

use super::{relative_error, uniform};
use crate::common::kernel_device;

fn by_rustfft(values: &[Complex], [_, rows, columns]: [usize; 3]) -> Vec<f64> {
    let mut planner = FftPlannerScalar::new();
    let mut values: Vec<_> = values.iter().map(|value| Complex32::new(value.re, value.im)).collect();
    for (len, other) in [(columns, rows), (rows, columns)] {
        planner.plan_fft_forward(len).process(&mut values);
        let transposed =
            |index: usize| index - index % (len * other) + index % other * len + index / other % len;
        values = (0..values.len()).map(|index| values[transposed(index)]).collect();
    }
    values.iter().flat_map(|value| [value.re.into(), value.im.into()]).collect()
}

/// Returns the launches that it took.
fn assert_matches_rustfft(device: &Device, counts: [u32; 3]) -> u64 {
    let len = counts.iter().product::<u32>() as usize;
    let mut uniform = uniform();
    let input: Vec<_> = (0..len).map(|_| Complex { re: uniform() - 0.5, im: uniform() - 0.5 }).collect();
    let truth = by_rustfft(&input, counts.map(|count| count as usize));
    let source = device.upload(&input).unwrap();
    let target = device.buffer(len).unwrap();
    let launches_before = device.launches();
    let planes = Planes::new(device, counts).unwrap();
    // SAFETY: whole grids of this device.
    unsafe { planes.transform(Some(Source::Floating(source.span())), target.span()) }.unwrap();
    let found: Vec<f64> = target.read(len).unwrap().iter().flat_map(|x| [x.re.into(), x.im.into()]).collect();
    let error = relative_error(&found, &truth);
    assert!(error < 5e-7, "{counts:?}: {error:e}");
    assert!(source.read(len).unwrap().iter().all(|value| value.power() == 0.0));
    device.launches() - launches_before
}

#[test]
fn every_length_along_either_axis() {
    let without = |mut len: u32, prime: u32| {
        while len.is_multiple_of(prime) {
            len /= prime;
        }
        len
    };
    for len in (2..=MAX_LEN).filter(|&len| [2, 3, 5, 7, 11, 13].into_iter().fold(len, without) == 1) {
        assert_matches_rustfft(&kernel_device(), [1, len, 2]);
        assert_matches_rustfft(&kernel_device(), [1, 3, len]);
    }
}

#[test]
fn whole_planes_and_windows_that_do_not_divide_them() {
    for counts in
        [[3, 52, 26], [2, 84, 42], [2, 192, 96], [2, 125, 77], [1, 600, 21], [1, 1536, 7], [1, 7, 1536]]
    {
        assert_matches_rustfft(&kernel_device(), counts);
    }
}

#[test]
fn a_plane_takes_one_pass_if_the_card_has_the_shared_memory() {
    // These planes take 51 and 68 KB, and the least card has 64.
    let least = Device::open_as(kernel_device().info().choice, "baseline").unwrap();
    assert_eq!(assert_matches_rustfft(&least, [64, 112, 56]), 1);
    assert_eq!(assert_matches_rustfft(&least, [64, 128, 64]), 2);
    let whole = Device::open_as(kernel_device().info().choice, "").unwrap();
    assert_matches_rustfft(&whole, [64, 128, 64]);
}

#[test]
fn planes_in_fixed_point_give_the_bits_of_their_values() {
    // Most words then need more than 32 bits.
    const SCALE: f32 = (1_u64 << 40) as f32;
    let device = kernel_device();
    let mut uniform = uniform();
    for counts in [[3, 52, 26], [2, 125, 77], [1, 7, 1536]] {
        let len = counts.iter().product::<u32>() as usize;
        let words: Vec<_> = (0..len).map(|_| [(); 2].map(|()| ((uniform() - 0.5) * SCALE) as i64)).collect();
        let values: Vec<_> =
            words.iter().map(|&[re, im]| Complex { re: re as f32 / SCALE, im: im as f32 / SCALE }).collect();
        let words = device.upload(&words).unwrap();
        let fixed = FixedGrid { words: words.span(), inverse_scale: SCALE.recip(), padding: 0 };
        let expected = device.upload(&values).unwrap();
        let found = device.buffer(len).unwrap();
        let planes = Planes::new(&device, counts).unwrap();
        // SAFETY: whole grids of this device.
        unsafe {
            planes.transform(None, expected.span()).unwrap();
            planes.transform(Some(Source::Fixed(fixed)), found.span()).unwrap();
        }
        let bits = |grid: Vec<Complex>| bytemuck::cast_slice::<_, u32>(&grid).to_vec();
        assert!(bits(found.read(len).unwrap()) == bits(expected.read(len).unwrap()), "{counts:?}");
        assert!(words.read(len).unwrap().iter().all(|&element| element == [0; 2]), "{counts:?}");
    }
}
