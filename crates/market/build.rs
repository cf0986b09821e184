//! Takes the table of traditional and simplified characters from hanconv, without its megabyte of phrases.

use std::collections::{BTreeMap, BTreeSet};

use hanconv::RawDictionary;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=build.rs");
    let chars = |(from, to): (&str, &str)| from.chars().next().zip(to.chars().next()).filter(|(from, to)| from != to);
    let mut to_simplified: BTreeMap<_, _> = RawDictionary::TSCharacters.iter().filter_map(chars).collect();
    let simplified: BTreeSet<_> = to_simplified.values().copied().collect();
    // Hong Kong and Taiwan write some characters their own way: 衞 for 衛.
    let regional = RawDictionary::HKVariants.inv_iter().chain(RawDictionary::TWVariants.inv_iter());
    for (variant, standard) in regional.filter_map(chars).filter(|(variant, _)| !simplified.contains(variant)) {
        let target = to_simplified.get(&standard).copied().unwrap_or(standard);
        to_simplified.entry(variant).or_insert(target);
    }
    let (pairs, simplified) = (Vec::from_iter(to_simplified), Vec::from_iter(simplified));
    let tables =
        format!("const TO_SIMPLIFIED: &[(char, char)] = &{pairs:?};\nconst SIMPLIFIED: &[char] = &{simplified:?};\n");
    Ok(std::fs::write(format!("{}/scripts.rs", std::env::var("OUT_DIR")?), tables)?)
}
