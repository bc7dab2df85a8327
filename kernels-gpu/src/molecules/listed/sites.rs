//! Virtual sites, with a thread each. No site of a launch may be built from another of the same launch.

use bytemuck::{Pod, Zeroable};

use super::construction::{Construction, FixedAngle, Linear, Normal, OutOfPlane, Towards};
use crate::molecules::nonbonded::layout::{Cell, Point, position_of};
use crate::molecules::places::Places;
use crate::molecules::virial::Virial;
use crate::simt::{self, Span};
use crate::unroll;
use crate::vector::{Vector, difference, dot, scale_add, scaled, sum, vector};

/// A construction, with its values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct SiteForm(pub u32);

impl SiteForm {
    /// Any number of arms. In place of a second and a third atom stands its range of `members`.
    pub const WEIGHTED: Self = Self(0);
    /// Two weights.
    pub const IN_PLANE: Self = Self(1);
    /// The weight of one arm, and as the fourth value the distance.
    pub const TOWARDS_ONE: Self = Self(2);
    /// The weights of two arms, and as the fourth value the distance.
    pub const TOWARDS_TWO: Self = Self(3);
    /// The weights of three arms, and as the fourth value the distance.
    pub const TOWARDS_THREE: Self = Self(4);
    /// The distances along and across.
    pub const FIXED_ANGLE: Self = Self(5);
    /// Three weights.
    pub const OUT_OF_PLANE: Self = Self(6);
    /// Two stretches, and the distance.
    pub const NORMAL: Self = Self(7);

    /// Whether the site is a weighted mean of its atoms, so that spreading leaves the virial as it is.
    pub fn is_linear(self) -> bool {
        self <= Self::IN_PLANE
    }
}

/// The arguments of `place`, `spread` and `velocities`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct SiteArgs {
    /// The atoms.
    pub places: Places,
    /// By site: itself, and the first three atoms that it is built from.
    pub atoms: Span<[u32; 4]>,
    /// By site: its [`SiteForm`], and a fourth atom.
    pub forms: Span<[u32; 2]>,
    /// By site: the form's values.
    pub values: Span<[f32; 4]>,
    /// The ends of the arms of weighted sites: an atom, and its weight's bits.
    pub members: Span<[u32; 2]>,
    /// By atom, for `velocities` alone: a velocity, and a fourth number that stays.
    pub velocities: Span<Point>,
    /// The virial's rows, from this launch's first warp on.
    pub tallies: Span<f64>,
    /// The length of a row.
    pub row_len: u32,
    /// The number of sites.
    pub count: u32,
}

/// One site.
struct Site<'a> {
    args: &'a SiteArgs,
    cell: Cell,
    atom: u32,
    first: u32,
    others: [u32; 3],
    form: SiteForm,
    values: [f32; 4],
}

/// Something to do with a site, whatever its construction.
trait Job {
    fn with_arms<const N: usize>(&mut self, site: &Site, construction: impl Construction<f32, N>);

    fn with_member(&mut self, site: &Site, atom: u32, weight: f32);
}

impl<'a> Site<'a> {
    #[inline(always)]
    fn load(args: &'a SiteArgs, index: u32) -> Self {
        let [atom, first, j, k] = args.atoms.get(index);
        let [form, l] = args.forms.get(index);
        let values = args.values.get(index);
        let cell = Cell::load(args.places.cell);
        Self { args, cell, atom, first, others: [j, k, l], form: SiteForm(form), values }
    }

    #[inline(always)]
    fn run(&self, job: &mut impl Job) {
        let [a, b, c, distance] = self.values;
        match self.form {
            SiteForm::IN_PLANE => job.with_arms(self, Linear([a, b])),
            SiteForm::TOWARDS_ONE => job.with_arms(self, Towards { target: Linear([a]), distance }),
            SiteForm::TOWARDS_TWO => job.with_arms(self, Towards { target: Linear([a, b]), distance }),
            SiteForm::TOWARDS_THREE => job.with_arms(self, Towards { target: Linear([a, b, c]), distance }),
            SiteForm::FIXED_ANGLE => job.with_arms(self, FixedAngle { along: a, across: b }),
            SiteForm::OUT_OF_PLANE => job.with_arms(self, OutOfPlane([a, b, c])),
            SiteForm::NORMAL => job.with_arms(self, Normal { stretches: [a, b], distance: c }),
            _ => {
                for member in self.others[0]..self.others[1] {
                    let [atom, weight] = self.args.members.get(member);
                    job.with_member(self, atom, f32::from_bits(weight));
                }
            }
        }
    }

    #[inline(always)]
    fn point(&self, atom: u32) -> Point {
        self.args.places.points.get(self.args.places.slot_of.get(atom))
    }

    #[inline(always)]
    fn velocity(&self, atom: u32) -> Vector<f32> {
        position_of(self.args.velocities.get(atom))
    }

    #[inline(always)]
    fn arms<const N: usize>(&self, origin: Point) -> [Vector<f32>; N] {
        let mut ends = [origin; N];
        let mut arms = [[0.0; 3]; N];
        unroll!(for arm in 0..N {
            ends[arm] = self.point(self.others[arm]);
        });
        unroll!(for arm in 0..N {
            arms[arm] = self.cell.separation(origin, ends[arm]);
        });
        arms
    }

    #[inline(always)]
    fn push(&self, atom: u32, force: Vector<f32>) {
        self.args.places.sums.add_in_any_layout(self.args.places.slot_of.get(atom), force);
    }
}

struct Placing {
    origin: Point,
    offset: Vector<f32>,
}

impl Job for Placing {
    #[inline(always)]
    fn with_arms<const N: usize>(&mut self, site: &Site, construction: impl Construction<f32, N>) {
        self.offset = construction.offset(site.arms(self.origin));
    }

    #[inline(always)]
    fn with_member(&mut self, site: &Site, atom: u32, weight: f32) {
        self.offset = scale_add(weight, site.cell.separation(self.origin, site.point(atom)), self.offset);
    }
}

/// Moves each site to its place, in the image nearest to where it was.
#[inline(always)]
pub fn place(args: SiteArgs) {
    let args = &args;
    let index = simt::global_index();
    if index >= args.count {
        return;
    }
    let site = Site::load(args, index);
    let places = &args.places;
    let mut job = Placing { origin: site.point(site.first), offset: [0.0; 3] };
    let old = site.point(site.atom);
    site.run(&mut job);
    let position = sum(position_of(job.origin), job.offset);
    places.points.set(places.slot_of.get(site.atom), moved(&site.cell, old, position));
}

#[inline(always)]
fn moved(cell: &Cell, old: Point, position: Vector<f32>) -> Point {
    let [x, y, z] = cell.image_near(position, position_of(old));
    [x, y, z, old[3]]
}

struct Moving {
    /// The first atom's velocity.
    origin: Vector<f32>,
    velocity: Vector<f32>,
}

impl Job for Moving {
    #[inline(always)]
    fn with_arms<const N: usize>(&mut self, site: &Site, construction: impl Construction<f32, N>) {
        let arms = site.arms(site.point(site.first));
        // The shares of a unit force along an axis are the derivatives of the site's coordinate along it.
        unroll!(for axis in 0..3 {
            let derivatives =
                construction.shares(arms, vector(|other| if other == axis { 1.0 } else { 0.0 }));
            unroll!(for arm in 0..N {
                let relative = difference(site.velocity(site.others[arm]), self.origin);
                self.velocity[axis] += dot(derivatives[arm], relative);
            });
        });
    }

    #[inline(always)]
    fn with_member(&mut self, site: &Site, atom: u32, weight: f32) {
        self.velocity = scale_add(weight, difference(site.velocity(atom), self.origin), self.velocity);
    }
}

/// Gives each site the velocity at which its atoms' velocities move it.
#[inline(always)]
pub fn velocities(args: SiteArgs) {
    let index = simt::global_index();
    if index >= args.count {
        return;
    }
    let site = Site::load(&args, index);
    let origin = site.velocity(site.first);
    let mut job = Moving { origin, velocity: origin };
    site.run(&mut job);
    let [x, y, z] = job.velocity;
    args.velocities.set(site.atom, [x, y, z, args.velocities.get(site.atom)[3]]);
}

struct Spreading {
    force: Vector<f32>,
    /// What the arms have not taken.
    rest: Vector<f32>,
    virial: Virial,
}

impl Job for Spreading {
    #[inline(always)]
    fn with_arms<const N: usize>(&mut self, site: &Site, construction: impl Construction<f32, N>) {
        let arms = site.arms(site.point(site.first));
        let shares = construction.shares(arms, self.force);
        unroll!(for arm in 0..N {
            site.push(site.others[arm], shares[arm]);
            self.rest = difference(self.rest, shares[arm]);
            self.virial.add(-0.5, arms[arm], shares[arm]);
        });
        self.virial.add(0.5, construction.offset(arms), self.force);
    }

    #[inline(always)]
    fn with_member(&mut self, site: &Site, atom: u32, weight: f32) {
        let share = scaled(weight, self.force);
        site.push(atom, share);
        self.rest = difference(self.rest, share);
    }
}

/// Moves each site's force to its atoms. `VIRIAL` also tallies what that changes in the virial.
#[inline(always)]
pub fn spread<const VIRIAL: bool>(args: SiteArgs) {
    let args = &args;
    let index = simt::global_index();
    let mut virial = Virial::default();
    if index < args.count {
        let site = Site::load(args, index);
        let force = args.places.sums.take(args.places.slot_of.get(site.atom));
        let mut job = Spreading { force, rest: force, virial };
        site.run(&mut job);
        site.push(site.first, job.rest);
        virial = job.virial;
    }
    if VIRIAL {
        virial.write_warp_sums(args.tallies, args.row_len);
    }
}
