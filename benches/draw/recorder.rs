//! The back end. It records the commands that a GPU would be given.

use std::ops::Range;

use check_perf::count;

use super::geometry::Rect;
use super::mesh::Vertex;
use super::scene::Texture;

/// What fills a quad.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Material {
    Solid,
    Image(Texture),
    Glyphs,
}

/// What cannot change within a draw call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct State {
    pub material: Material,
    pub scissor: Rect,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Command {
    /// Fills this area of the glyph atlas from `texels`.
    UploadGlyph(Rect),
    SetMaterial(Material),
    SetScissor(Rect),
    /// Draws this range of `vertices`.
    Draw(Range<usize>),
}

/// The latest frame.
#[derive(Default)]
pub struct Recorder {
    pub commands: Vec<Command>,
    pub vertices: Vec<Vertex>,
    /// The frame's glyph uploads, one after another.
    pub texels: Vec<u8>,
    bound: Option<State>,
}

impl Recorder {
    pub(super) fn begin_frame(&mut self) {
        self.commands.clear();
        self.vertices.clear();
        self.texels.clear();
        self.bound = None;
    }

    pub(super) fn upload_glyph(&mut self, area: Rect, coverage: &[u8]) {
        count!("draw.uploaded_bytes", coverage.len());
        self.texels.extend_from_slice(coverage);
        self.commands.push(Command::UploadGlyph(area));
    }

    /// Uploads the vertices and draws them, after changing only the state that differs.
    pub(super) fn draw(&mut self, state: State, vertices: &[Vertex]) {
        let bound = self.bound.replace(state);
        if bound.is_none_or(|bound| bound.material != state.material) {
            self.change_state(Command::SetMaterial(state.material));
        }
        if bound.is_none_or(|bound| bound.scissor != state.scissor) {
            self.change_state(Command::SetScissor(state.scissor));
        }
        count!("draw.calls");
        count!("draw.vertices", vertices.len());
        count!("draw.uploaded_bytes", size_of_val(vertices));
        let first = self.vertices.len();
        self.vertices.extend_from_slice(vertices);
        self.commands
            .push(Command::Draw(first..self.vertices.len()));
    }

    fn change_state(&mut self, command: Command) {
        count!("draw.state_changes");
        self.commands.push(command);
    }
}
