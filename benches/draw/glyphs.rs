//! The glyph cache: an atlas of equal cells, which evicts the least recently used glyph.

use check_perf::count;

use super::font;
use super::geometry::Rect;
use super::recorder::Recorder;

/// Cells in a row of the atlas.
const COLUMNS: usize = 32;

/// One frame shows more distinct glyphs than the atlas has cells.
#[derive(Debug, PartialEq, Eq)]
pub struct AtlasFull;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Glyph {
    pub character: char,
    pub size: u8,
}

struct Entry {
    glyph: Glyph,
    cell: usize,
    /// The cache's `clock` at the last use.
    used: u64,
}

pub(super) struct GlyphCache {
    /// Sorted by glyph.
    entries: Vec<Entry>,
    cells: usize,
    /// Ticks at each look-up.
    clock: u64,
    frame_began: u64,
}

impl GlyphCache {
    pub fn new(cells: usize) -> Self {
        Self {
            entries: Vec::new(),
            cells,
            clock: 0,
            frame_began: 0,
        }
    }

    pub fn begin_frame(&mut self) {
        self.frame_began = self.clock;
        // A frame that misses nothing reports 0, which says more than an absent counter.
        count!("glyphs.misses", 0_u32);
        count!("glyphs.evictions", 0_u32);
    }

    /// Where the glyph is in the atlas. One that is not there yet is rasterised and uploaded.
    pub fn place(&mut self, glyph: Glyph, gpu: &mut Recorder) -> Result<Rect, AtlasFull> {
        self.clock += 1;
        let used = self.clock;
        if let Ok(index) = self.entries.binary_search_by_key(&glyph, |e| e.glyph) {
            self.entries[index].used = used;
            return Ok(area(glyph, self.entries[index].cell));
        }
        count!("glyphs.misses");
        let cell = self.free_cell()?;
        let index = self.entries.partition_point(|entry| entry.glyph < glyph);
        self.entries.insert(index, Entry { glyph, cell, used });
        let area = area(glyph, cell);
        gpu.upload_glyph(area, &font::rasterise(glyph.character, glyph.size));
        Ok(area)
    }

    fn free_cell(&mut self) -> Result<usize, AtlasFull> {
        if self.entries.len() < self.cells {
            return Ok(self.entries.len());
        }
        // This frame's vertices already point at the cells that it has used.
        let oldest = (0..self.entries.len())
            .min_by_key(|&index| self.entries[index].used)
            .filter(|&index| self.entries[index].used <= self.frame_began)
            .ok_or(AtlasFull)?;
        count!("glyphs.evictions");
        Ok(self.entries.remove(oldest).cell)
    }
}

fn area(glyph: Glyph, cell: usize) -> Rect {
    let side = i32::from(font::LARGEST);
    Rect::new(
        (cell % COLUMNS) as i32 * side,
        (cell / COLUMNS) as i32 * side,
        font::advance(glyph.character, glyph.size),
        glyph.size.into(),
    )
}
