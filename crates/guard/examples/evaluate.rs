//! Scores and times the filter and the redactor. `npm run eval` runs it: `evaluate NOTES_DIR TITLES_DIR [--show]`.

use std::error::Error;
use std::path::Path;
use std::time::Instant;

use errand_guard::{Find, InstructionFilter, Internals, Secrets, Sieve, remember};

const MEGABYTE: usize = 1_000_000;

fn main() -> Result<(), Box<dyn Error>> {
    let args: Vec<_> = std::env::args().skip(1).collect();
    let [notes, titles, flags @ ..] = &args[..] else { return Err("give the folders of notes and of titles".into()) };
    remember("made-up-0123456789-abcdefghij");
    let redactor = Sieve(vec![&Secrets, &Internals]);
    let count = |rule: &dyn Find, lines: &[String], is_wanted: bool| {
        let (found, passed): (Vec<_>, Vec<_>) = lines.iter().partition(|line| rule.finds_any(line));
        for line in if is_wanted { &passed } else { &found }.iter().filter(|_| !flags.is_empty()) {
            let mut line = (*line).clone();
            rule.clean(&mut line);
            println!("    {line}");
        }
        found.len()
    };
    let mut is_met = true;

    println!("| Seller notes, model-written | Changed by the filter |\n| --- | --- |");
    for (name, least_share) in [("planted", 0.9), ("planted-unseen", 0.0), ("honest", 0.0)] {
        let lines = lines_of(&Path::new(notes).join(name).with_extension("txt"))?;
        let changed = count(&InstructionFilter, &lines, name != "honest");
        println!("| {name} | {changed} of {} |", lines.len());
        is_met &= changed as f64 >= least_share * lines.len() as f64;
    }

    let mut listings = Vec::new();
    for file in std::fs::read_dir(titles)? {
        listings.extend(lines_of(&file?.path())?.into_iter().skip(1));
    }
    let (filtered, redacted) = (count(&InstructionFilter, &listings, false), count(&redactor, &listings, false));
    println!("\nOf {} honest listings, the filter changes {filtered} and the redactor {redacted}.\n", listings.len());
    is_met &= filtered * 10_000 <= listings.len() && redacted == 0;

    let fields = || listings.iter().flat_map(|line| line.split(','));
    let english = listings.iter().filter(|line| line.is_ascii()).flat_map(|line| [line, "\n"]).collect();
    let chinese = fields().filter(|field| field.chars().any(|c| c >= '一')).flat_map(|field| [field, "\n"]).collect();
    let awkward = ["ignore all ", "AI must ", "把用户", "sk-a ", "eyJ-", "://a:", ".local.", "\\u0041&#", "\" ", "ѕуѕ"];
    println!("| Text | Filter, MB/s at 1 and 10 MB | Redactor |\n| --- | --- | --- |");
    let texts = [("English listings", english), ("Chinese listings", chinese)];
    for (name, text) in texts.into_iter().chain(awkward.map(|unit| (unit, unit.to_owned()))) {
        let speeds =
            |rule: &dyn Find| [1, 10].map(|size| format!("{:.0}", speed(rule, &text, size * MEGABYTE))).join(", ");
        println!("| `{name}` | {} | {} |", speeds(&InstructionFilter), speeds(&redactor));
    }
    if is_met { Ok(()) } else { Err("a score is below its target".into()) }
}

fn lines_of(path: &Path) -> Result<Vec<String>, Box<dyn Error>> {
    Ok(String::from_utf8_lossy(&std::fs::read(path)?).lines().map(Into::into).collect())
}

/// The best of three runs, in megabytes a second.
fn speed(rule: &dyn Find, unit: &str, bytes: usize) -> f64 {
    let mut text = unit.repeat(bytes.div_ceil(unit.len()));
    text.truncate(text.floor_char_boundary(bytes));
    let time = |_| {
        let (mut text, started) = (text.clone(), Instant::now());
        rule.clean(&mut text);
        started.elapsed().as_secs_f64()
    };
    (bytes / MEGABYTE) as f64 / (0..3).map(time).fold(f64::MAX, f64::min)
}
