//! Readers of what mote only writes. `trajectories` tries them on files from GROMACS.

use std::fs;
use std::path::Path;

struct Input<'a>(&'a [u8]);

impl Input<'_> {
    fn take(&mut self, bytes: usize) -> &[u8] {
        self.0.split_off(..bytes).expect("a whole frame")
    }

    fn int(&mut self) -> i32 {
        i32::from_be_bytes(self.take(4).try_into().unwrap())
    }

    fn long(&mut self) -> i64 {
        i64::from_be_bytes(self.take(8).try_into().unwrap())
    }

    fn float(&mut self) -> f32 {
        f32::from_bits(self.int() as u32)
    }

    fn double(&mut self) -> f64 {
        f64::from_bits(self.long() as u64)
    }

    fn string(&mut self) -> String {
        let length = self.int() as usize;
        String::from_utf8(self.take(length.next_multiple_of(4))[..length].into()).unwrap()
    }

    fn frames<T>(mut self, frame: impl Fn(&mut Self) -> T) -> Vec<T> {
        std::iter::from_fn(|| (!self.0.is_empty()).then(|| frame(&mut self))).collect()
    }
}

pub struct TrrFrame {
    pub step: i32,
    pub time: f32,
    pub box_vectors: [[f64; 3]; 3],
    /// Positions, velocities and forces.
    pub arrays: [Vec<[f32; 3]>; 3],
}

impl TrrFrame {
    pub fn as_frame(&self) -> mote::formats::Frame<'_> {
        let [positions, velocities, forces] = &self.arrays;
        let step = self.step.into();
        let time = self.time.into();
        mote::formats::Frame { step, time, box_vectors: self.box_vectors, positions, velocities, forces }
    }
}

pub fn trr(path: &Path) -> Vec<TrrFrame> {
    Input(&fs::read(path).unwrap()).frames(|input| {
        assert_eq!((input.int(), input.int(), input.string().as_str()), (1993, 13, "GMX_trn_file"));
        let [.., x, v, f, _atoms, step, _] = [(); 13].map(|()| input.int());
        let [time, _lambda] = [(); 2].map(|()| input.float());
        let mut vector = || [(); 3].map(|()| input.float());
        let box_vectors = [(); 3].map(|()| vector().map(f64::from));
        let arrays = [x, v, f].map(|bytes| (0..bytes / 12).map(|_| vector()).collect());
        TrrFrame { step, time, box_vectors, arrays }
    })
}

pub struct EdrFrame {
    pub step: i64,
    pub time: f64,
    pub interval: i64,
    pub dt: f64,
    pub values: Vec<f64>,
}

/// Each term's name and unit, and the frames, which must have no sums.
pub fn edr(path: &Path) -> (Vec<[String; 2]>, Vec<EdrFrame>) {
    let bytes = fs::read(path).unwrap();
    let mut input = Input(&bytes);
    assert_eq!([input.int(), input.int()], [-55555, 5]);
    let terms = (0..input.int()).map(|_| [input.string(), input.string()]).collect();
    let frames = input.frames(|input| {
        assert_eq!((input.float(), input.int(), input.int()), (-2e10, -7777777, 5));
        let time = input.double();
        let step = input.long();
        let _sums = input.int();
        let interval = input.long();
        let dt = input.double();
        let [count, ..] = [(); 6].map(|()| input.int());
        EdrFrame { step, time, interval, dt, values: (0..count).map(|_| input.float().into()).collect() }
    });
    (terms, frames)
}

pub fn xtc(path: &Path) -> Box<[molly::Frame]> {
    molly::XTCReader::open(path).unwrap().read_all_frames().unwrap()
}
