//! Waits at each edge of the window until the other threads have come to rest.
//!
//! `thread::scope` returns before its threads have freed their last blocks, and a pool returns a
//! result before its worker has tidied up. Without this wait, the scheduler would decide on which
//! side of the edge such work falls. Only Linux shows what threads are doing, through `/proc`.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{fs, io, thread};

/// A thread that never rests is given up on after this much of the processor, in hundredths of a
/// second. Time on the clock would run out early on a loaded machine.
const BUSY_TICKS: u64 = 20;
/// How long to wait for a thread that neither rests nor runs, such as one stuck on a disk.
const PATIENCE: Duration = Duration::from_secs(5);

pub fn wait_for_other_threads() {
    if cfg!(target_os = "linux") {
        // Without `/proc` this is as on other systems: a race shows as an unstable counter.
        wait().ok();
    }
}

fn wait() -> io::Result<()> {
    if is_alone()? {
        return Ok(());
    }
    let (own, ticks) = (fs::read_link("/proc/thread-self")?, ticks_of_others()?);
    let mut others = || {
        let mut all = threads("self");
        all.retain(|thread| thread.file_name() != own.file_name());
        let has_time = ticks_of_others().is_ok_and(|now| now < ticks + BUSY_TICKS);
        has_time.then_some(all)
    };
    wait_for(&mut others);
    Ok(())
}

/// Waits until the processes that this one has started, and theirs, sleep or have ended. Returns whether they did.
#[allow(dead_code, reason = "only the runtime calls it")]
pub fn wait_for_children() -> bool {
    wait_for(&mut || {
        let (mut all, mut left) = (Vec::new(), children("self"));
        while let Some(process) = left.pop() {
            all.extend(threads(&process));
            left.extend(children(&process));
        }
        Some(all)
    })
}

/// The folders of a process's threads.
fn threads(process: &str) -> Vec<PathBuf> {
    let entries = fs::read_dir(Path::new("/proc").join(process).join("task"));
    let entries = entries.into_iter().flatten().flatten();
    entries.map(|entry| entry.path()).collect()
}

/// The processes that one has started and not waited for.
pub fn children(process: &str) -> Vec<String> {
    // A thread can end between the listing and the reading.
    let list = |thread: PathBuf| fs::read_to_string(thread.join("children")).ok();
    let lists = String::from_iter(threads(process).into_iter().filter_map(list));
    lists.split_whitespace().map(String::from).collect()
}

/// Waits until all the threads that `list` gives are at rest, or until it gives up. Returns which it was.
fn wait_for(list: &mut dyn FnMut() -> Option<Vec<PathBuf>>) -> bool {
    let (start, mut before) = (Instant::now(), None);
    while let Some(threads) = list().filter(|_| start.elapsed() < PATIENCE) {
        // One look is not enough: a thread seen asleep may be woken by one that is seen later.
        let now = sleepers(&threads);
        match now {
            Some(_) if now == before => return true,
            Some(_) => {}
            None => thread::sleep(Duration::from_micros(200)),
        }
        before = now;
    }
    false
}

/// Whether this is the only thread. The folder of threads has a link for each, besides the two of any folder.
#[cfg(unix)]
pub fn is_alone() -> io::Result<bool> {
    use std::os::unix::fs::MetadataExt;
    Ok(fs::metadata("/proc/self/task")?.nlink() == 3)
}

#[cfg(not(unix))]
fn is_alone() -> io::Result<bool> {
    Err(io::ErrorKind::Unsupported.into())
}

/// If all these threads sleep or have ended, returns which they are and how often each has left the processor.
/// Two equal results in a row prove that none ran between them.
fn sleepers(threads: &[PathBuf]) -> Option<String> {
    let mut seen = String::new();
    for thread in threads {
        // A thread can end between the listing and the reading.
        let status = fs::read(thread.join("status")).ok()?;
        // The kernel cuts a thread's name short, even within a character.
        for line in String::from_utf8_lossy(&status).lines() {
            match line.split_once(":\t") {
                Some(("State", state)) if !state.starts_with(['S', 'Z']) => return None,
                Some(("Pid" | "voluntary_ctxt_switches" | "nonvoluntary_ctxt_switches", _)) => {
                    seen.push_str(line);
                }
                _ => {}
            }
        }
    }
    Some(seen)
}

fn ticks_of_others() -> io::Result<u64> {
    let read = |path| {
        ticks(&String::from_utf8_lossy(&fs::read(path)?))
            .ok_or(io::Error::from(io::ErrorKind::InvalidData))
    };
    let own = read("/proc/thread-self/stat")?;
    Ok(read("/proc/self/stat")?.saturating_sub(own))
}

/// The user and system time in a `stat` file: the 14th and 15th fields, of which the 2nd is a name in brackets.
fn ticks(stat: &str) -> Option<u64> {
    let mut fields = stat.rsplit_once(") ")?.1.split(' ').skip(11);
    let mut next = || fields.next()?.parse::<u64>().ok();
    Some(next()? + next()?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_with_brackets_does_not_shift_the_fields() {
        let stat = "7 (a) b) S 1 7 7 0 -1 4194304 90 0 0 0 12 30 5 5 20 0 1";
        assert_eq!(ticks(stat), Some(42));
        assert_eq!(ticks("7 (cut"), None);
    }
}
