//! Text above the rows that speaks of the columns, and text that only seems to.

use mote::formats::{read_particles, read_particles_with};

use super::{BARE, assert_reads, fixture, labelled, twelve};
use crate::common::{assert_mentions, message, read};

#[test]
fn a_header_that_is_not_understood_is_refused_until_the_columns_are_named() {
    let comments = (1..=7).map(|number| (format!("comment_header_{number}.txt"), "line 1"));
    for (name, line) in comments.chain([("astropy_mrt.txt".into(), "line 5")]) {
        assert_mentions(&message(read_particles(fixture(&name))), &[line, "--columns"]);
        let columns = Some("x,y,z,vx,vy,vz,m".parse().unwrap());
        assert_eq!(read_particles_with(fixture(&name), columns).unwrap(), twelve(), "{name}");
    }
}

#[test]
fn any_way_to_give_another_order_is_refused() {
    for remark in [
        "# a b c d e f g",
        "# col0 col1 col2 col3 col4 col5 col6",
        "# ra,decl,parallax,pmra,pmdec,radial,weight",
        "# radius theta azimuth vrad vtheta vphi mass",
        "# pc pc pc km/s km/s km/s Msun",
        "# [pc] [pc] [pc] [km/s] [km/s] [km/s] [Msun]",
        "# (x, y, z, vx, vy, vz, m)",
        "# x|y|z|vx|vy|vz|m",
        "# 1:m 2:vx 3:vy 4:vz 5:x 6:y 7:z",
        "# 1:m 2:x 3:y 4:z 5:px 6:py 7:pz",
        "# 1:t 2:x 3:y 4:z 5:vx 6:vy 7:vz",
        "# 1: x 2: y 3: z 4: vx 5: vy 6: vz 7: m",
        "# x=1 y=2 z=3 vx=4 vy=5 vz=6 m=7",
        "# m0 x0 vx0 y0 vy0 z0 vz0",
        "# m0 z0 y0 x0 vz0 vy0 vx0",
        "# pos vel mass",
        "# r v m",
        "# m v r",
        "# mass, velocity, position",
        "# position(3) mass velocity(3)",
        "# equal mass stars: positions, then velocities, then masses",
        "# positions and velocities, and a weight",
        "# the mass is in the last column",
        "# Columns: see the paper",
        "# Index(['x', 'y', 'z', 'vx', 'vy', 'vz', 'm'], dtype='object')",
        "# x\n# y\n# z\n# vx\n# vy\n# vz\n# m",
        "# m\n# x\n# vx\n# y\n# vy\n# z\n# vz",
        "# 1 ra\n# 2 dec\n# 3 distance\n# 4 pmra\n# 5 pmdec\n# 6 rv\n# 7 weight",
        "# total mass 1\n# columns 1-3: position\n# columns 4-6: velocity\n# column 7: mass",
        "# column 1: mass\n# columns 2-4: velocity\n# columns 5-7: position",
        "Positions, velocities and masses of two stars",
        "2\nProperties=pos:R:3:velo:R:3:mass:R:1",
    ] {
        let refusal = read(format!("{remark}\n{BARE}")).expect_err(remark).to_string();
        assert_mentions(&refusal, &["line ", "--columns"]);
    }
    let id_last = format!("# 1:m 2:x 3:y 4:z 5:vx 6:vy 7:vz 8:id\n{}", labelled(["1", "2"], " "));
    assert_mentions(&message(read(id_last)), &["line 1", "not understood"]);
}

#[test]
fn remarks_that_agree_or_are_about_something_else_do_no_harm() {
    for remark in [
        "# 1:m 2:x 3:y 4:z 5:vx 6:vy 7:vz",
        "# ['mass', 'x', 'y', 'z', 'vx', 'vy', 'vz']",
        "# m/kg x/m y/m z/m vx/ms vy/ms vz/ms",
        "# m0 x0 y0 z0 v_x0 v_y0 v_z0",
        "# 1 mass\n# 2 x\n# 3 y\n# 4 z\n# 5 x velocity\n# 6 y velocity\n# 7 z velocity",
        "# mass, position, velocity",
        "# Columns: mass, position (3), velocity (3)",
        "# m r v",
        "# Msun pc pc pc km/s km/s km/s",
        "# Plummer sphere, total mass 1, virial radius 1",
        "# Equal mass Plummer sphere Henon units test",
        "# M = 1, V = 0.7, R = 1",
        "# mcluster -N 1000 -P 0 -R 1 -f 1 -b 0.1 -s 11 -C 5 -u 0",
        "# Generated on Sat Dec 27 by me",
        "# Sun, Earth, Mars, Venus, Jupiter, Saturn, Uranus",
        "# 7 columns, 2 rows",
        "# 1 2 3 4 5 6 7",
        "# - - - - - - -",
        "# m velocity_x velocity_y velocity_z x y z\n# m x y z vx vy vz\nm x y z velocity_x velocity_y velocity_z",
    ] {
        assert_reads(&format!("{remark}\n{BARE}"));
    }
}

#[test]
fn a_remark_on_units_passes_if_the_mass_can_only_be_first() {
    let remark = "# positions in pc, velocities in km/s, masses in Msun\n";
    assert_eq!(read(format!("{remark}1 1 1 -1 1 1 -1\n")).unwrap().mass, [1.0]);
    assert_mentions(&message(read(format!("{remark}1 1 1 -1 1 1 2\n"))), &["line 1", "not understood"]);
    assert_mentions(
        &message(read(format!("{remark}-1 1 1 -1 1 1 2\n"))),
        &["negative", "line 1", "--columns"],
    );
}

#[test]
fn headers_that_disagree_are_refused() {
    let [usual, other] = ["# m x y z vx vy vz\n", "# x y z vx vy vz m\n"];
    assert_mentions(&message(read(format!("{usual}{other}{BARE}"))), &["lines 1 and 2"]);
    assert_mentions(&message(read(format!("{usual}{BARE}{other}{BARE}"))), &["line 4", "another order"]);
    assert_mentions(&message(read(format!("{BARE}{other}"))), &["line 3", "another order"]);
    assert_eq!(read(format!("{other}{BARE}{other}{BARE}")).unwrap().mass, [6.5, 6.25, 6.5, 6.25]);
}
