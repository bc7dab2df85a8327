//! Programmatic dependent launch, from sm_90 on: a kernel's blocks are set up while the kernel before it still runs.
//!
//! They wait at their first instruction until that has ended, so the kernel needs no change and no twin in the source.

const HEADER: &str = ".version 8.1\n.target sm_90\n";

/// Waits for the kernel before, and then lets the one after be set up.
const PROLOGUE: &str = "\tgriddepcontrol.wait;\n\tgriddepcontrol.launch_dependents;\n";

/// A module of `build-ptx`, changed so that its entry may start early.
pub fn waiting(ptx: &str) -> String {
    let start = ptx.find(".address_size").expect("a module has a header");
    let (head, body) = ptx[start..].split_once("\n{\n").expect("a module has an entry");
    format!("{HEADER}{head}\n{{\n{PROLOGUE}{body}")
}
