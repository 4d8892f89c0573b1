//! The `--client` flag.

use std::fmt;

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};

use crate::command::guard::clients::{self, Client};

#[derive(Clone, Copy)]
pub struct Chosen(pub &'static dyn Client);

#[derive(Debug, clap::Args)]
pub struct ClientFlag {
    /// The program that runs the agent
    #[arg(long, value_name = "NAME", value_parser = parser(), default_value = clients::DEFAULT.description().name)]
    client: Chosen,
}

impl ClientFlag {
    pub fn get(&self) -> &'static dyn Client {
        self.client.0
    }
}

pub fn parser() -> impl TypedValueParser<Value = Chosen> {
    let names = clients::ALL
        .iter()
        .map(|client| PossibleValue::new(client.description().name));
    PossibleValuesParser::new(names)
        .try_map(|name| clients::named(&name).map(Chosen).ok_or("no such client"))
}

impl fmt::Debug for Chosen {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.0.description().name)
    }
}
