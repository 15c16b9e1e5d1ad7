//! Runs a waPC module in the wasmi interpreter.

use std::error::Error;
use std::path::Path;
use std::sync::Arc;
use std::time::UNIX_EPOCH;

use wapc::{ModuleState, WebAssemblyEngineProvider};
use wasmi::{Engine, Extern, Instance, Linker, Memory, Module, Store};

use crate::host::Policy;

type Caller<'a> = wasmi::Caller<'a, Arc<ModuleState>>;
type Failure = Box<dyn Error + Send + Sync>;

pub fn load(path: &Path) -> anyhow::Result<Policy> {
    let module = Module::new(&Engine::default(), crate::read_module(path)?)?;
    Ok(Policy::new(move || Ok(Box::new(Interpreter { module: module.clone(), running: None }))))
}

struct Interpreter {
    module: Module,
    running: Option<(Store<Arc<ModuleState>>, Instance)>,
}

impl WebAssemblyEngineProvider for Interpreter {
    fn init(&mut self, host: Arc<ModuleState>) -> Result<(), Failure> {
        let mut store = Store::new(self.module.engine(), host);
        let instance = imports(self.module.engine())?.instantiate_and_start(&mut store, &self.module)?;
        instance.get_typed_func::<(), ()>(&store, "wapc_init")?.call(&mut store, ())?;
        self.running = Some((store, instance));
        Ok(())
    }

    fn call(&mut self, operation_size: i32, payload_size: i32) -> Result<i32, Failure> {
        let (store, instance) = self.running.as_mut().ok_or("the module has not been started")?;
        Ok(instance.get_typed_func(&*store, "__guest_call")?.call(store, (operation_size, payload_size))?)
    }

    fn replace(&mut self, _: &[u8]) -> Result<(), Failure> {
        Err("a running module cannot be replaced".into())
    }
}

/// Provides the functions that the module imports, which are those of waPC and WASI's clock.
fn imports(engine: &Engine) -> Result<Linker<Arc<ModuleState>>, Failure> {
    let mut linker = Linker::new(engine);
    linker.func_wrap("wapc", "__guest_request", |mut caller: Caller<'_>, operation_at: u32, payload_at: u32| {
        let request = caller.data().get_guest_request().ok_or_else(|| trap("there is no request"))?;
        write(&mut caller, operation_at, request.operation.as_bytes())?;
        write(&mut caller, payload_at, &request.msg)
    })?;
    linker.func_wrap("wapc", "__guest_response", |caller: Caller<'_>, at: u32, size: u32| {
        read(&caller, at, size).map(|response| caller.data().set_guest_response(response))
    })?;
    linker.func_wrap("wapc", "__guest_error", |caller: Caller<'_>, at: u32, size: u32| {
        read_text(&caller, at, size).map(|error| caller.data().set_guest_error(error))
    })?;
    linker.func_wrap("wapc", "__host_call", host_call)?;
    let response: fn(&ModuleState) -> Vec<u8> = |host| host.with_host_response(<[u8]>::to_vec).unwrap_or_default();
    let error: fn(&ModuleState) -> Vec<u8> = |host| host.get_host_error().unwrap_or_default().into();
    for (name, answer) in [("__host_response", response), ("__host_error", error)] {
        linker
            .func_wrap("wapc", &format!("{name}_len"), move |caller: Caller<'_>| answer(caller.data()).len() as u32)?;
        linker.func_wrap("wapc", name, move |mut caller: Caller<'_>, at: u32| {
            let bytes = answer(caller.data());
            write(&mut caller, at, &bytes)
        })?;
    }
    linker.func_wrap(
        "wasi_snapshot_preview1",
        "clock_time_get",
        |mut caller: Caller<'_>, _: u32, _: u64, at: u32| {
            let nanos = UNIX_EPOCH.elapsed().map_err(trap)?.as_nanos() as u64;
            write(&mut caller, at, &nanos.to_le_bytes()).map(|()| 0)
        },
    )?;
    Ok(linker)
}

#[expect(clippy::too_many_arguments, reason = "waPC defines this signature")]
fn host_call(
    caller: Caller<'_>,
    binding_at: u32,
    binding_size: u32,
    namespace_at: u32,
    namespace_size: u32,
    operation_at: u32,
    operation_size: u32,
    payload_at: u32,
    payload_size: u32,
) -> Result<i32, wasmi::Error> {
    let binding = read_text(&caller, binding_at, binding_size)?;
    let namespace = read_text(&caller, namespace_at, namespace_size)?;
    let operation = read_text(&caller, operation_at, operation_size)?;
    let payload = read(&caller, payload_at, payload_size)?;
    caller.data().do_host_call(&binding, &namespace, &operation, &payload).map_err(trap)
}

fn trap(cause: impl ToString) -> wasmi::Error {
    wasmi::Error::new(cause.to_string())
}

fn memory(caller: &Caller<'_>) -> Result<Memory, wasmi::Error> {
    caller.get_export("memory").and_then(Extern::into_memory).ok_or_else(|| trap("the module exports no memory"))
}

fn read(caller: &Caller<'_>, at: u32, size: u32) -> Result<Vec<u8>, wasmi::Error> {
    let mut bytes = vec![0; size as usize];
    memory(caller)?.read(caller, at as usize, &mut bytes)?;
    Ok(bytes)
}

fn read_text(caller: &Caller<'_>, at: u32, size: u32) -> Result<String, wasmi::Error> {
    String::from_utf8(read(caller, at, size)?).map_err(trap)
}

fn write(caller: &mut Caller<'_>, at: u32, bytes: &[u8]) -> Result<(), wasmi::Error> {
    Ok(memory(caller)?.write(caller, at as usize, bytes)?)
}
