//! Tells the edge of a TLB from that of a cache: only a TLB minds how far apart a few lines are.

use super::gauge::Gauge;
use super::plateaus::Plateau;
use crate::Result;

/// Short enough to touch every page, and long enough to leave the caches nearly empty.
const SPARSE_STRIDE: u64 = 2048;

/// Whether most of the rise from one plateau to the next is the cost of translating addresses.
pub fn explains(gauge: &mut Gauge, lower: &Plateau, upper: &Plateau, stride: u64) -> Result<bool> {
    let verdict = gauge.confirmed(|gauge| {
        let rise = cost(gauge, upper.start, stride)? - cost(gauge, *lower.sizes.end(), stride)?;
        Ok(Some(rise > 0.5 * (upper.foot - lower.top)))
    })?;
    Ok(verdict == Some(true))
}

/// How much longer a load takes when some lines are spread over `span` than when they lie together.
fn cost(gauge: &mut Gauge, span: u64, stride: u64) -> Result<f64> {
    let sparse = gauge.random_chain(span, SPARSE_STRIDE);
    let packed = gauge.random_chain(u64::from(sparse.nodes()) * stride, stride);
    Ok(gauge.quiet_latency(sparse)? - gauge.quiet_latency(packed)?)
}
