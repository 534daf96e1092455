//! What `cubecl-llvm`'s build script calls.

pub mod llvm_sys {
    const PREFIX: &str = "/usr/lib/llvm-22";

    pub fn link() -> Result<(), cc::Error> {
        let wrappers = concat!(env!("CARGO_MANIFEST_DIR"), "/src/native.c");
        println!("cargo:rerun-if-changed={wrappers}");
        cc::Build::new().file(wrappers).include(format!("{PREFIX}/include")).try_compile("native")?;
        println!("cargo:rustc-link-search=native={PREFIX}/lib\ncargo:rustc-link-lib=dylib=LLVM");
        Ok(())
    }
}
