//! The front end of a small 2D renderer, instrumented with `count!`: the code that this
//! project's own baseline gates.
//!
//! A frame goes `scene → cull → batch → mesh → recorder`, and `renderer` drives it. All arithmetic
//! is on integers, and nothing hashes or uses a sort that allocates, so the counts do not depend
//! on a maths library, a hash seed or the compiler's channel.

mod batch;
mod cull;
mod font;
pub mod geometry;
pub mod glyphs;
pub mod mesh;
pub mod recorder;
pub mod renderer;
pub mod scene;
mod scenes;
pub mod workloads;
