//! In a program of its own, since the logger and the panic hook are the whole process's.
#![cfg(test)]

use errand_api::Logs;

const KEY: &str = "made-up-0123456789";

#[test]
fn our_lines_a_librarys_records_and_panics_are_all_redacted() {
    let folder = tempfile::tempdir().unwrap();
    Logs::open(folder.path()).unwrap().use_everywhere();
    errand_guard::remember(KEY);
    tracing::warn!(target: "errand_test", field = KEY, "ours");
    log::warn!(target: "a_library", "theirs {KEY}");
    std::panic::catch_unwind(|| panic!("broken {KEY}")).unwrap_err();

    let file = std::fs::read_dir(folder.path().join("logs")).unwrap().next().unwrap().unwrap();
    let log = std::fs::read_to_string(file.path()).unwrap();
    assert!(
        ["ours field=\"[redacted]", "theirs [redacted]", "broken [redacted]"].iter().all(|it| log.contains(it)),
        "{log}"
    );
}
