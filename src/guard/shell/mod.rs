//! What a line of shell would do.
