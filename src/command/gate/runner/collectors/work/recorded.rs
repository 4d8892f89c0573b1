//! Reads the stacks that the runtime has recorded, and gives their addresses functions and lines.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, BufReader, Read};
use std::path::Path;
use std::sync::Arc;

use addr2line::gimli::{self, EndianSlice, NativeEndian};
use object::{Object, ObjectSection, ObjectSegment};
use tempfile::NamedTempFile;

use crate::command::gate::runner::stacks::{Frame, Stacks};
use crate::measure::family::work::STEPS;
use crate::runtime::tree::{self, Entry};

/// An empty tree for one run to fill. Its zeros take no room on the disk.
pub fn prepare() -> io::Result<NamedTempFile> {
    let file = NamedTempFile::new()?;
    (file.as_file()).set_len((tree::ROOM * size_of::<Entry>()) as u64)?;
    Ok(file)
}

/// The stacks in `file`, which `program` has filled.
pub fn read(file: &File, program: &Path) -> io::Result<Stacks> {
    let program = fs::read(program)?;
    let lines = Lines::of(&program).map_err(io::Error::other)?;
    stacks(BufReader::new(file), |offset| {
        lines.frames(offset).map_err(io::Error::other)
    })
}

fn stacks(
    mut input: impl Read,
    frames: impl Fn(u64) -> io::Result<Vec<Frame>>,
) -> io::Result<Stacks> {
    let damaged = || io::Error::other("its record of stacks is damaged");
    let (mut stacks, steps) = (Stacks::default(), Arc::from(STEPS));
    let (mut places, mut names) = (HashMap::new(), HashMap::<u64, Arc<str>>::new());
    let used = entry(&mut input)?.count as usize;
    // The stack of each entry that is a place.
    let mut by_index = vec![None];
    while by_index.len() <= used {
        let own = entry(&mut input)?;
        let parent = *by_index.get(own.parent as usize).ok_or_else(damaged)?;
        by_index.push(None);
        let index = by_index.len() - 1;
        match own.kind {
            tree::PLACE => {
                let place = match places.get(&own.key) {
                    Some(&place) => place,
                    None => stacks.add_place(frames(own.key)?),
                };
                places.insert(own.key, place);
                let stack = *by_index[index].insert(stacks.add_stack(parent, place));
                if own.count > 0 {
                    stacks.count(stack, &steps, own.count);
                }
            }
            tree::COUNTER => {
                let name = names.get(&own.key).ok_or_else(damaged)?;
                match parent {
                    Some(stack) => stacks.count(stack, name, own.count),
                    None => stacks.add_whole([(name.to_string(), own.count)], Vec::new()),
                }
            }
            tree::NAME => {
                let more = (own.key as usize).div_ceil(size_of::<Entry>());
                let mut name = vec![0; more.min(used) * size_of::<Entry>()];
                input.read_exact(&mut name)?;
                name.truncate(own.key as usize);
                names.insert(index as u64, String::from_utf8_lossy(&name).into());
                by_index.extend(std::iter::repeat_n(None, more));
            }
            // The process has ended while one of its threads was adding this.
            _ => {}
        }
    }
    Ok(stacks)
}

fn entry(input: &mut impl Read) -> io::Result<Entry> {
    fn next<const N: usize>(input: &mut impl Read) -> io::Result<[u8; N]> {
        let mut bytes = [0; N];
        input.read_exact(&mut bytes).map(|()| bytes)
    }
    Ok(Entry {
        parent: u32::from_ne_bytes(next(input)?),
        kind: u32::from_ne_bytes(next(input)?),
        key: u64::from_ne_bytes(next(input)?),
        count: u64::from_ne_bytes(next(input)?),
    })
}

/// A program's debug information.
struct Lines<'a> {
    context: addr2line::Context<EndianSlice<'a, NativeEndian>>,
    /// The address at which the program starts.
    start: u64,
}

impl<'a> Lines<'a> {
    fn of(program: &'a [u8]) -> Result<Self, Box<dyn std::error::Error + Send + Sync>> {
        let file = object::File::parse(program)?;
        let dwarf = gimli::Dwarf::load(|id| {
            let section = file.section_by_name(id.name());
            let bytes = section.map_or(Ok(&[][..]), |section| section.data())?;
            Ok::<_, object::Error>(EndianSlice::new(bytes, NativeEndian::default()))
        })?;
        Ok(Self {
            context: addr2line::Context::from_dwarf(dwarf)?,
            start: file.segments().next().map_or(0, |first| first.address()),
        })
    }

    /// The frames of the call that returns to `offset`, innermost first.
    fn frames(&self, offset: u64) -> Result<Vec<Frame>, gimli::Error> {
        /// How far a line is looked for, if the call has none. A block can begin with code of the compiler's own.
        const REACH: u64 = 256;

        let mut frames = Vec::new();
        if offset == tree::ELSEWHERE {
            return Ok(frames);
        }
        let call = self.start + offset - 1;
        let mut rows = self.context.find_location_range(call, call + REACH)?;
        let address = match rows.next() {
            Some((start, _, at)) if start <= call && at.line.is_none() => {
                let with_line = rows.find(|(.., at)| at.line.is_some());
                with_line.map_or(call, |(start, ..)| start)
            }
            _ => call,
        };

        let mut found = self.context.find_frames(address).skip_all_loads()?;
        while let Some(addr2line::Frame {
            function, location, ..
        }) = found.next()?
        {
            let function = function.as_ref().map(|name| name.demangle()).transpose()?;
            frames.push(Frame {
                function: function.map(String::from),
                file: location.as_ref().and_then(|at| at.file).map(String::from),
                line: location.and_then(|at| at.line),
            });
        }
        Ok(frames)
    }
}
