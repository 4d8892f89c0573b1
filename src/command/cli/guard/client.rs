//! The `--client` flag.

use clap::builder::{PossibleValuesParser, TypedValueParser};

use crate::command::guard::clients::{self, Client};

#[derive(Debug, clap::Args)]
pub struct ClientFlag {
    /// The program that runs the agent
    #[arg(long, value_name = "NAME", value_parser = parser(), default_value = clients::DEFAULT.description().name)]
    pub client: &'static dyn Client,
}

pub fn parser() -> impl TypedValueParser<Value = &'static dyn Client> {
    let names = clients::ALL.iter().map(|client| client.description().name);
    PossibleValuesParser::new(names).try_map(|name| clients::named(&name).ok_or("no such client"))
}
