//! Running Python inside another program. `docs/embedding.md` is the manual.
//!
//! ```
//! use pyvm::embed::{Options, Value, Vm};
//!
//! let vm = Vm::new(Options::default())?;
//! let engine = vm.module("engine")?;
//! vm.number_function(engine, "damage(base: float, armor: float) -> float", |args| args[0] - args[1])?;
//! let script = vm.run("from engine import damage\ndef hit(power): return damage(power, 2)", "game.py")?;
//! assert_eq!(vm.call_method(script, "hit", &[Value::Int(10)])?, Value::Float(8.0));
//! # Ok::<(), pyvm::embed::Error>(())
//! ```

mod buffers;
mod classes;
mod entry;
mod error;
mod frame_loop;
mod functions;
mod handles;
mod limits;
mod objects;
mod options;
mod setup;
mod signature;
mod stubs;

pub use classes::{Field, FieldType};
pub use entry::Vm;
pub use error::{Error, ErrorKind, Result};
pub use frame_loop::{Profile, Resumed};
pub use functions::Setter;
pub use handles::{Handle, Value};
pub use limits::Interrupter;
pub use options::{Options, Stream};
pub use pyvm_vm::heap::Metered;
pub use pyvm_vm::native::host::Number;

/// A counted reference, as the VM itself holds them. None may reach the host, since it could outlive its VM.
type Object = pyvm_vm::Value;
