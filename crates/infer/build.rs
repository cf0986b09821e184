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
    for backend in fs::read_dir(&backends)?.flatten() {
        fs::copy(backend.path(), programs.join(backend.file_name()))?;
    }
    // The bindings take `builds` for the programs' folder. What they leave there on Unix is links, without the files
    // that those lead to, and a rebuild then fails on them.
    for left in fs::read_dir(builds)?.flatten().filter(|entry| !entry.path().is_dir()) {
        let Ok(target) = left.path().read_link() else {
            // Windows has whole libraries there.
            if left.path().extension().is_some_and(|extension| extension == "dll") {
                fs::copy(left.path(), programs.join(left.file_name()))?;
            }
            continue;
        };
        let libraries = ["lib", "lib64"].map(|lib| backends.with_file_name(lib).join(&target));
        let Some(library) = libraries.iter().find(|it| it.exists()) else { continue };
        for folder in [programs, builds, &builds.join("deps")] {
            fs::copy(library, folder.join(&target))?;
        }
    }
    Ok(())
}
