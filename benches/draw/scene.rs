//! What an application asks to have drawn: quads, images and text runs, in layers and clips.

use std::ops::Range;

use super::font;
use super::geometry::Rect;

/// Red, green, blue and alpha, a byte each.
pub type Colour = u32;

/// An image that the back end already holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Texture(pub u32);

/// A clip's place in its scene's `clips`.
#[derive(Clone, Copy, Debug)]
pub struct ClipId(pub(super) usize);

/// A window onto content that can scroll behind it.
pub(super) struct Clip {
    pub parent: Option<ClipId>,
    /// In the coordinates of the parent's content.
    pub window: Rect,
    /// The point of the content that shows at the window's top left corner.
    pub scroll: (i32, i32),
}

/// Where an item goes. Higher layers cover lower ones; within a layer, later items cover earlier.
#[derive(Clone, Copy, Debug, Default)]
pub struct Place {
    pub layer: i32,
    pub clip: Option<ClipId>,
}

impl Place {
    pub fn layer(layer: i32) -> Self {
        Self { layer, clip: None }
    }

    pub fn inside(clip: ClipId) -> Self {
        Self {
            layer: 0,
            clip: Some(clip),
        }
    }
}

pub(super) enum Shape {
    Quad,
    Image(Texture),
    /// The range is of the scene's `text`.
    Text {
        range: Range<usize>,
        size: u8,
    },
}

pub(super) struct Item {
    pub place: Place,
    /// In the coordinates of its clip's content.
    pub bounds: Rect,
    pub colour: Colour,
    pub shape: Shape,
}

#[derive(Default)]
pub struct Scene {
    pub(super) items: Vec<Item>,
    /// A parent comes before its children.
    pub(super) clips: Vec<Clip>,
    /// Every run's text in one buffer, so that a run costs no allocation of its own.
    pub(super) text: String,
}

impl Scene {
    /// Empties the scene and keeps its memory.
    pub fn clear(&mut self) {
        self.items.clear();
        self.clips.clear();
        self.text.clear();
    }

    pub fn clip(&mut self, parent: Option<ClipId>, window: Rect) -> ClipId {
        self.clips.push(Clip {
            parent,
            window,
            scroll: (0, 0),
        });
        ClipId(self.clips.len() - 1)
    }

    pub fn scroll(&mut self, clip: ClipId, to: (i32, i32)) {
        self.clips[clip.0].scroll = to;
    }

    pub fn quad(&mut self, place: Place, bounds: Rect, colour: Colour) {
        self.add(place, bounds, colour, Shape::Quad);
    }

    pub fn image(&mut self, place: Place, bounds: Rect, texture: Texture) {
        self.add(place, bounds, Colour::MAX, Shape::Image(texture));
    }

    /// One line of text, `size` pixels high, from its top left corner.
    pub fn text(&mut self, place: Place, at: (i32, i32), size: u8, colour: Colour, text: &str) {
        assert!(size <= font::LARGEST, "the font has no size {size}");
        let width = text.chars().map(|c| font::advance(c, size)).sum();
        let range = self.text.len()..self.text.len() + text.len();
        self.text.push_str(text);
        let bounds = Rect::new(at.0, at.1, width, size.into());
        self.add(place, bounds, colour, Shape::Text { range, size });
    }

    fn add(&mut self, place: Place, bounds: Rect, colour: Colour, shape: Shape) {
        self.items.push(Item {
            place,
            bounds,
            colour,
            shape,
        });
    }
}
