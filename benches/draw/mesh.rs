//! Turns visible items into vertices: four for each quad, image or glyph.

use super::cull::Visible;
use super::font;
use super::geometry::Rect;
use super::glyphs::{AtlasFull, Glyph, GlyphCache};
use super::recorder::Recorder;
use super::scene::{Colour, Scene, Shape};

/// An image's texture coordinates run from 0 to 1; a glyph's are texels of the atlas.
const WHOLE_TEXTURE: Rect = Rect::new(0, 0, 1, 1);

#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct Vertex {
    pub position: [f32; 2],
    pub texture: [f32; 2],
    pub colour: Colour,
}

#[derive(Default)]
pub(super) struct Mesh {
    pub vertices: Vec<Vertex>,
}

impl Mesh {
    pub fn add(
        &mut self,
        scene: &Scene,
        visible: &Visible,
        glyphs: &mut GlyphCache,
        gpu: &mut Recorder,
    ) -> Result<(), AtlasFull> {
        let item = &scene.items[visible.item];
        let Shape::Text { ref range, size } = item.shape else {
            self.add_quad(visible.bounds, WHOLE_TEXTURE, item.colour);
            return Ok(());
        };
        let mut pen = visible.bounds.left;
        for character in scene.text[range.clone()].chars() {
            let advance = font::advance(character, size);
            let bounds = Rect::new(pen, visible.bounds.top, advance, size.into());
            if !character.is_whitespace() && bounds.overlaps(visible.scissor) {
                let area = glyphs.place(Glyph { character, size }, gpu)?;
                self.add_quad(bounds, area, item.colour);
            }
            pen += advance;
            if pen >= visible.scissor.right {
                break;
            }
        }
        Ok(())
    }

    fn add_quad(&mut self, bounds: Rect, texture: Rect, colour: Colour) {
        let (positions, texture) = (corners(bounds), corners(texture));
        self.vertices.extend((0..4).map(|corner| Vertex {
            position: positions[corner],
            texture: texture[corner],
            colour,
        }));
    }
}

/// Clockwise from the top left.
fn corners(rect: Rect) -> [[f32; 2]; 4] {
    let [left, top, right, bottom] =
        [rect.left, rect.top, rect.right, rect.bottom].map(|edge| edge as f32);
    [[left, top], [right, top], [right, bottom], [left, bottom]]
}
