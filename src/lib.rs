//! Exact counts of allocations and named events.
