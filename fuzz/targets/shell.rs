//! Any text is analysed without a panic, and a writer on a later line is never lost.
//! Nothing is run, and the files are made up.

#![no_main]

use std::path::{Path, PathBuf};

use check_perf::internal::shell::{Allowlist, Context, System, analyse, powershell};

const FILES: [&str; 4] = ["/p/a", "/p/-o", "/p/baselines/a.json", "/p/src/b.rs"];

struct Fixed;

impl System for Fixed {
    fn variable(&self, name: &str) -> Option<String> {
        matches!(name, "HOME" | "PATH").then(|| "/p".into())
    }

    fn list(&self, folder: &Path) -> Vec<String> {
        let below = |file| Path::new(file).strip_prefix(folder).ok()?.iter().next();
        let names = FILES.into_iter().filter_map(below);
        names.map(|name| name.to_string_lossy().into()).collect()
    }

    fn exists(&self, path: &Path) -> bool {
        FILES.iter().any(|file| Path::new(file).starts_with(path))
    }

    fn is_folder(&self, path: &Path) -> bool {
        !self.list(path).is_empty()
    }

    fn resolve(&self, _: &Path) -> Option<PathBuf> {
        None
    }

    fn read(&self, path: &Path) -> Option<String> {
        self.exists(path).then(|| "+++ a\nb é\n".into())
    }
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    let watched = ["/p/baselines".into()];
    let context = Context {
        journal: Some(Path::new("/p/.state/journal")),
        ..Context::new(Path::new("/p"), &watched, &Fixed)
    };
    let allowlist = Allowlist::default();
    std::hint::black_box(powershell::changes(text, &context, &allowlist).is_ok());
    let Ok(line) = analyse(text, &context) else {
        return;
    };
    for command in &line.commands {
        std::hint::black_box((command.file_operands(), command.inline_code()));
    }
    let changes = line.changes(&context, &allowlist);
    if line.read_only(&allowlist).is_ok() {
        assert_eq!(changes, Ok(Vec::new()));
        // Only a here-document that never ends may swallow what follows.
        let longer = analyse(&format!("{text}\n\nrm a"), &context);
        let passes = longer.is_ok_and(|line| line.read_only(&allowlist).is_ok());
        assert!(!passes || text.replace("\\\n", "").contains("<<"));
    }
});
