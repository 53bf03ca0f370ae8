//! F-strings and t-strings.

use super::Generator;
use super::display::MAX_WAITING_ITEMS;
use crate::assemble::{Operand, Register, take};
use crate::constant::Value;
use crate::interpolated::{self, Piece, Replacement};
use crate::with_stack;
use pyvm_opcodes::Opcode::*;
use pyvm_opcodes::{Conversion, Intrinsic};
use ruff_python_ast as ast;
use ruff_text_size::TextRange;

impl<'a> Generator<'a> {
    pub fn joined_string(&mut self, pieces: &[Piece<'a>], range: TextRange, dest: Register) {
        self.at(range);
        let first = self.code.top;
        match *pieces {
            [] => return self.load_constant(Value::text(""), dest),
            [Piece::Text(text, _)] => return self.load_constant(Value::Str(text), dest),
            [Piece::Field(field)] => return self.format(field, dest),
            _ => {}
        }
        // A long string is joined from a tree of shorter ones.
        for group in pieces.chunks(pieces.len().div_ceil(MAX_WAITING_ITEMS)) {
            let part = self.code.scratch();
            self.joined_string(group, range, part);
            self.code.allocate();
        }
        self.at(range);
        self.build(BUILD_STRING, first, dest);
    }

    /// The value of an f-string that has no fields.
    pub fn fixed_text(&self, string: &'a ast::ExprFString) -> Option<Value<'a>> {
        if string.value.elements().any(|element| element.is_interpolation()) {
            return None;
        }
        match interpolated::f_string(self.context, string).first() {
            Some(Piece::Text(text, _)) => Some(Value::Str(text)),
            _ => Some(Value::text("")),
        }
    }

    fn format(&mut self, field: Replacement<'a>, dest: Register) {
        let top = self.code.top;
        let has_nested_fields =
            field.specification.is_some_and(|it| it.elements.iter().any(|element| element.is_interpolation()));
        let value = self.lasting_operand(field.value, has_nested_fields);
        let specification = self.specification(field);
        self.at(field.range);
        self.code.emit_with(FORMAT_VALUE, field.conversion as u8, dest, value, specification);
        self.code.top = top;
    }

    fn specification(&mut self, field: Replacement<'a>) -> Operand {
        match *field.specification(self.context) {
            [] => self.constant(Value::text("")),
            [Piece::Text(text, _)] => self.constant(Value::Str(text)),
            ref pieces => {
                let specification = self.code.scratch();
                with_stack(|| self.joined_string(pieces, field.range, specification));
                take(self.code.allocate())
            }
        }
    }

    pub fn template(&mut self, template: &'a ast::ExprTString, dest: Register) {
        let (mut strings, mut fields) = (vec![Value::text("")], Vec::new());
        for piece in interpolated::t_string(self.context, template) {
            match piece {
                Piece::Text(text, _) => strings[fields.len()] = Value::Str(text),
                Piece::Field(field) => {
                    fields.push(field);
                    strings.push(Value::text(""));
                }
            }
        }
        self.at(template);
        let first = self.push_constant(Value::Tuple(self.context.arena.alloc_slice_copy(&strings)));
        let interpolations = self.push_empty(BUILD_LIST);
        for field in fields {
            let interpolation = self.push(field.value);
            self.at(field.range);
            self.push_constant(field.text(self.context));
            let letter = Some(field.conversion).filter(|&conversion| conversion != Conversion::None);
            self.push_constant(letter.map_or(Value::None, |conversion| Value::text(conversion.text())));
            let specification = self.code.scratch();
            self.joined_string(&field.specification(self.context), field.range, specification);
            self.code.allocate();
            self.intrinsic(Intrinsic::Interpolation, interpolation, interpolation);
            self.code.emit(LIST_APPEND, interpolations, take(interpolation), 0);
        }
        self.at(template);
        self.push_intrinsic(Intrinsic::ListToTuple, interpolations);
        self.intrinsic(Intrinsic::Template, first, dest);
    }
}
