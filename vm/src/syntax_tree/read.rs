//! Reads a tree of objects into the compiler's form, checking the type of each field.

use super::{Classes, NodeClass};
use crate::prelude::*;
use crate::types::code::constant;
use pyvm_compiler::Mode;
use pyvm_compiler::tree::{self, Arena, Family, FieldType, Item, Kind, NONE, Quantity};
use smallvec::SmallVec;

pub(crate) fn read<'a>(thread: &mut Thread, arena: &'a Arena, root: &Value, mode: Mode) -> PyResult<Item<'a>> {
    let classes = Classes::get(thread)?;
    let kind = &classes.kinds[match mode {
        Mode::Exec => Kind::Module,
        Mode::Eval => Kind::Expression,
        Mode::Single => Kind::Interactive,
        Mode::FunctionType => Kind::FunctionType,
    } as usize];
    if !ops::is_instance(thread, root, kind.class.as_value())? {
        bail!(thread, TypeError, "expected {} node, got {}", kind.kind.name(), root.class().name(thread));
    }
    Reader { classes, arena }.node(thread, root, kind)
}

struct Reader<'a> {
    classes: &'static Classes,
    arena: &'a Arena,
}

fn integer(thread: &mut Thread, value: &Value) -> PyResult<i32> {
    if value.as_int().is_none() {
        let shown = ops::repr(thread, value)?;
        bail!(thread, ValueError, "invalid integer value: {shown}");
    }
    value.to(thread)
}

impl<'a> Reader<'a> {
    fn item(&self, thread: &mut Thread, value: &Value, expected: FieldType) -> PyResult<Item<'a>> {
        let is_text = value.class().is::<Str>();
        match expected {
            FieldType::Int => {
                return integer(thread, value).map(|number| Item::Constant(tree::Value::Int(number.into())));
            }
            FieldType::Node(family) => return self.member(thread, value, family),
            FieldType::Identifier if !is_text && !value.is_none() => {
                bail!(thread, TypeError, "AST identifier must be of type str")
            }
            FieldType::String if !is_text && !value.class().is::<Bytes>() => {
                bail!(thread, TypeError, "AST string must be of type str")
            }
            _ => {}
        }
        constant::to_compiler(thread, self.arena, value, 0).map(Item::Constant)
    }

    fn member(&self, thread: &mut Thread, value: &Value, family: Family) -> PyResult<Item<'a>> {
        let kinds = &self.classes.kinds;
        let first = kinds.partition_point(|kind| (kind.kind.family() as u8) < family as u8);
        let members = || kinds[first..].iter().take_while(|kind| kind.kind.family() == family);
        // Where only one class can stand, any object with its fields will do.
        if kinds[first].class.is(&self.classes.families[family as usize]) {
            return self.node(thread, value, &kinds[first]);
        }
        if value.is_none() && kinds[first].shared.is_none() {
            return Ok(NONE);
        }
        if let Some(kind) = members().find(|kind| std::ptr::eq(value.class(), &*kind.class)) {
            return self.node(thread, value, kind);
        }
        self.span(thread, value, family)?;
        for kind in members() {
            if ops::is_instance(thread, value, kind.class.as_value())? {
                return self.node(thread, value, kind);
            }
        }
        let shown = ops::repr(thread, value)?;
        bail!(thread, TypeError, "expected some sort of {}, but got {shown}", family.name())
    }

    fn span(&self, thread: &mut Thread, node: &Value, family: Family) -> PyResult<[i32; 4]> {
        let mut span = [0; 4];
        for (index, name) in self.classes.position.iter().enumerate().filter(|_| family.has_position()) {
            let is_optional = index >= 2 && family.has_optional_end();
            span[index] = match ops::lookup_attr(thread, node, name)?.filter(|value| !is_optional || !value.is_none()) {
                Some(value) => integer(thread, &value)?,
                None if is_optional => span[index - 2],
                None => bail!(thread, TypeError, "required field \"{name}\" missing from {}", family.name()),
            };
        }
        Ok(span)
    }

    fn node(&self, thread: &mut Thread, node: &Value, kind: &NodeClass) -> PyResult<Item<'a>> {
        thread.check_stack()?;
        let (owner, family) = (kind.kind.name(), kind.kind.family());
        let early_span = (owner != family.name()).then(|| self.span(thread, node, family)).transpose()?;
        let mut fields = SmallVec::<[Item; 7]>::new();
        for (name, field) in &kind.fields {
            fields.push(match (ops::lookup_attr(thread, node, name)?, field.quantity) {
                (None, Quantity::One) => bail!(thread, TypeError, "required field \"{name}\" missing from {owner}"),
                (None, Quantity::Optional) => NONE,
                (None, Quantity::List) => Item::List(&[]),
                (Some(value), Quantity::List) => {
                    let Some(list) = value.downcast::<List>() else {
                        bail!(
                            thread,
                            TypeError,
                            "{owner} field \"{name}\" must be a list, not a {}",
                            value.class().name(thread)
                        );
                    };
                    let (length, mut items) = (list.items(thread).len(), SmallVec::<[Item; 4]>::new());
                    while let Some(item) = list.items(thread).get(items.len()).cloned() {
                        items.push(self.item(thread, &item, field.item)?);
                        if list.items(thread).len() != length {
                            bail!(thread, RuntimeError, "{owner} field \"{name}\" changed size during iteration");
                        }
                    }
                    Item::List(self.arena.alloc_slice_copy(&items))
                }
                (Some(value), Quantity::Optional) if value.is_none() => NONE,
                (Some(value), _) => match self.item(thread, &value, field.item)? {
                    Item::Constant(tree::Value::None) if field.item != FieldType::Constant => {
                        bail!(thread, ValueError, "field '{name}' is required for {owner}")
                    }
                    item => item,
                },
            });
        }
        let span = early_span.map_or_else(|| self.span(thread, node, family), Ok)?;
        Ok(Item::node(self.arena, kind.kind, span, &fields))
    }
}
