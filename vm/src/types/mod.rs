//! The built-in types. A large one has a folder, with its storage in `mod.rs` and its methods beside that.

pub mod bytes;
pub mod descriptor;
pub mod dict;
pub mod exception;
pub mod float;
pub mod int;
pub mod list;
pub mod module;
pub mod native;
pub mod object;
pub mod sequence_iterator;
pub mod singleton;
pub mod slice;
pub mod str;
pub mod tuple;

pub use self::str::Str;
pub use bytes::Bytes;
pub use dict::Dict;
pub use exception::BaseException;
pub use float::Float;
pub use int::{Bool, Int, IntRef};
pub use list::List;
pub use module::Module;
pub use object::Object;
pub use slice::Slice;
pub use tuple::Tuple;
