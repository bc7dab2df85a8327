//! GROMACS's run input files.
