//! Waits at each edge of the window until the other threads have come to rest.
//!
//! `thread::scope` returns before its threads have freed their last blocks, and a pool returns a
//! result before its worker has tidied up. Without this wait, the scheduler would decide on which
//! side of the edge such work falls. Only Linux shows what threads are doing, through `/proc`.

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
    let own = fs::read_link("/proc/thread-self")?;
    let (start, ticks) = (Instant::now(), ticks_of_others()?);
    let mut before = None;
    while start.elapsed() < PATIENCE && ticks_of_others()? < ticks + BUSY_TICKS {
        // One look is not enough: a thread seen asleep may be woken by one that is seen later.
        let now = sleepers(own.file_name().ok_or(io::ErrorKind::InvalidData)?)?;
        match now {
            Some(_) if now == before => break,
            Some(_) => {}
            None => thread::sleep(Duration::from_micros(200)),
        }
        before = now;
    }
    Ok(())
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

/// If all other threads sleep, returns which they are and how often each has left the processor.
/// Two equal results in a row prove that none ran between them.
fn sleepers(own: &std::ffi::OsStr) -> io::Result<Option<String>> {
    let mut seen = String::new();
    for entry in fs::read_dir("/proc/self/task")? {
        let entry = entry?;
        if entry.file_name() == own {
            continue;
        }
        // A thread can end between the listing and the reading.
        let Ok(status) = fs::read(entry.path().join("status")) else {
            return Ok(None);
        };
        // The kernel cuts a thread's name short, even within a character.
        for line in String::from_utf8_lossy(&status).lines() {
            match line.split_once(":\t") {
                Some(("State", state)) if !state.starts_with('S') => return Ok(None),
                Some(("Pid" | "voluntary_ctxt_switches" | "nonvoluntary_ctxt_switches", _)) => {
                    seen.push_str(line);
                }
                _ => {}
            }
        }
    }
    Ok(Some(seen))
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
