//! The `_ast` module: the classes of a syntax tree, made from the compiler's schema, and trees of their instances.

mod node;
mod read;

pub(crate) use read::read;

use crate::prelude::*;
use crate::types::code::constant;
use crate::types::{GenericAlias, union};

use pyvm_compiler::tree::{Family, Field, FieldType, Item, Kind, Quantity};
use std::cell::OnceCell;

pub const ONLY_TREE: u32 = 0x400;
pub const TYPE_COMMENTS: u32 = 0x1000;
pub const ALLOW_TOP_LEVEL_AWAIT: u32 = 0x2000;
pub const OPTIMIZED_TREE: u32 = 0x8000 | ONLY_TREE;

const POSITION: [&str; 4] = ["lineno", "col_offset", "end_lineno", "end_col_offset"];

pub static MODULE: NativeModule = NativeModule {
    name: "_ast",
    doc: "The classes of the nodes of a syntax tree.",
    setup: |thread, module| {
        let classes = Classes::get(thread)?;
        for class in classes.families.iter().chain(classes.kinds.iter().map(|kind| &kind.class)).chain([&classes.root])
        {
            module.dict.set_name(thread, &class.name(thread), class.to_value());
        }
        module.dict.define(thread, "PyCF_ONLY_AST", ONLY_TREE);
        module.dict.define(thread, "PyCF_TYPE_COMMENTS", TYPE_COMMENTS);
        module.dict.define(thread, "PyCF_ALLOW_TOP_LEVEL_AWAIT", ALLOW_TOP_LEVEL_AWAIT);
        module.dict.define(thread, "PyCF_OPTIMIZED_AST", OPTIMIZED_TREE);
        Ok(())
    },
    ..NativeModule::EMPTY
};

struct NodeClass {
    kind: Kind,
    class: Obj<Type>,
    fields: Vec<(Obj<Str>, Field)>,
    /// The instance that all trees use, if it would have no attributes.
    shared: Option<Value>,
}

/// One VM's classes.
struct Classes {
    root: Obj<Type>,
    /// By [`Family`].
    families: Vec<Obj<Type>>,
    /// By [`Kind`].
    kinds: Vec<NodeClass>,
    position: [Obj<Str>; 4],
}

/// A kind as the schema declares it, which is its docstring.
fn signature(kind: Kind) -> String {
    let fields: Vec<_> = kind.fields().map(|field| format!("{} {}", field.notation, field.name)).collect();
    if fields.is_empty() { kind.name().into() } else { format!("{}({})", kind.name(), fields.join(", ")) }
}

/// Makes a class, and gives it the attributes of a position if `family` has one.
fn define(
    thread: &mut Thread,
    name: &str,
    base: &Type,
    doc: String,
    fields: &[(Obj<Str>, Field)],
    family: Option<Family>,
) -> PyResult<Obj<Type>> {
    let (namespace, names) = (Dict::new(thread), Tuple::collect(thread, fields.iter().map(|field| field.0.to_value())));
    namespace.define(thread, "_fields", &names);
    namespace.define(thread, "__match_args__", names);
    namespace.define(thread, "__module__", "ast");
    namespace.define(thread, "__doc__", doc);
    if let Some(family) = family {
        let position = POSITION.iter().take(if family.has_position() { 4 } else { 0 });
        namespace.define(
            thread,
            "_attributes",
            Tuple::collect(thread, position.map(|name| thread.intern(name).into())),
        );
        POSITION[2..].iter().filter(|_| family.has_optional_end()).for_each(|name| namespace.define(thread, name, ()));
    }
    for (name, _) in fields.iter().filter(|(_, field)| field.quantity == Quantity::Optional) {
        namespace.set_name(thread, name, Value::default());
    }
    let (name, bases) = (thread.intern(name), Tuple::new(thread, [base.to_value()]));
    Type::create(thread, Type::class(), &name, &bases, &namespace, Args::new(&[], None))
}

impl Classes {
    fn get(thread: &mut Thread) -> PyResult<&'static Classes> {
        let state: &OnceCell<Classes> = thread.state();
        if let Some(classes) = state.get() {
            return Ok(classes);
        }
        Classes::make(thread).map(|classes| state.get_or_init(|| classes))
    }

    fn make(thread: &mut Thread) -> PyResult<Classes> {
        let root = node::base_class(thread)?;
        let (mut families, mut kinds) = (Vec::new(), Vec::new());
        for family in Family::all() {
            let is_simple = family.kinds().all(|kind| kind.fields().next().is_none());
            let separator = if is_simple { " | ".into() } else { format!("\n{} | ", " ".repeat(family.name().len())) };
            let doc =
                format!("{} = {}", family.name(), family.kinds().map(signature).collect::<Vec<_>>().join(&separator));
            let is_abstract = family.kinds().all(|kind| kind.name() != family.name());
            let base =
                if is_abstract { define(thread, family.name(), &root, doc, &[], Some(family))? } else { root.clone() };
            for kind in family.kinds() {
                let fields: Vec<_> = kind.fields().map(|field| (thread.intern(field.name), field)).collect();
                let class =
                    define(thread, kind.name(), &base, signature(kind), &fields, (!is_abstract).then_some(family))?;
                let shared = is_simple.then(|| thread.make_as(&class, Object).into());
                families.extend((!is_abstract).then(|| class.clone()));
                kinds.push(NodeClass { kind, class, fields, shared });
            }
            families.extend(is_abstract.then_some(base));
        }
        let classes = Classes { root, families, kinds, position: POSITION.map(|name| thread.intern(name)) };
        classes.kinds.iter().try_for_each(|kind| classes.annotate(thread, kind)).map(|()| classes)
    }

    fn annotate(&self, thread: &mut Thread, kind: &NodeClass) -> PyResult<()> {
        let types = Dict::new(thread);
        for (name, field) in &kind.fields {
            let item = match field.item {
                FieldType::Identifier | FieldType::String => Str::class().to_value(),
                FieldType::Constant => Object::class().to_value(),
                FieldType::Int => Int::class().to_value(),
                FieldType::Node(family) => self.families[family as usize].to_value(),
            };
            let annotation = match field.quantity {
                Quantity::One => item,
                Quantity::Optional => union::or(thread, &item, Value::none())?,
                Quantity::List => thread.make(GenericAlias::new(thread, List::class().to_value(), item)).into(),
            };
            types.set_name(thread, name, annotation);
        }
        ops::set_attr(thread, kind.class.as_value(), name!(thread, "_field_types"), types.to_value())?;
        ops::set_attr(thread, kind.class.as_value(), name!(thread, "__annotations__"), types.into())
    }

    fn build(&self, thread: &mut Thread, item: Item) -> PyResult {
        let node = match item {
            Item::Constant(value) => return constant::from_compiler(thread, value),
            Item::List(items) => {
                let items = items.iter().map(|&item| self.build(thread, item)).collect::<PyResult<Vec<_>>>()?;
                return Ok(thread.value(items));
            }
            Item::Node(node) => node,
        };
        let kind = &self.kinds[node.kind as usize];
        if let Some(shared) = &kind.shared {
            return Ok(shared.clone());
        }
        thread.check_stack()?;
        let object = thread.make_as(&kind.class, Object).into();
        for ((name, _), &field) in kind.fields.iter().zip(node.fields) {
            let value = self.build(thread, field)?;
            ops::set_attr(thread, &object, name, value)?;
        }
        if node.kind.family().has_position() {
            for (name, number) in self.position.iter().zip(node.span) {
                ops::set_attr(thread, &object, name, Value::from_i32(number))?;
            }
        }
        Ok(object)
    }
}

pub(crate) fn is_node(thread: &Thread, value: &Value) -> bool {
    thread.state::<OnceCell<Classes>>().get().is_some_and(|classes| value.class().is_subtype(&classes.root))
}

/// The objects for a tree.
pub(crate) fn build(thread: &mut Thread, root: Item) -> PyResult {
    Classes::get(thread)?.build(thread, root)
}
