//! Unattended runs, and the probe of what a client permits.
