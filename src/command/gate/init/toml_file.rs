//! A TOML file that `init` edits. Everything that need not change keeps its bytes.

use std::path::{Path, PathBuf};

use toml_edit::{ArrayOfTables, DocumentMut, InlineTable, Item, TableLike, Value};

use super::error::Error;
use crate::command::base::store::text;

pub struct TomlFile {
    pub path: PathBuf,
    pub document: DocumentMut,
    /// The document as it was read.
    untouched: String,
    has_crlf: bool,
}

impl TomlFile {
    /// An absent file opens as an empty one.
    pub fn open(path: PathBuf) -> Result<Self, Error> {
        let text = text::read_if_present(&path, text::SETTINGS_LIMIT)?;
        Self::parse(path, &text.unwrap_or_default())
    }

    pub fn parse(path: PathBuf, text: &str) -> Result<Self, Error> {
        match text.parse::<DocumentMut>() {
            Ok(document) => Ok(Self {
                path,
                untouched: document.to_string(),
                document,
                has_crlf: text.contains("\r\n"),
            }),
            Err(cause) => Err(Error::Malformed {
                path,
                cause: Box::new(cause),
            }),
        }
    }

    pub fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }

    /// The item that a path of keys leads to.
    pub fn get(&self, keys: &[&str]) -> Option<&Item> {
        keys.iter()
            .try_fold(self.document.as_item(), |item, key| item.get(key))
    }

    /// As [`Self::get`]. Unlike `Item::get_mut`, it creates nothing on the way.
    pub fn get_mut(&mut self, keys: &[&str]) -> Option<&mut Item> {
        keys.iter()
            .try_fold(self.document.as_item_mut(), |item, key| {
                item.as_table_like_mut()?.get_mut(key)
            })
    }

    /// The tables of the array `key`, whether it is spelt `[[key]]` or `key = [{ .. }]`.
    pub fn tables(&mut self, key: &str) -> Vec<&mut dyn TableLike> {
        match self.document.get_mut(key) {
            Some(Item::ArrayOfTables(tables)) => {
                tables.iter_mut().map(|table| table as _).collect()
            }
            Some(Item::Value(Value::Array(values))) => values
                .iter_mut()
                .filter_map(|value| Some(value.as_inline_table_mut()? as _))
                .collect(),
            _ => Vec::new(),
        }
    }

    /// Adds `table` to the array `key`.
    pub fn push(&mut self, key: &'static str, table: InlineTable) -> Result<(), Error> {
        let empty = Item::ArrayOfTables(ArrayOfTables::new());
        match self.document.entry(key).or_insert(empty) {
            Item::ArrayOfTables(tables) => tables.push(table.into_table()),
            Item::Value(Value::Array(values)) => values.push(table),
            _ => return Err(self.unexpected(key)),
        }
        Ok(())
    }

    pub fn unexpected(&self, key: &'static str) -> Error {
        Error::Unexpected {
            path: self.path.clone(),
            key,
        }
    }

    /// The file's new text, or `None` if nothing was changed.
    pub fn edited(&self) -> Option<String> {
        match self.document.to_string() {
            edited if edited == self.untouched => None,
            // toml_edit writes LF, whatever it read.
            edited if self.has_crlf => Some(edited.replace("\r\n", "\n").replace('\n', "\r\n")),
            edited => Some(edited),
        }
    }
}
