//! Where a virtual site lies. A construction sees only the *arms*, from the first of its atoms to each other one.

use super::maths::{Number, inverse_root, of};
use crate::unroll;
use crate::vector::{Vector, cross, difference, dot, scale_add, scaled, sum};

/// A rule with `N` arms.
pub trait Construction<T, const N: usize> {
    /// From the first atom to the site.
    fn offset(&self, arms: [Vector<T>; N]) -> Vector<T>;

    /// The forces at the arms' ends that do the same work as `force` on the site. The first atom takes the rest.
    fn shares(&self, arms: [Vector<T>; N], force: Vector<T>) -> [Vector<T>; N];
}

/// The arms, each times its weight.
pub struct Linear<T, const N: usize>(pub [T; N]);

impl<T: Number, const N: usize> Construction<T, N> for Linear<T, N> {
    #[inline(always)]
    fn offset(&self, arms: [Vector<T>; N]) -> Vector<T> {
        let mut offset = [T::ZERO; 3];
        unroll!(for arm in 0..N {
            offset = scale_add(self.0[arm], arms[arm], offset);
        });
        offset
    }

    #[inline(always)]
    fn shares(&self, _: [Vector<T>; N], force: Vector<T>) -> [Vector<T>; N] {
        let mut shares = [force; N];
        unroll!(for arm in 0..N {
            shares[arm] = scaled(self.0[arm], force);
        });
        shares
    }
}

/// A fixed distance towards a weighted sum of the arms: 2fd, 3fd and 4fd.
pub struct Towards<T, const N: usize> {
    /// The sum.
    pub target: Linear<T, N>,
    /// The distance.
    pub distance: T,
}

impl<T: Number, const N: usize> Construction<T, N> for Towards<T, N> {
    #[inline(always)]
    fn offset(&self, arms: [Vector<T>; N]) -> Vector<T> {
        with_length(self.target.offset(arms), self.distance)
    }

    #[inline(always)]
    fn shares(&self, arms: [Vector<T>; N], force: Vector<T>) -> [Vector<T>; N] {
        self.target.shares(arms, through_length(self.target.offset(arms), self.distance, force))
    }
}

/// Fixed distances along the first arm, and across it towards the second: 3fad.
pub struct FixedAngle<T> {
    /// The distance along.
    pub along: T,
    /// The distance across.
    pub across: T,
}

impl<T: Number> Construction<T, 2> for FixedAngle<T> {
    #[inline(always)]
    fn offset(&self, [a, b]: [Vector<T>; 2]) -> Vector<T> {
        let upright = scale_add(-dot(a, b) / dot(a, a), a, b);
        sum(with_length(a, self.along), with_length(upright, self.across))
    }

    #[inline(always)]
    fn shares(&self, [a, b]: [Vector<T>; 2], force: Vector<T>) -> [Vector<T>; 2] {
        let inverse = of::<T>(1.0) / dot(a, a);
        let shadow = dot(a, b) * inverse;
        let upright = scale_add(-shadow, a, b);
        let on_upright = through_length(upright, self.across, force);
        let lengthwise = dot(on_upright, a) * inverse;
        let second = scale_add(-lengthwise, a, on_upright);
        let first = scale_add(-shadow, second, through_length(a, self.along, force));
        [scale_add(-lengthwise, upright, first), second]
    }
}

/// Two arms and their cross product, each times its weight: 3out.
pub struct OutOfPlane<T>(pub [T; 3]);

impl<T: Number> Construction<T, 2> for OutOfPlane<T> {
    #[inline(always)]
    fn offset(&self, [a, b]: [Vector<T>; 2]) -> Vector<T> {
        scale_add(self.0[0], a, scale_add(self.0[1], b, scaled(self.0[2], cross(a, b))))
    }

    #[inline(always)]
    fn shares(&self, [a, b]: [Vector<T>; 2], force: Vector<T>) -> [Vector<T>; 2] {
        let lift = scaled(self.0[2], force);
        [scale_add(self.0[0], force, cross(b, lift)), scale_add(self.0[1], force, cross(lift, a))]
    }
}

/// A fixed distance along the normal of the plane through the ends of three arms: 4fdn.
pub struct Normal<T> {
    /// The factors by which the last two arms are stretched first.
    pub stretches: [T; 2],
    /// The distance.
    pub distance: T,
}

impl<T: Number> Normal<T> {
    #[inline(always)]
    fn edges(&self, [a, b, c]: [Vector<T>; 3]) -> [Vector<T>; 2] {
        [difference(scaled(self.stretches[0], b), a), difference(scaled(self.stretches[1], c), a)]
    }
}

impl<T: Number> Construction<T, 3> for Normal<T> {
    #[inline(always)]
    fn offset(&self, arms: [Vector<T>; 3]) -> Vector<T> {
        let [u, v] = self.edges(arms);
        with_length(cross(u, v), self.distance)
    }

    #[inline(always)]
    fn shares(&self, arms: [Vector<T>; 3], force: Vector<T>) -> [Vector<T>; 3] {
        let [u, v] = self.edges(arms);
        let on_normal = through_length(cross(u, v), self.distance, force);
        let on_u = cross(v, on_normal);
        let on_v = cross(on_normal, u);
        [scaled(of(-1.0), sum(on_u, on_v)), scaled(self.stretches[0], on_u), scaled(self.stretches[1], on_v)]
    }
}

#[inline(always)]
fn with_length<T: Number>(direction: Vector<T>, length: T) -> Vector<T> {
    scaled(length * inverse_root(dot(direction, direction)), direction)
}

/// The force on `direction`, given that on the result of [`with_length`].
#[inline(always)]
fn through_length<T: Number>(direction: Vector<T>, length: T, force: Vector<T>) -> Vector<T> {
    let inverse = inverse_root(dot(direction, direction));
    let unit = scaled(inverse, direction);
    scaled(length * inverse, scale_add(-dot(unit, force), unit, force))
}
