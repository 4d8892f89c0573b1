//! Reads the records that functions with frame pointers keep on the stack.

/// Whether this processor's records are known. Elsewhere only the depth of a stack can be told.
pub const HAS_RECORDS: bool = cfg!(any(
    all(target_arch = "x86_64", target_pointer_width = "64"),
    target_arch = "x86",
    target_arch = "aarch64"
));

/// What a function's frame pointer points at.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Record {
    /// Where its caller's record is, if the caller keeps one.
    pub caller: usize,
    pub return_address: usize,
}

/// Where the record is of the function into which this is inlined. That is just below its caller's frame.
#[inline(always)]
pub fn own() -> usize {
    // With the address of a local as an operand, the function must have set its frame up by now.
    let local = std::mem::MaybeUninit::<u8>::uninit();
    #[allow(unused_mut)]
    let mut address = local.as_ptr().expose_provenance();
    // SAFETY: each copies one register to another.
    unsafe {
        #[cfg(all(target_arch = "x86_64", target_pointer_width = "64"))]
        std::arch::asm!("mov {}, rbp", inout(reg) address, options(nostack, preserves_flags));
        #[cfg(target_arch = "x86")]
        std::arch::asm!("mov {}, ebp", inout(reg) address, options(nostack, preserves_flags));
        #[cfg(target_arch = "aarch64")]
        std::arch::asm!("mov {}, x29", inout(reg) address, options(nostack, preserves_flags));
    }
    address
}

/// # Safety
/// The two words at `address` are in a live part of a stack.
#[inline(always)]
pub unsafe fn record_at(address: usize) -> Record {
    // SAFETY: that is the caller's promise.
    unsafe { std::ptr::with_exposed_provenance::<Record>(address).read_volatile() }
}
