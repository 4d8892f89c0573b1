//! The scenes that the workloads draw.

use super::geometry::Rect;
use super::scene::{ClipId, Colour, Place, Scene, Texture};

pub const SCREEN: Rect = Rect::new(0, 0, 1280, 720);

const PAPER: Colour = 0xf4f1_eaff;
const INK: Colour = 0x2020_28ff;
const ACCENT: Colour = 0x2f6f_dfff;

/// The cell at `index` of a grid of squares that starts at the origin.
fn cell(index: i32, columns: i32, side: i32) -> Rect {
    Rect::new(index % columns * side, index / columns * side, side, side)
}

/// A background, 24 cards, and a tooltip over them. A card is a panel, an icon, a title of
/// 7 glyphs and 10 bars; the tooltip is a panel and 6 glyphs.
pub fn dashboard(scene: &mut Scene) {
    scene.quad(Place::layer(1), Rect::new(10, 10, 120, 30), INK);
    scene.text(Place::layer(1), (14, 14), 12, PAPER, "Uptime");

    let place = Place::default();
    scene.quad(place, SCREEN, PAPER);
    for card in 0..24 {
        let Rect { left, top, .. } = cell(card, 6, 180);
        scene.quad(place, Rect::new(left, top, 170, 170), ACCENT);
        scene.image(place, Rect::new(left + 8, top + 8, 16, 16), Texture(0));
        scene.text(place, (left + 32, top + 8), 16, INK, "Latency");
        for bar in 0..10 {
            let height = 10 + (card * 37 + bar * 53) % 110;
            let bounds = Rect::new(left + 8 + bar * 15, top + 160 - height, 12, height);
            scene.quad(place, bounds, INK);
        }
    }
}

/// 1,000 quads that fill a part of the screen.
pub fn grid(scene: &mut Scene) {
    for index in 0..1_000 {
        scene.quad(Place::default(), cell(index, 50, 20), ACCENT);
    }
}

/// 10,000 rows of 24 pixels behind a window of 600. A row is a stripe, an icon and 8 glyphs.
pub fn list(scene: &mut Scene) -> ClipId {
    let window = scene.clip(None, Rect::new(40, 60, 400, 600));
    let place = Place::inside(window);
    for row in 0..10_000 {
        let top = row * 24;
        scene.quad(place, Rect::new(0, top, 400, 24), PAPER);
        scene.image(place, Rect::new(4, top + 4, 16, 16), Texture(0));
        scene.text(place, (28, top + 4), 16, INK, &format!("Item {row:04}"));
    }
    window
}

/// 45 lines that fill the screen, in two sizes. Each has 3 × 35 glyphs, of all 26 letters.
pub fn page_of_text(scene: &mut Scene) {
    let line = "the quick brown fox jumps over the lazy dog ".repeat(3);
    for row in 0..45 {
        let size = if row % 5 == 0 { 16 } else { 12 };
        scene.text(Place::default(), (0, row * 16), size, INK, &line);
    }
}

/// 10 lines of 20 ideographs, none of which is on any other page.
pub fn page_of_ideographs(scene: &mut Scene, page: u32) {
    for row in 0..10 {
        let first = 0x4e00 + page * 200 + row * 20;
        let line: String = (first..first + 20).filter_map(char::from_u32).collect();
        scene.text(Place::default(), (0, row as i32 * 24), 24, INK, &line);
    }
}

/// 500 images of two textures in turn, each over a part of the one before.
pub fn fanned_cards(scene: &mut Scene) {
    for card in 0..500 {
        let bounds = Rect::new(card * 2, card, 100, 140);
        scene.image(Place::default(), bounds, Texture(card as u32 % 2));
    }
}

/// 500 images of two textures in turn, side by side.
pub fn tiles(scene: &mut Scene) {
    for tile in 0..500 {
        let texture = Texture(tile as u32 % 2);
        scene.image(Place::default(), cell(tile, 25, 32), texture);
    }
}

/// 16 panels, each 8 clips deep. Every clip holds a quad that fills it and one that it hides.
pub fn nested_panels(scene: &mut Scene) {
    for panel in 0..16 {
        let (mut parent, mut window) = (None, cell(panel, 4, 160));
        for depth in 1..=8 {
            let clip = scene.clip(parent, window);
            scene.quad(Place::inside(clip), Rect::new(0, 0, 160, 160), ACCENT);
            scene.quad(Place::inside(clip), Rect::new(200, 0, 20, 20), INK);
            let side = 160 - depth * 16;
            (parent, window) = (Some(clip), Rect::new(8, 8, side, side));
        }
    }
}

/// 100 stacks of 16 sprites, added out of order. Each layer has a texture of its own.
pub fn shuffled_sprites(scene: &mut Scene) {
    sprites(scene, 1_600);
}

/// `count` sprites, shared among the stacks and layers of [`shuffled_sprites`].
pub fn sprites(scene: &mut Scene, count: usize) {
    for index in 0..count as i32 {
        let layer = index * 7 % 16;
        let bounds = cell(index / 16 % 100, 10, 64);
        scene.image(Place::layer(layer), bounds, Texture(layer as u32));
    }
}
