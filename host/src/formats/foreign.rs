//! Formats that mote does not read. Each is refused by name, with a way to convert it.

use super::{Parsed, fault};

/// How many of a file's first bytes [`check_start`] needs.
pub const START_BYTES: u64 = 28;

const WITH_PYNBODY: &str = "Convert it in Python: s = pynbody.load(FILE); \
    numpy.save('bodies.npy', numpy.column_stack([s['mass'], s['pos'], s['vel']]))";

/// Refuses a file by its first bytes.
pub fn check_start(start: &[u8]) -> Parsed<()> {
    match start {
        _ if is_tipsy(start) => fault!("this is a Tipsy snapshot, which mote does not read. {WITH_PYNBODY}"),
        // Format 1 starts with the length of its header, 256. Format 2 puts a label before that.
        [0, 1, 0, 0, ..] | [0, 0, 1, 0, ..] | [_, _, _, _, b'H', b'E', b'A', b'D', ..]
            if start.contains(&0) =>
        {
            fault!("this is a Gadget snapshot, which mote does not read. {WITH_PYNBODY}")
        }
        [0x89, b'H', b'D', b'F', ..] => fault!(
            "this is an HDF5 file, such as a snapshot of Gadget, Arepo or SWIFT, which mote does not read. \
             {WITH_PYNBODY}"
        ),
        [b'P', b'K', 3, 4, ..] => {
            fault!("this is a zip archive, such as .npz or .xlsx: save it as .npy or .csv")
        }
        [0x1f, 0x8b, ..] => fault!("this is a gzip file: unpack it first"),
        _ if start.starts_with(b"SIMPLE  =") => {
            fault!("this is a FITS file: convert it with Astropy's Table.read(FILE).write('bodies.csv')")
        }
        [b'P', b'A', b'R', b'1', 0x15, ..] => {
            fault!("this is a Parquet file: convert it with pandas.read_parquet(FILE).to_csv('bodies.csv')")
        }
        _ => Ok(()),
    }
}

/// After the time come the numbers of all bodies, of dimensions, and of gas, dark and star particles.
fn is_tipsy(start: &[u8]) -> bool {
    let (words, _) = start.as_chunks::<4>();
    let &[_, _, all, dimensions, gas, dark, stars] = words else { return false };
    [u32::from_be_bytes, u32::from_le_bytes].into_iter().any(|integer| {
        let parts: u64 = [gas, dark, stars].map(|word| u64::from(integer(word))).iter().sum();
        matches!(integer(dimensions), 2 | 3) && parts > 0 && parts == u64::from(integer(all))
    })
}

/// Tipsy's text starts with the numbers of all bodies, gas and stars, and NEMO's for SPH with the first two. That
/// of dimensions follows.
pub fn check_first_row(fields: &[String], next: &str) -> Parsed<()> {
    if matches!(fields.len(), 2 | 3)
        && fields.iter().all(|field| field.parse::<u64>().is_ok())
        && is_dimensions(next)
    {
        if fields.len() == 2 {
            fault!(
                "this is NEMO's text for SPH, which mote does not read. Convert it with `atosph FILE bodies.nemo`"
            );
        }
        fault!(
            "this is a Tipsy snapshot in text, which mote does not read. Convert it with NEMO's `tipsysnap FILE \
             bodies.nemo mode=ascii`"
        );
    }
    Ok(())
}

/// Extended XYZ lists its columns in its second line, in a notation of its own.
pub fn check_title(line: usize, text: &str) -> Parsed<()> {
    if line == 2 && text.contains("Properties=species:") {
        fault!(
            "this is extended XYZ, whose header mote does not read. For one that mote wrote, give --columns \
             _,x,y,z,vx,vy,vz,m"
        );
    }
    Ok(())
}

/// For a file in which three lone numbers are followed by no row. `second` is the second of them.
pub fn check_list_of_masses(second: &str) -> Parsed<()> {
    if is_dimensions(second) {
        fault!(
            "this is NEMO's \"205\" text, with all masses, then all positions, then all velocities, which mote \
             does not read. Convert it with `atos FILE bodies.nemo`"
        );
    }
    Ok(())
}

fn is_dimensions(line: &str) -> bool {
    matches!(line.trim(), "2" | "3")
}

/// What to do about rows of `width` values, which are too few for a body.
pub fn advice_for_short_rows(width: usize) -> &'static str {
    match width {
        6 => {
            "if these are from NEMO's snapprint, which leaves out the mass, give it options=m,x,y,z,vx,vy,vz"
        }
        _ => "add the missing columns",
    }
}
