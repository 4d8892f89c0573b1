//! Each line of a journal is a record or is reported, and no damage costs a later record.

#![no_main]

use check_perf::internal::journal::{Chain, Linked, seal};
use serde::{Deserialize, Serialize};

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Record {
    previous: Option<String>,
    text: String,
}

impl Linked for Record {
    fn is_readable(&self) -> bool {
        true
    }

    fn previous(&self) -> Option<&str> {
        self.previous.as_deref()
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut chain = Chain::default();
    for line in bytes.split(|byte| *byte == b'\n') {
        let link = chain.link::<Record>(line);
        assert!(link.record.is_some() || link.damage.is_some());
    }
    let text = String::from_utf8_lossy(bytes).into_owned();
    let previous = chain.last.clone();
    let sealed = seal(Record { previous, text }).unwrap();
    let link = chain.link::<Record>(&serde_json::to_vec(&sealed).unwrap());
    assert_eq!((link.record, link.damage), (Some(sealed.data), None));
});
