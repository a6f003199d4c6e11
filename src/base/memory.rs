//! Keeps a long drive's memory from growing with what it has freed.

/// Hands freed memory back to the system.
///
/// glibc keeps what each thread frees, and once it has seen a large block it stops giving such
/// blocks pages of their own. With a thread for each job and a large state, that adds up overnight.
#[cfg_attr(
    target_env = "gnu",
    expect(unsafe_code, reason = "std has no way to tune malloc")
)]
pub fn release() {
    // SAFETY: both calls take only numbers, and lock what they touch.
    #[cfg(target_env = "gnu")]
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, 128 * 1024);
        libc::malloc_trim(0);
    }
}
