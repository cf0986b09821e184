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
    let programs = out.ancestors().nth(3).ok_or("OUT_DIR is not in a target folder")?;
    let backends = PathBuf::from(env::var("DEP_LLAMA_BACKENDS_DIR")?);
    for backend in fs::read_dir(&backends)?.flatten() {
        fs::copy(backend.path(), programs.join(backend.file_name()))?;
    }
    // The bindings leave links in these folders without the files that they lead to, and a rebuild then fails on them.
    let links = ["", "deps", "examples"].into_iter().flat_map(|folder| fs::read_dir(programs.join(folder))).flatten();
    for link in links.flatten().map(|entry| entry.path()) {
        let Ok(target) = link.read_link() else { continue };
        if let Some(library) =
            ["lib", "lib64"].map(|lib| backends.with_file_name(lib).join(&target)).iter().find(|it| it.exists())
        {
            fs::copy(library, link.with_file_name(target))?;
        }
    }
    Ok(())
}
