//! Drives a frame through the stages, each of which keeps its buffers for the next frame.

use super::batch::Batcher;
use super::cull::Culler;
use super::geometry::Rect;
use super::glyphs::{AtlasFull, GlyphCache};
use super::mesh::Mesh;
use super::recorder::{Material, Recorder, State};
use super::scene::{Scene, Shape};

pub struct Renderer {
    screen: Rect,
    culler: Culler,
    batcher: Batcher,
    mesh: Mesh,
    glyphs: GlyphCache,
    gpu: Recorder,
}

impl Renderer {
    /// A renderer whose atlas holds `glyph_cells` glyphs.
    pub fn new(screen: Rect, glyph_cells: usize) -> Self {
        Self {
            screen,
            culler: Culler::default(),
            batcher: Batcher::default(),
            mesh: Mesh::default(),
            glyphs: GlyphCache::new(glyph_cells),
            gpu: Recorder::default(),
        }
    }

    /// Draws one frame, and returns what the back end was given.
    pub fn draw(&mut self, scene: &Scene) -> Result<&Recorder, AtlasFull> {
        self.gpu.begin_frame();
        self.glyphs.begin_frame();
        self.batcher.clear();

        let visible = self.culler.cull(scene, self.screen);
        for visible in visible {
            let material = match scene.items[visible.item].shape {
                Shape::Quad => Material::Solid,
                Shape::Image(texture) => Material::Image(texture),
                Shape::Text { .. } => Material::Glyphs,
            };
            let scissor = visible.scissor;
            self.batcher
                .add(State { material, scissor }, visible.covered);
        }

        for (state, members) in self.batcher.batches() {
            self.mesh.vertices.clear();
            for member in members {
                self.mesh
                    .add(scene, &visible[member], &mut self.glyphs, &mut self.gpu)?;
            }
            // All that shows of a text run may be spaces.
            if !self.mesh.vertices.is_empty() {
                self.gpu.draw(state, &self.mesh.vertices);
            }
        }
        Ok(&self.gpu)
    }
}
