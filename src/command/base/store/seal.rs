//! Sealed records: `{"checksum": "<8 hex digits>", "data": {…}}`.
//!
//! The checksum is zlib's CRC32 of `data` as canonical JSON, so reformatting keeps a seal whole.
//! A seal catches accidents and casual edits. It is not a signature.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::canonical::canonical;

/// Data with its checksum. Serialise it to get the record.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Sealed<T> {
    pub checksum: String,
    pub data: T,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Json(#[from] serde_json::Error),
    #[error("its checksum does not match its content, so it was edited or damaged")]
    Broken,
}

pub fn seal<T: Serialize>(data: T) -> Result<Sealed<T>, Error> {
    let checksum = checksum(&serde_json::to_string(&data)?)?;
    Ok(Sealed { checksum, data })
}

/// Parses a record, provided that its seal is whole.
pub fn unseal<T: DeserializeOwned>(record: &str) -> Result<Sealed<T>, Error> {
    let sealed: Sealed<&RawValue> = serde_json::from_str(record)?;
    if sealed.checksum != checksum(sealed.data.get())? {
        return Err(Error::Broken);
    }
    Ok(Sealed {
        checksum: sealed.checksum,
        data: serde_json::from_str(sealed.data.get())?,
    })
}

fn checksum(json: &str) -> Result<String, serde_json::Error> {
    Ok(format!("{:08x}", crc32fast::hash(&canonical(json)?)))
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    #[test]
    fn the_checksum_is_that_of_zlib() {
        // Python: zlib.crc32('{"a":"é","b":18446744073709551615}'.encode())
        let sealed = seal(json!({"b": u64::MAX, "a": "é"})).unwrap();
        assert_eq!(sealed.checksum, "9e206a00");
    }

    #[test]
    fn reformatting_keeps_a_seal_and_an_edit_breaks_it() {
        let record = |b: u64| {
            format!(
                "{{\r\n\t\"data\": {{ \"b\": {b}, \"a\": \"\\u00e9\" }}, \"checksum\": \"9e206a00\" }}"
            )
        };
        assert_eq!(unseal::<Value>(&record(u64::MAX)).unwrap().data["a"], "é");
        assert!(matches!(unseal::<Value>(&record(7)), Err(Error::Broken)));
    }
}
