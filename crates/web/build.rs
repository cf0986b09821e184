fn main() {
    // The UI is embedded, and a new file in it would not otherwise cause a rebuild.
    println!("cargo:rerun-if-changed=../../ui/dist");
}
