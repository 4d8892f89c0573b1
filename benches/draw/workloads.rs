//! What the suite counts and criterion times: a set-up, the frames to draw, and their output.
//!
//! The expected output is worked out from each scene's description, never copied from a run.

use super::recorder::Command;
use super::renderer::Renderer;
use super::scene::{ClipId, Scene};
use super::scenes;

const GLYPH_CELLS: usize = 512;

pub struct Workload {
    pub name: &'static str,
    pub set_up: fn() -> Canvas,
    pub run: fn(&mut Canvas) -> Output,
    pub expected: Output,
}

/// What reached the back end, over all of a workload's frames.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Output {
    draw_calls: usize,
    quads: usize,
    glyph_uploads: usize,
}

const fn output(draw_calls: usize, quads: usize, glyph_uploads: usize) -> Output {
    Output {
        draw_calls,
        quads,
        glyph_uploads,
    }
}

/// Solids, icons and titles take a call each, and the tooltip two.
const DASHBOARD_CALLS: usize = 3 + 2;
const DASHBOARD_QUADS: usize = 1 + 24 * (1 + 1 + 7 + 10) + (1 + 6);

pub const WORKLOADS: &[Workload] = &[
    Workload {
        name: "draw/cold-first-frame",
        set_up: || Canvas::cold(scenes::dashboard),
        run: Canvas::frame,
        expected: output(DASHBOARD_CALLS, DASHBOARD_QUADS, 7 + 6),
    },
    // Allocates nothing.
    Workload {
        name: "draw/steady-frame",
        set_up: || Canvas::warm(scenes::dashboard),
        run: Canvas::frame,
        expected: output(DASHBOARD_CALLS, DASHBOARD_QUADS, 0),
    },
    // As an immediate-mode interface draws. This allocates nothing either.
    Workload {
        name: "draw/rebuilt-scene",
        set_up: || Canvas::warm(scenes::dashboard),
        run: |canvas| {
            canvas.scene.clear();
            scenes::dashboard(&mut canvas.scene);
            canvas.frame()
        },
        expected: output(DASHBOARD_CALLS, DASHBOARD_QUADS, 0),
    },
    Workload {
        name: "draw/grid-1k",
        set_up: || Canvas::cold(scenes::grid),
        run: Canvas::frame,
        expected: output(1, 1_000, 0),
    },
    // Half a row a frame: 25 whole rows show, then 26 with the outer two cut, and so on.
    Workload {
        name: "draw/scrolling",
        set_up: || {
            let mut canvas = Canvas::cold(|_| {});
            canvas.window = Some(scenes::list(&mut canvas.scene));
            canvas.frame();
            canvas
        },
        run: |canvas| {
            let window = canvas.window.expect("the set-up made a list");
            canvas.frames(60, |scene, frame| {
                scene.scroll(window, (0, 12 * frame as i32));
            })
        },
        expected: output(60 * 3, 30 * (25 + 26) * (1 + 1 + 8), 0),
    },
    Workload {
        name: "draw/heavy-text",
        set_up: || Canvas::cold(scenes::page_of_text),
        run: Canvas::frame,
        expected: output(1, 45 * 3 * 35, 2 * 26),
    },
    // Three pages in turn need 600 cells, so each glyph is evicted before it is wanted again.
    Workload {
        name: "draw/glyph-churn",
        set_up: || Canvas::cold(|_| {}),
        run: |canvas| {
            canvas.frames(6, |scene, frame| {
                scene.clear();
                scenes::page_of_ideographs(scene, frame % 3);
            })
        },
        expected: output(6, 6 * 200, 6 * 200),
    },
    // Each image covers one of the other texture, so no two can share a call.
    Workload {
        name: "draw/alternating-textures",
        set_up: || Canvas::cold(scenes::fanned_cards),
        run: Canvas::frame,
        expected: output(500, 500, 0),
    },
    // The same alternation without overlap is a call for each texture.
    Workload {
        name: "draw/tiled-textures",
        set_up: || Canvas::cold(scenes::tiles),
        run: Canvas::frame,
        expected: output(2, 500, 0),
    },
    Workload {
        name: "draw/nested-clips",
        set_up: || Canvas::cold(scenes::nested_panels),
        run: Canvas::frame,
        expected: output(16 * 8, 16 * 8, 0),
    },
    Workload {
        name: "draw/shuffled-layers",
        set_up: || Canvas::cold(scenes::shuffled_sprites),
        run: Canvas::frame,
        expected: output(16, 1_600, 0),
    },
];

/// The sizes of the sweep.
pub const SPRITE_COUNTS: [usize; 3] = [400, 1_600, 6_400];

/// The set-up of the sweep: a first frame of `count` sprites.
pub fn sprites(count: usize) -> Canvas {
    Canvas::cold(|scene| scenes::sprites(scene, count))
}

/// What the first frame of [`sprites`] draws: every sprite, in one call for each layer.
pub const fn output_of_sprites(count: usize) -> Output {
    output(16, count, 0)
}

/// A scene and the renderer that draws it.
pub struct Canvas {
    scene: Scene,
    renderer: Renderer,
    /// The clip that scrolls, in a scene that has one.
    window: Option<ClipId>,
}

impl Canvas {
    fn cold(build: impl FnOnce(&mut Scene)) -> Self {
        let mut scene = Scene::default();
        build(&mut scene);
        Self {
            scene,
            renderer: Renderer::new(scenes::SCREEN, GLYPH_CELLS),
            window: None,
        }
    }

    fn warm(build: fn(&mut Scene)) -> Self {
        let mut canvas = Self::cold(build);
        canvas.frame();
        canvas
    }

    pub fn frame(&mut self) -> Output {
        self.frames(1, |_, _| {})
    }

    /// Draws `count` frames, and lets `change` edit the scene before each.
    fn frames(&mut self, count: u32, change: impl Fn(&mut Scene, u32)) -> Output {
        let mut output = Output::default();
        for frame in 0..count {
            change(&mut self.scene, frame);
            let recorded = self.renderer.draw(&self.scene);
            for command in &recorded.expect("a frame's glyphs fit the atlas").commands {
                match command {
                    Command::Draw(vertices) => {
                        output.draw_calls += 1;
                        output.quads += vertices.len() / 4;
                    }
                    Command::UploadGlyph(_) => output.glyph_uploads += 1,
                    Command::SetMaterial(_) | Command::SetScissor(_) => {}
                }
            }
        }
        output
    }
}
