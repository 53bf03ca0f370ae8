//! The `_types` module: names for the classes that `builtins` leaves out.

use pyvm_vm::prelude::*;
use pyvm_vm::types::{self, descriptor, native};

pub static MODULE: NativeModule =
    NativeModule { name: "_types", doc: "The classes of the interpreter's own objects.", setup, ..NativeModule::EMPTY };

/// A pointer that one native module hands to another.
#[class(name = "PyCapsule")]
struct Capsule;

fn setup(thread: &mut Thread, module: &Obj<Module>) -> PyResult<()> {
    for (name, class) in [
        ("AsyncGeneratorType", types::AsyncGenerator::class()),
        ("BuiltinFunctionType", native::Native::class()),
        ("BuiltinMethodType", native::Native::class()),
        ("CapsuleType", Capsule::class()),
        ("CellType", types::CellObject::class()),
        ("ClassMethodDescriptorType", native::ClassMethodDescriptor::class()),
        ("CodeType", types::Code::class()),
        ("CoroutineType", types::Coroutine::class()),
        ("EllipsisType", Value::ellipsis().class()),
        ("FrameType", types::FrameObject::class()),
        ("FunctionType", types::Function::class()),
        ("GeneratorType", types::Generator::class()),
        ("GenericAlias", types::GenericAlias::class()),
        ("GetSetDescriptorType", descriptor::GetSet::class()),
        ("LambdaType", types::Function::class()),
        ("MappingProxyType", types::MappingProxy::class()),
        ("MemberDescriptorType", descriptor::Member::class()),
        ("MethodDescriptorType", native::MethodDescriptor::class()),
        ("MethodType", types::BoundMethod::class()),
        ("MethodWrapperType", native::MethodWrapper::class()),
        ("ModuleType", Module::class()),
        ("NoneType", Value::none().class()),
        ("NotImplementedType", Value::not_implemented().class()),
        ("SimpleNamespace", types::SimpleNamespace::class()),
        ("TracebackType", types::Traceback::class()),
        ("UnionType", types::Union::class()),
        ("WrapperDescriptorType", native::WrapperDescriptor::class()),
    ] {
        module.dict.define(thread, name, class);
    }
    Ok(())
}
