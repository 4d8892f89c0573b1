//! Which call sites a scenario's counts come from.
