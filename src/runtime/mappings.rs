//! Reads from the text of `/proc/self/smaps` where the code of shared libraries is.

use std::ops::Range;

/// The libraries that make up the C library and the unwinder, which every Rust program has.
const USUAL: [&str; 11] = [
    "ld",
    "ld64",
    "libanl",
    "libc",
    "libdl",
    "libgcc_s",
    "libm",
    "libpthread",
    "libresolv",
    "librt",
    "libutil",
];
const USUAL_PREFIXES: [&str; 4] = ["ld-", "libc.musl-", "libnss_", "libunwind"];

/// One stretch of a shared library's code.
#[derive(Debug, PartialEq)]
pub struct Code {
    /// The library's file name, without its version.
    pub library: String,
    pub addresses: Range<usize>,
    /// Whether any of its pages is in the process's page tables.
    pub is_present: bool,
    /// Whether any of its pages differs from the file.
    pub is_altered: bool,
}

/// The code of every file but the usual libraries and the program itself, which holds `own`.
pub fn foreign_code(smaps: &str, own: usize) -> Vec<Code> {
    let (mut found, mut is_in_code) = (Vec::<Code>::new(), false);
    for line in smaps.lines() {
        let mut words = line.split_whitespace();
        let (first, second) = (words.next().unwrap_or(""), words.next().unwrap_or(""));
        if let Some(addresses) = range(first) {
            let is_foreign = second.contains('x') && !addresses.contains(&own);
            let library = line.rsplit_once('/').filter(|_| is_foreign);
            let library = library.and_then(|(_, file)| library_name(file));
            is_in_code = library.is_some();
            found.extend(library.map(|library| Code {
                library,
                addresses,
                is_present: false,
                is_altered: false,
            }));
        } else if let Some(code) = found.last_mut().filter(|_| is_in_code && second != "0") {
            code.is_present |= first == "Rss:";
            code.is_altered |= first == "Anonymous:" || first == "Swap:";
        }
    }
    found
}

fn range(word: &str) -> Option<Range<usize>> {
    let (start, end) = word.split_once('-')?;
    Some(usize::from_str_radix(start, 16).ok()?..usize::from_str_radix(end, 16).ok()?)
}

/// `None` for a usual library.
fn library_name(file: &str) -> Option<String> {
    let file = file.trim_end_matches(" (deleted)");
    let is_version = |text: &str| text.chars().all(|c| c.is_ascii_digit() || c == '.');
    let Some((mut stem, _)) = file.rsplit_once(".so").filter(|(_, end)| is_version(end)) else {
        return Some(file.to_owned());
    };
    while let Some((start, _)) = stem.rsplit_once('-').filter(|(_, end)| is_version(end)) {
        stem = start;
    }
    let is_usual = USUAL.contains(&stem) || USUAL_PREFIXES.iter().any(|own| stem.starts_with(own));
    (!is_usual).then(|| format!("{stem}.so"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_library_is_named_without_its_version_unless_every_program_has_it() {
        for (file, name) in [
            ("libsqlite3.so.0.8.6", Some("libsqlite3.so")),
            ("libdb-5.3.so (deleted)", Some("libdb.so")),
            ("libcrypto.so.3", Some("libcrypto.so")),
            ("my.solver", Some("my.solver")),
            ("libc.so.6", None),
            ("libc-2.31.so", None),
            ("libgcc_s-14-20240912.so.1", None),
            ("ld-linux-x86-64.so.2", None),
        ] {
            assert_eq!(library_name(file).as_deref(), name, "{file}");
        }
    }

    #[test]
    fn each_stretch_of_foreign_code_gets_its_own_sizes() {
        let mut random = fastrand::Rng::with_seed(3);
        for _ in 0..200 {
            let (mut smaps, mut expected) = (String::new(), Vec::new());
            for start in (0..random.usize(..9)).map(|index| index * 0x1000) {
                let access = random.choice(["r-xp", "rw-p"]).unwrap();
                let path = random.choice(["/a b/libz.so.1", "/libm.so.6", "[vdso]", ""]);
                let (path, end) = (path.unwrap(), start + 0x1000);
                let [present, altered] = [(); 2].map(|()| random.u8(..2) * 4);
                smaps += &format!("{start:x}-{end:x} {access} 0 08:01 7    {path}\n");
                smaps += &format!("Size: 4 kB\nRss:  {present} kB\nAnonymous: {altered} kB\n");
                if access == "r-xp" && path.contains("libz") && start != 0 {
                    expected.push(Code {
                        library: "libz.so".into(),
                        addresses: start..end,
                        is_present: present > 0,
                        is_altered: altered > 0,
                    });
                }
            }
            assert_eq!(foreign_code(&smaps, 5), expected, "{smaps}");
        }
    }
}
