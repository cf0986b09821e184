//! Lists the traditional forms of the characters in the filter's rules, so that the rules are written once.

use std::collections::HashSet;

use hanconv::RawDictionary;

const RULES: &str = "src/filter/rules.txt";

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed={RULES}");
    let used: HashSet<char> = std::fs::read_to_string(RULES)?.chars().collect();
    let is_needed = |(from, to): &(&str, &str)| from != to && to.chars().all(|c| used.contains(&c));
    let pairs: String =
        RawDictionary::TSCharacters.iter().filter(is_needed).flat_map(|(from, to)| [from, to]).collect();
    Ok(std::fs::write(std::env::var("OUT_DIR")? + "/traditional.txt", pairs)?)
}
