//! Plays a recorded frame back, as a GPU would.

use crate::draw::geometry::Rect;
use crate::draw::recorder::{Command, Material, Recorder};
use crate::draw::renderer::Renderer;
use crate::draw::scene::{Colour, Scene};

pub const SCREEN: Rect = Rect::new(0, 0, 100, 100);

/// A quad, with the state that it was drawn in.
#[derive(Debug)]
pub struct Drawn {
    pub bounds: Rect,
    pub colour: Colour,
    pub material: Material,
    pub scissor: Rect,
}

pub fn play(frame: &Recorder) -> Vec<Drawn> {
    let (mut material, mut scissor, mut drawn) = (None, None, Vec::new());
    for command in &frame.commands {
        match command {
            Command::UploadGlyph(_) => {}
            Command::SetMaterial(new) => material = Some(*new),
            Command::SetScissor(new) => scissor = Some(*new),
            Command::Draw(range) => {
                for quad in frame.vertices[range.clone()].chunks(4) {
                    let [left, top] = quad[0].position.map(|edge| edge as i32);
                    let [right, bottom] = quad[2].position.map(|edge| edge as i32);
                    drawn.push(Drawn {
                        bounds: Rect::new(left, top, right - left, bottom - top),
                        colour: quad[0].colour,
                        material: material.unwrap(),
                        scissor: scissor.unwrap(),
                    });
                }
            }
        }
    }
    drawn
}

/// The quads of a new renderer's first frame.
pub fn quads(scene: &Scene) -> Vec<Drawn> {
    play(Renderer::new(SCREEN, 64).draw(scene).unwrap())
}

pub fn colours(scene: &Scene) -> Vec<Colour> {
    quads(scene).iter().map(|quad| quad.colour).collect()
}

/// The commands of a new renderer's first frame.
pub fn commands(scene: &Scene) -> Vec<Command> {
    let mut renderer = Renderer::new(SCREEN, 64);
    renderer.draw(scene).unwrap().commands.clone()
}
