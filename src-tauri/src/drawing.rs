/// With no graphics card, WebKitGTK emulates one, which takes 90 MiB more and scrolls at half the rate of plain drawing.
/// Call this before any thread is started.
pub fn choose() {
    if cfg!(target_os = "linux") && !std::path::Path::new("/dev/dri").exists() {
        #[expect(unsafe_code, reason = "no other thread can be reading the environment yet")]
        unsafe {
            std::env::set_var("WEBKIT_DISABLE_COMPOSITING_MODE", "1");
        }
    }
}
