//! Runs a module in wasmtime through waPC, as Kubewarden itself does.

use std::ops::Deref;
use std::path::Path;

use anyhow::{Result, anyhow};
use runner::host::Policy;
pub use runner::host::{Answer, Lookups, no_lookups};
use wasmtime_provider::wasmtime::{Cache, CacheConfig, Config, Module};
use wasmtime_provider::{WasmtimeEngineProviderBuilder, wasmtime};

/// A module that is loaded in wasmtime. The tests call this the embedded engine.
pub struct Engine(Policy);

/// Converts an error of wasmtime, which has an error type of its own.
pub(crate) fn to_anyhow<T>(result: wasmtime::Result<T>) -> Result<T> {
    result.map_err(|error| anyhow!("{error:#}"))
}

/// Compiles a module, or finds it in the build folder's cache.
pub(crate) fn compile(path: &Path, config: &mut Config) -> Result<Module> {
    let bytes = runner::read_module(path)?;
    let mut cache = CacheConfig::new();
    cache.with_directory(std::env::current_exe()?.with_file_name("compiled-modules"));
    config.cache(Some(to_anyhow(Cache::new(cache))?));
    let engine = to_anyhow(wasmtime::Engine::new(config))?;
    to_anyhow(Module::new(&engine, bytes))
}

impl Engine {
    pub fn load(path: &Path) -> Result<Self> {
        let module = compile(path, &mut Config::new())?;
        let linked = WasmtimeEngineProviderBuilder::new().engine(module.engine().clone()).module(module).build_pre()?;
        Ok(Self(Policy::new(move || Ok(Box::new(linked.rehydrate(None)?)))))
    }
}

impl Deref for Engine {
    type Target = Policy;

    fn deref(&self) -> &Policy {
        &self.0
    }
}
