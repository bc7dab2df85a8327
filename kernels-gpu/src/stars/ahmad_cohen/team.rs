//! The lanes that share an active body's neighbours.

use crate::simt::{self, WARP};

/// When the bodies outnumber the warps, so many lanes share each. The rest of a step takes only one of them.
const FEW_LANES: u32 = 8;

#[derive(Clone, Copy)]
pub struct Team {
    /// Its lanes are two to this power.
    bits: u32,
    /// Its body's place among the active ones. It may be past the last.
    wanted: u32,
    active: u32,
}

impl Team {
    /// This lane's first team.
    #[inline(always)]
    pub fn first(active: u32) -> Self {
        let bits = if active <= threads() / WARP { WARP.ilog2() } else { FEW_LANES.ilog2() };
        Self { bits, wanted: simt::global_index() >> bits, active }
    }

    #[inline(always)]
    pub fn following(self) -> Self {
        Self { wanted: self.wanted + (threads() >> self.bits), ..self }
    }

    /// Whether any team of the warp has a body. The whole warp must call it.
    #[inline(always)]
    pub fn warp_has_work(self) -> bool {
        simt::any(self.wanted < self.active)
    }

    /// Idle teams work on a copy of the last body.
    #[inline(always)]
    pub fn place(self) -> u32 {
        self.wanted.min(self.active - 1)
    }

    #[inline(always)]
    pub fn lanes(self) -> u32 {
        1 << self.bits
    }

    /// This lane's place in the team.
    #[inline(always)]
    pub fn member(self) -> u32 {
        simt::lane() & (self.lanes() - 1)
    }

    /// Whether this is the one lane that writes the body's results.
    #[inline(always)]
    pub fn leads(self) -> bool {
        (self.member() == 0) & (self.wanted < self.active)
    }

    /// Whether the first lane of this team is among some `lanes` of the warp.
    #[inline(always)]
    pub fn leader_is_among(self, lanes: u32) -> bool {
        lanes >> (simt::lane() - self.member()) & 1 == 1
    }

    /// The masks of the shuffles that combine a number over the team.
    #[inline(always)]
    pub fn masks(self) -> impl Iterator<Item = u32> {
        (0..self.bits).map(|bit| 1 << bit)
    }
}

#[inline(always)]
fn threads() -> u32 {
    simt::grid_size()[0] * simt::block_size()
}
