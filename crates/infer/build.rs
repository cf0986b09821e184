//! Puts llama.cpp's libraries beside the program, and has it look for them there.

use std::path::PathBuf;
use std::{env, fs};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=build.rs");
    match env::var("CARGO_CFG_TARGET_OS")?.as_str() {
        "windows" => {}
        "macos" => println!("cargo::rustc-link-arg=-Wl,-rpath,@loader_path"),
        // The newer kind of path would not hold for the libraries' own libraries.
        _ => println!("cargo::rustc-link-arg=-Wl,--disable-new-dtags,-rpath,$ORIGIN"),
    }
    let out = PathBuf::from(env::var("OUT_DIR")?);
    // It is PROFILE/build/PACKAGE/HASH/out.
    let (builds, programs) =
        out.ancestors().nth(3).zip(out.ancestors().nth(4)).ok_or("OUT_DIR is not in a target folder")?;
    let backends = PathBuf::from(env::var("DEP_LLAMA_BACKENDS_DIR")?);
    // Windows has the libraries that the program links with in `bin`.
    let whole = [backends.clone(), backends.with_file_name("bin")].into_iter().flat_map(fs::read_dir).flatten();
    for library in whole.flatten() {
        fs::copy(library.path(), programs.join(library.file_name()))?;
    }
    // The bindings take `builds` for the programs' folder. They leave links there without the files that those lead to,
    // and a rebuild then fails on them.
    for target in fs::read_dir(builds)?.flatten().flat_map(|entry| entry.path().read_link()) {
        let libraries = ["lib", "lib64"].map(|lib| backends.with_file_name(lib).join(&target));
        let Some(library) = libraries.iter().find(|it| it.exists()) else { continue };
        for copy in [programs, builds, &builds.join("deps")].map(|folder| folder.join(&target)) {
            // On macOS it may be the library itself, by another link, which copying would empty.
            let _ = fs::remove_file(&copy);
            fs::copy(library, copy)?;
        }
    }
    Ok(())
}
