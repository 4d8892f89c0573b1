//! Finds the items that show on the screen, and puts them in painting order.

use check_perf::count;

use super::geometry::Rect;
use super::scene::{ClipId, Scene};

/// An item with at least one pixel on the screen. Rectangles are in the screen's coordinates.
pub struct Visible {
    /// Its place in the scene's `items`.
    pub item: usize,
    pub bounds: Rect,
    pub scissor: Rect,
    /// The part of `bounds` inside `scissor`.
    pub covered: Rect,
}

/// A clip, with its ancestors applied.
#[derive(Clone, Copy)]
struct Space {
    /// Where the content's origin is on the screen.
    origin: (i32, i32),
    /// `None` when the window is wholly hidden.
    scissor: Option<Rect>,
}

#[derive(Default)]
pub struct Culler {
    spaces: Vec<Space>,
    visible: Vec<Visible>,
}

impl Culler {
    /// The visible items, from back to front.
    pub fn cull(&mut self, scene: &Scene, screen: Rect) -> &[Visible] {
        self.resolve_clips(scene, screen);
        self.visible.clear();
        for (index, item) in scene.items.iter().enumerate() {
            let space = self.space(item.place.clip, screen);
            let bounds = item.bounds.moved(space.origin);
            if let Some(scissor) = space.scissor
                && let Some(covered) = bounds.intersection(scissor)
            {
                self.visible.push(Visible {
                    item: index,
                    bounds,
                    scissor,
                    covered,
                });
            }
        }
        count!("draw.culled", scene.items.len() - self.visible.len());
        // The index in the key keeps a layer's order. A stable sort would allocate to do so.
        self.visible
            .sort_unstable_by_key(|visible| (scene.items[visible.item].place.layer, visible.item));
        &self.visible
    }

    fn resolve_clips(&mut self, scene: &Scene, screen: Rect) {
        self.spaces.clear();
        for clip in &scene.clips {
            let parent = self.space(clip.parent, screen);
            let window = clip.window.moved(parent.origin);
            self.spaces.push(Space {
                origin: (window.left - clip.scroll.0, window.top - clip.scroll.1),
                scissor: parent.scissor.and_then(|outer| outer.intersection(window)),
            });
        }
    }

    fn space(&self, clip: Option<ClipId>, screen: Rect) -> Space {
        match clip {
            Some(clip) => self.spaces[clip.0],
            None => Space {
                origin: (0, 0),
                scissor: Some(screen),
            },
        }
    }
}
