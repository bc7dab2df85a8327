//! Tables as people save them, and the messages for those that are broken.

use mote::Particles;
use mote::formats::{MAX_LINE_BYTES, read_particles};
use proptest::prelude::*;

use crate::common::{assert_mentions, message, particles, read, seeded};

const CLEAN: &str = "0.5 1 2 3 4 5 6\n0.001 -1 -2 -3 -4 -5 -6\n";

fn expected() -> Particles {
    particles(&[[0.5, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0], [0.001, -1.0, -2.0, -3.0, -4.0, -5.0, -6.0]])
}

#[test]
fn every_way_to_save_a_table_reads_as_the_clean_one() {
    let commas = CLEAN.replace(' ', ",");
    let with_ids = |first, second| format!("{first} {}", CLEAN.replacen('\n', &format!("\n{second} "), 1));
    let shuffled = "6 5 4 3 2 1 0.5\n-6 -5 -4 -3 -2 -1 0.001\n";
    let texts = [
        CLEAN.to_string(),
        CLEAN.trim_end().into(),
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace('\n', " \n\n \t\n  "),
        CLEAN.replace(' ', "\t\t"),
        CLEAN.replace('\n', "  # a star, perhaps\n! Fortran\n% Matlab\n"),
        CLEAN.replace("0.001", "1.0D-3").replace("0.5", "+5.0d-01"),
        format!("\u{feff}{CLEAN}"),
        format!("Plummer model, N = 2\n2 bodies\n\n{CLEAN}"),
        format!("# masses, then x y z and velocities\n{CLEAN}"),
        format!("2\n{CLEAN}"),
        format!("2\n0.0\n{CLEAN}"),
        format!("0\n2\n0.0\n{}", with_ids("1", "2")),
        with_ids("-1", "-1"),
        with_ids("1.000e+00", "2.000e+00"),
        with_ids("Sun", "Jupiter"),
        format!("# m x y z vx vy vz\n{}", with_ids("1", "2")),
        format!("#Mass_[Msun]\tx_[pc]\ty_[pc]\tz_[pc]\tvx_[km/s]\tvy_[km/s]\tvz_[km/s]\n{CLEAN}"),
        format!("# vz vy vx z y x m\n{shuffled}"),
        format!("# columns: vz vy vx z y x mass\n# made today\n{shuffled}"),
        format!("vz [km/s] vy [km/s] vx [km/s] z (pc) y (pc) x (pc) M\n{shuffled}"),
        format!("Vel_Z,vel_y,v_x,pos_z,ry,X,Mass\n{}", shuffled.replace(' ', ",")),
        commas.clone(),
format!("Plummer model, positions x, y, z in pc\n{CLEAN}"),
format!("# Units: x, y, z in pc; vx, vy, vz in km/s; m in Msun\n{CLEAN}"),
format!("m,x,y,z,vx,vy,vz,distance from the centre\n{}", commas.replace('\n', ",9\n")),
format!("# v3 v2 v1 x3 x2 x1 mass\n{shuffled}"),
format!("# vz_kms vy_kms vx_kms z_pc y_pc x_pc m_msun\n{shuffled}"),
CLEAN.replace("0.001", "0.001+000"),
format!("m,x,y,z,vx,vy,vz\n{CLEAN}"),
format!("m\tx\ty\tz\tvx\tvy\tvz\n{CLEAN}"),
format!("m\tx\ty\tz\tvx\tvy\tvz\n{}", CLEAN.replace(' ', "\t\t")),
format!("m x y z vx vy vz\nMsun pc pc pc km/s km/s km/s\n- - - - - - -\n{CLEAN}"),
format!("Positions x y z are in pc\n# x y z in pc and m in Msun\n{CLEAN}"),
format!("Plummer sphere, two bodies, Henon units, v2\nN = 2 t = 0 G=1\n{CLEAN}"),
format!("# The columns are m x y z vx vy vz\n{CLEAN}"),
format!("# vz vy vx z y x m\n# m in Msun and x y z in pc\n{shuffled}"),
format!("name,m,x,y,z,vx,vy,vz\n{}", with_ids("Star_#1", "Star_#2").replace(' ', ",").replace('_', " ")),
        CLEAN.replace(' ', ", "),
        CLEAN.replace(' ', ";"),
        format!("sep=,\nMy cluster,,,,,,\n,,,,,,\nm,x,y,z,vx,vy,vz,\n{},,,,,,\n", commas.replace('\n', ",\n")),
        format!("m,x,y,z,vx,vy,vz\n{}", commas.replace('\n', " # a star, perhaps\n")),
        format!(",m,x,y,z,vx,vy,vz\n{}", with_ids("0", "1").replace(' ', ",")),
        "\"name\",\"m\",x,y,z,vx,vy,vz,note\n\"Sun; the, #1\",\"0.5\",1,2,3,4,5,6,\nHD 1,0.001,-1,-2,-3,-4,-5,-6,#N/A\n".into(),
        "name\tm\tx\ty\tz\tvx\tvy\tvz\nAlpha Cen\t0.5\t1\t2\t3\t4\t5\t6\nB\t0.001\t-1\t-2\t-3\t-4\t-5\t-6\n".into(),
    ];
    for text in texts {
        assert_eq!(read(&text).unwrap_or_else(|error| panic!("{error} for:\n{text}")), expected(), "{text}");
    }
    let utf16: Vec<u8> = format!("\u{feff}{CLEAN}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(read(utf16).unwrap(), expected());
    assert_eq!(read([b"# H\xe9non units\n", CLEAN.as_bytes()].concat()).unwrap(), expected());
}

#[test]
fn a_file_with_no_rows_has_no_bodies() {
    for text in ["", "# nothing yet\n", "m,x,y,z,vx,vy,vz\n", "0\n0\n0.0\n"] {
        assert!(read(text).unwrap().is_empty(), "{text}");
    }
}

#[test]
fn a_broken_table_names_the_line_and_the_cause() {
    let cases: &[(&str, &[&str])] = &[
        ("1,0,0,0,0,0,0\n#N/A,1,0,0,0,0,0\n", &["line 2", "`#N/A`"]),
        ("#DIV/0!\t1\t0\t0\t0\t0\t0\n", &["line 1", "`#DIV/0!`"]),
        ("0.1E+01 0.1E+00-0.2E+00-0.3E+00-0.4E+00-0.5E+00-0.6E+00\n1 1 0 0 0 0 0\n", &["line 1", "2 values"]),
        ("*** *** *** *** 0.4 0.5 0.6\n1 1 0 0 0 0 0\n", &["line 1", "neither a row nor a header"]),
        ("NA NA NA NA 0.4 0.5 0.6\n1 1 0 0 0 0 0\n", &["line 1", "neither a row nor a header"]),
        ("m,x,y,z,vx,vy,vz\nNA,NA,NA,NA,NA,NA,NA\n1,1,0,0,0,0,0\n", &["line 2", "`NA`"]),
        ("a 1 1 0 0 0 0 0\nTotal 1 1 0 0 0 0 0\n", &["line 2", "totals"]),
        (
            "x coord,y coord,z coord,x speed,y speed,z speed,m\n1,1,0,0,0,0,0\n",
            &["line 1", "must name the columns"],
        ),
        ("name,m,x,y,z,vx,vy,vz\nSun,NA,NA,NA,NA,NA,NA,NA\nMars,1,1,0,0,0,0,0\n", &["line 2", "`NA`"]),
        ("1.5\n1 1 0 0 0 0 0\n", &["line 1", "1 value"]),
        ("0,1,2,3,4,5,6\n1,1,0,0,0,0,0\n", &["line 1", "pandas"]),
        (",0,1,2,3,4,5,6\n0,1,1,0,0,0,0,0\n", &["line 1", "pandas"]),
        ("mass qx ux qy uy qz uz\n1 1 0 0 0 0 0\n", &["line 1", "must name the columns"]),
        ("q1 q2 q3 u1 u2 u3 mass\n1 1 0 0 0 0 0\n", &["line 1", "must name the columns"]),
        ("# m x y z px py pz\n1 1 0 0 0 0 0\n", &["line 1", "vx, vy, vz"]),
        ("# columns are id x y z vx vy vz\n1 1 0 0 0 0 0\n", &["line 1", "no column for m"]),
        ("# the order is x y z vx vy vz m\n1 1 0 0 0 0 0\n", &["line 1", "column names"]),
        ("1.989e30 1e8 2e8 0 0 1 0 6.96e8\n", &["line 1", "should be an id"]),
        ("m,x,y,z,vx,vy,vz\nn/a,n/a,n/a,0,n/a,n/a,n/a\n", &["line 2", "`n/a`"]),
        ("1 * * * * * *\n1 1 0 0 0 0 0\n", &["line 1", "`*`"]),
        ("1 0 0 0 0 0 0\r\n\r\n1 1 0 0 0 0\r\n", &["line 3", "6 values, not 7"]),
        ("1 0 0 0 0 0\n1 1 0 0 0 0 0\n", &["line 1", "6 values"]),
        ("1 0 0 0 0 0 0\n1 1 0 0 0 0 0 0\n", &["line 2", "8 values, not 7"]),
        ("1 0 0 0 0 0 0\n1 1 NaN 0 0 0 0\n", &["line 2", "y is NaN"]),
        ("nan 0 0 0 0 0 0\n", &["line 1", "m is NaN"]),
        ("1 0 0 0 0 0 1e999\n", &["line 1", "vz is inf"]),
        ("1x 0 0 0 0 0 0\n1 1 0 0 0 0 0\n", &["line 1", "`1x`"]),
        ("1 *** *** *** 0 0 0\n1 1 0 0 0 0 0\n", &["line 1", "`***`"]),
        ("1,0,0,,,,\n1,1,0,0,0,0,0\n", &["line 1", "3 values"]),
        ("1 0 0 0 0 0 0\nthe end\n", &["line 2", "the end"]),
        ("-1 0 0 0 0 0 0\n", &["line 1", "negative"]),
        ("0.5 0 0 0 0 0 0 3\n", &["line 1", "should be an id"]),
        ("1 0 0 0 0 0 0 0 0\n", &["line 1", "9 values", "header"]),
        ("0\n3\n0.0\n1 1 0 0 0 0 0 0\n", &["line 2", "3 bodies", "1 rows"]),
        ("5\n", &["line 1", "5 bodies"]),
        ("m,x,y,z\n1,0,0,0\n", &["line 1", "vx, vy, vz"]),
        ("# x y z vx vy vz weight\n1 0 0 0 0 0 1\n", &["line 1", "no column for m"]),
        ("# x y z vx vy vz m\n1 1 0 0 0 0 0 1\n", &["line 1", "7 column names", "8 values"]),
        ("m,x,y,z,vx,vy,vz,mass\n1,0,0,0,0,0,0,2\n", &["columns 1 and 8"]),
        ("a,b,c,d,e,f,g\n1,0,0,0,0,0,0\n", &["line 1", "must name the columns"]),
        ("m,x,y,z,vx,vy,vz\n1,0,,0,0,0,0\n", &["line 2", "y is empty"]),
        ("0,5;0;0;0;0;0;0\n", &["line 1", "decimal point"]),
        ("0,5 0 0 0 0 0 0\n", &["line 1", "decimal point"]),
        ("Dear diary\n", &["no rows", "line 1"]),
    ];
    for (text, parts) in cases {
        assert_mentions(&message(read(text)), parts);
    }
    assert_mentions(&message(read(b"\x7fELF\x02\x01\x00")), &["no text file"]);
    assert_mentions(&message(read(b"PK\x03\x04....")), &["zip"]);
    assert_mentions(&message(read_particles("no/such/file.txt")), &["no/such/file.txt"]);
}

#[test]
fn limits_are_enforced_before_the_rest_is_read() {
    assert_mentions(&message(read("Dear diary\n".repeat(2000) + CLEAN)), &["line 1001", "limit of 1000"]);
    assert_mentions(
        &message(read(format!("{CLEAN}{}", "1 ".repeat(MAX_LINE_BYTES)))),
        &["line 3", "65536 bytes"],
    );
    assert_mentions(
        &message(read("0\n16777217\n0.0\n1 1 0 0 0 0 0 0\nbroken")),
        &["16777217", "limit of 16777216"],
    );
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn any_numbers_read_back_exactly(
        rows in prop::collection::vec(prop::array::uniform7(prop::num::f64::NORMAL | prop::num::f64::ZERO), 1..5),
        separator in prop::sample::select(vec![" ", "\t", ",", ";", " , "]),
    ) {
        let rows: Vec<[f64; 7]> = rows.into_iter().map(|mut row| { row[0] = row[0].abs(); row }).collect();
        let text: String = rows.iter().map(|row| row.map(|value| format!("{value:e}")).join(separator) + "\n").collect();
        prop_assert_eq!(read(text).unwrap(), particles(&rows));
    }

    #[test]
    fn any_text_gives_finite_bodies_or_a_message(text in "(([-0-9.,;#\"\t eDé]|nan|m x y z vx vy vz|1 0 0 ){0,14}\n){0,5}") {
        match read(text) {
            Ok(bodies) => prop_assert!(bodies.position.as_flattened().iter().all(|x| x.is_finite())),
            Err(error) => prop_assert!(error.to_string().contains("line") || error.to_string().contains("limit")),
        }
    }
}
