//! Counts the instructions and the memory that a call of the module takes.
//!
//! The counts are in wasmtime's store, which the waPC provider hides, so this file provides waPC's imports itself.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::Result;
use serde_json::Value;
use wasmtime_provider::wasmtime::{self, Caller, Config, InstancePre, Linker, Module, Store, ensure};

use crate::engine::{compile, to_anyhow};

/// A call is stopped after this many instructions. That is several times what any request may take.
const FUEL: u64 = 1 << 34;

/// The host's state during one call.
#[derive(Default)]
struct Call {
    operation: String,
    payload: Vec<u8>,
    crd: Option<Vec<u8>>,
    now: u64,
    host_response: Vec<u8>,
    output: Vec<u8>,
}

/// The input of one call.
#[derive(Clone, Default)]
pub struct Work {
    pub payload: Vec<u8>,
    /// The answer to every look-up of a CRD. No field masks are applied to it.
    pub crd: Option<Vec<u8>>,
    /// The time on the clock, in Unix seconds.
    pub now: f64,
}

/// The response to one call, and what the call cost.
pub struct Reading {
    pub response: Value,
    /// The fuel that wasmtime used, which is about one unit for each instruction.
    pub instructions: u64,
    /// Linear memory never shrinks, so its last size is the peak.
    pub memory: usize,
    /// The time includes the instantiation of the module.
    pub time: Duration,
}

/// A module that is compiled to count its instructions.
pub struct Meter(InstancePre<Call>);

fn memory(caller: &mut Caller<'_, Call>) -> wasmtime::Result<wasmtime::Memory> {
    caller
        .get_export("memory")
        .and_then(|export| export.into_memory())
        .ok_or_else(|| wasmtime::Error::msg("no memory is exported"))
}

fn read(caller: &mut Caller<'_, Call>, at: u32, size: u32) -> wasmtime::Result<Vec<u8>> {
    let mut bytes = vec![0; size as usize];
    memory(caller)?.read(caller, at as usize, &mut bytes)?;
    Ok(bytes)
}

fn write(caller: &mut Caller<'_, Call>, at: u32, bytes: &[u8]) -> wasmtime::Result<()> {
    Ok(memory(caller)?.write(caller, at as usize, bytes)?)
}

impl Meter {
    pub fn load(path: &Path) -> Result<Self> {
        to_anyhow(Self::link(&compile(path, Config::new().consume_fuel(true))?))
    }

    fn link(module: &Module) -> wasmtime::Result<Self> {
        let mut linker = Linker::new(module.engine());
        linker.func_wrap("wapc", "__guest_request", |mut caller: Caller<'_, Call>, operation: u32, payload: u32| {
            let name = caller.data().operation.clone();
            let bytes = std::mem::take(&mut caller.data_mut().payload);
            write(&mut caller, operation, name.as_bytes())?;
            write(&mut caller, payload, &bytes)
        })?;
        for output in ["__guest_response", "__guest_error"] {
            linker.func_wrap("wapc", output, |mut caller: Caller<'_, Call>, at: u32, size: u32| {
                read(&mut caller, at, size).map(|bytes| caller.data_mut().output = bytes)
            })?;
        }
        let host_call =
            |mut caller: Caller<'_, Call>, _: u32, _: u32, _: u32, _: u32, name: u32, size: u32, _: u32, _: u32| {
                let answer =
                    if read(&mut caller, name, size)? == b"log" { Some(Vec::new()) } else { caller.data().crd.clone() };
                let succeeded = u32::from(answer.is_some());
                caller.data_mut().host_response = answer.unwrap_or(b"Cannot find it".to_vec());
                wasmtime::Result::Ok(succeeded)
            };
        linker.func_wrap("wapc", "__host_call", host_call)?;
        for answer in ["__host_response", "__host_error"] {
            linker.func_wrap("wapc", &format!("{answer}_len"), |caller: Caller<'_, Call>| {
                caller.data().host_response.len() as u32
            })?;
            linker.func_wrap("wapc", answer, |mut caller: Caller<'_, Call>, at: u32| {
                let bytes = std::mem::take(&mut caller.data_mut().host_response);
                write(&mut caller, at, &bytes)
            })?;
        }
        linker.func_wrap(
            "wasi_snapshot_preview1",
            "clock_time_get",
            |mut caller: Caller<'_, Call>, _: u32, _: u64, at: u32| {
                let now = caller.data().now;
                write(&mut caller, at, &now.to_le_bytes()).map(|()| 0u32)
            },
        )?;
        Ok(Self(linker.instantiate_pre(module)?))
    }

    pub fn call(&self, operation: &str, work: &Work) -> Result<Reading> {
        to_anyhow(self.run(operation, work))
    }

    fn run(&self, operation: &str, work: &Work) -> wasmtime::Result<Reading> {
        let Work { payload, crd, now } = work.clone();
        let sizes = (operation.len() as u32, payload.len() as u32);
        let call = Call { operation: operation.into(), payload, crd, now: (now * 1e9) as u64, ..Call::default() };
        let start = Instant::now();
        let mut store = Store::new(self.0.module().engine(), call);
        store.set_fuel(FUEL)?;
        let instance = self.0.instantiate(&mut store)?;
        instance.get_typed_func::<(), ()>(&mut store, "wapc_init")?.call(&mut store, ())?;
        let succeeded =
            instance.get_typed_func::<(u32, u32), u32>(&mut store, "__guest_call")?.call(&mut store, sizes)?;
        let time = start.elapsed();
        ensure!(succeeded == 1, "guest error: {}", String::from_utf8_lossy(&store.data().output));
        Ok(Reading {
            response: serde_json::from_slice(&store.data().output)?,
            instructions: FUEL - store.get_fuel()?,
            memory: instance.get_memory(&mut store, "memory").map_or(0, |memory| memory.data_size(&store)),
            time,
        })
    }
}
