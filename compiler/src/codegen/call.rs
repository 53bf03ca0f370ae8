//! Calls, and attributes of `super()`.

use super::Generator;
use crate::analysis::{Binding, CLASS_CELL, MODULE, Usage, symbol_of};
use crate::assemble::{Register, take};
use crate::constant::Value;
use pyvm_opcodes::Opcode::{self, *};
use ruff_python_ast::{self as ast, Expr, Keyword};
use ruff_text_size::{Ranged, TextRange};

/// What fits the `x` of a call, leaving room for the arguments that a class statement adds.
const MAX_DIRECT_ARGUMENTS: usize = u8::MAX as usize - 3;

/// The arguments of a call that are still to be evaluated.
#[derive(Clone, Copy, Default)]
pub struct Arguments<'a> {
    pub positional: &'a [Expr],
    /// A temporary that is passed after the other positional arguments.
    pub last_positional: Option<Register>,
    pub keywords: &'a [Keyword],
    /// With the parentheses.
    pub range: TextRange,
}

impl<'a> From<&'a ast::Arguments> for Arguments<'a> {
    fn from(arguments: &'a ast::Arguments) -> Self {
        Self {
            positional: &arguments.args,
            last_positional: None,
            keywords: &arguments.keywords,
            range: arguments.range,
        }
    }
}

impl Arguments<'_> {
    /// Whether each argument can have a register of its own.
    fn are_direct(&self) -> bool {
        self.positional.len() + self.keywords.len() <= MAX_DIRECT_ARGUMENTS
            && !self.positional.iter().any(Expr::is_starred_expr)
            && self.keywords.iter().all(|keyword| keyword.arg.is_some())
    }
}

impl<'a> Generator<'a> {
    pub fn call(&mut self, call: &'a ast::ExprCall, dest: Register) {
        let arguments = Arguments::from(&call.arguments);
        let Some(method) =
            call.func.as_attribute_expr().filter(|method| arguments.are_direct() && !self.is_imported(&method.value))
        else {
            let callable = self.push(&call.func);
            return self.finish_call(callable, arguments, call.range(), dest);
        };
        let run = self.code.top;
        if !self.load_from_super(method, LOAD_SUPER_METHOD, run) {
            let receiver = self.operand(&method.value);
            let name = self.at_attribute(method);
            self.code.emit(LOAD_METHOD, run, receiver, name);
        }
        self.code.top = run;
        self.code.allocate_run(2);
        self.push_arguments(arguments);
        self.at_member(method, call.range());
        self.emit_call([CALL_METHOD, CALL_METHOD_KW], run, run + 2, arguments.keywords, dest);
    }

    /// Whether this is a name that the module imports, and so most likely has no methods to bind.
    fn is_imported(&self, expression: &'a Expr) -> bool {
        expression.as_name_expr().is_some_and(|name| self.analysis.usage(MODULE, &name.id).contains(Usage::IMPORTED))
    }

    /// Calls the temporary `callable` with the temporaries above it and then `arguments`, and frees them.
    pub fn finish_call(&mut self, callable: Register, arguments: Arguments<'a>, range: TextRange, dest: Register) {
        if arguments.are_direct() {
            self.push_arguments(arguments);
            self.at(range);
            return self.emit_call([CALL, CALL_KW], callable, callable + 1, arguments.keywords, dest);
        }
        let positional = callable + 1;
        match (arguments.positional, arguments.last_positional) {
            ([Expr::Starred(only)], None) if self.code.top == positional => _ = self.push(&only.value),
            (items, None) if self.code.top == positional && !items.iter().any(Expr::is_starred_expr) => {
                self.at(range);
                match self.analysis.constants(self.context.arena, items) {
                    Some(values) => self.load_constant(Value::Tuple(values), positional),
                    None => self.tuple(items, range, positional),
                }
                self.code.allocate();
            }
            (items, last) => {
                self.push_list(positional, items, range);
                last.into_iter().for_each(|last| self.code.emit(LIST_APPEND, positional, take(last), 0));
            }
        }
        match arguments.keywords {
            [] => {}
            // The call reads a lone mapping itself, so forwarding `**kwargs` copies no dict.
            [Keyword { arg: None, value, .. }] => _ = self.push(value),
            keywords => self.push_keywords(callable, keywords, range),
        }
        self.at(range);
        self.code.emit_with(CALL_FUNCTION_EX, (!arguments.keywords.is_empty()).into(), dest, callable, 0);
        self.code.top = callable;
    }

    fn push_arguments(&mut self, arguments: Arguments<'a>) {
        // A lone generator expression shares the call's parentheses.
        if let [node @ Expr::Generator(generator)] = arguments.positional
            && !generator.parenthesized
        {
            let dest = self.code.scratch();
            self.generator_expression(node, generator, arguments.range, dest);
            self.code.top = dest + 1;
        } else {
            arguments.positional.iter().for_each(|argument| _ = self.push(argument));
        }
        arguments.last_positional.into_iter().for_each(|last| _ = self.push_operand(take(last)));
        arguments.keywords.iter().for_each(|keyword| _ = self.push(&keyword.value));
    }

    fn emit_call(
        &mut self,
        opcodes: [Opcode; 2],
        run: Register,
        first_argument: Register,
        keywords: &'a [Keyword],
        dest: Register,
    ) {
        let count = (self.code.top - first_argument) as u8;
        if keywords.is_empty() {
            self.code.emit_with(opcodes[0], count, dest, run, 0);
        } else {
            let names = keywords.iter().map(|keyword| keyword.arg.as_deref().unwrap_or_default());
            let names = self.code.constant_index(Value::names(self.context.arena, names));
            self.code.emit_with(opcodes[1], count, dest, run, names);
        }
        self.code.top = run;
    }

    /// Builds the dict of a call's keywords. Names that follow a `**` are merged, since they may repeat its keys.
    fn push_keywords(&mut self, callable: Register, keywords: &'a [Keyword], range: TextRange) {
        self.at(range);
        let all = self.push_empty(BUILD_MAP);
        for (index, group) in keywords.chunk_by(|one, next| one.arg.is_some() && next.arg.is_some()).enumerate() {
            let merged = if group[0].arg.is_none() {
                self.operand(&group[0].value)
            } else {
                let dict = if index == 0 { all } else { self.push_empty(BUILD_MAP) };
                for keyword in group {
                    let name = keyword.arg.as_deref().unwrap_or_default();
                    self.add_named(dict, name, range, |this| this.operand(&keyword.value));
                }
                take(dict)
            };
            if merged != take(all) {
                self.at(range);
                self.code.emit(DICT_MERGE, all, merged, callable);
            }
            self.code.top = all + 1;
        }
    }

    /// Loads `super().name` or `super(class, self).name` with `opcode`. Does nothing and gives false for any other
    /// attribute, or if `super` may mean something else.
    pub fn load_from_super(&mut self, attribute: &'a ast::ExprAttribute, opcode: Opcode, dest: Register) -> bool {
        let Expr::Call(call) = &*attribute.value else { return false };
        let Some(name) = call.func.as_name_expr().filter(|name| name.id == "super") else { return false };
        if attribute.attr.as_str() == CLASS_CELL
            || !call.arguments.keywords.is_empty()
            || self.analysis.symbols[symbol_of(name)].binding != Binding::ImplicitGlobal
            || self.analysis.find(MODULE, "super").is_some()
        {
            return false;
        }
        let run = self.code.top;
        match &*call.arguments.args {
            [class, instance] if !class.is_starred_expr() && !instance.is_starred_expr() => {
                [&call.func, class, instance].into_iter().for_each(|part| _ = self.push(part));
            }
            [] if self.head.arg_count > 0
                && let Some(cell) = self.cell(CLASS_CELL) =>
            {
                let Some(instance) =
                    self.analysis.variables(self.unit).find(|&variable| self.analysis.symbols[variable].register == 0)
                else {
                    return false;
                };
                self.push(&call.func);
                self.at(call);
                let class = self.code.allocate();
                self.code.emit(LOAD_DEREF, class, cell, 0);
                let dest = self.code.scratch();
                self.load(instance, call.range(), dest);
            }
            _ => return false,
        }
        let name = self.at_attribute(attribute);
        self.code.emit_with(opcode, (!call.arguments.args.is_empty()).into(), dest, run, name);
        self.code.top = run;
        true
    }
}
