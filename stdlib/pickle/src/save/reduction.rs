//! Objects that are written as a name, or as the call that makes them.

use super::{Saver, class_name, noting};
use crate::opcode::*;
use crate::{follow, refuse, replacing, split_name, translate};
use pyvm_vm::prelude::*;

/// The first module that has `object` at this path.
fn search_modules(thread: &mut Thread, object: &Value, path: &[Obj<Str>]) -> PyResult {
    let (modules, mut position) = (thread.modules().copy(thread), 0);
    while let Some((name, module)) = modules.next_item(thread, &mut position) {
        let is_main = name
            .downcast::<Str>()
            .is_some_and(|name| name.as_value().is_text("__main__") || name.as_value().is_text("__mp_main__"));
        if !is_main
            && !module.is_none()
            && follow(thread, &module, path).catch::<exc::AttributeError>(thread)?.is_some_and(|found| found.is(object))
        {
            return Ok(name);
        }
    }
    Ok(name!(thread, "__main__").to_value())
}

/// The name of the module in which `name` finds `object`.
fn home_of(thread: &mut Thread, object: &Value, name: &Obj<Str>, path: &[Obj<Str>]) -> PyResult<Obj<Str>> {
    if path.iter().any(|part| part.as_value().is_text("<locals>")) {
        let shown = ops::repr(thread, object)?;
        refuse!(thread, PicklingError, "Can't pickle local object {shown}");
    }
    let declared = ops::lookup_attr(thread, object, name!(thread, "__module__"))?.filter(|module| !module.is_none());
    let home: Obj<Str> = declared.map_or_else(|| search_modules(thread, object, path), Ok)?.to(thread)?;
    let refusal = |thread: &mut Thread, problem: String| -> PyResult<()> {
        let shown = ops::repr(thread, object)?;
        refuse!(thread, PicklingError, "Can't pickle {shown}: {problem}")
    };
    let module = crate::load::import(thread, &home).map_err(|raised| {
        replacing(thread, raised, |thread, error| {
            match error.is_instance::<exc::ImportError>() || error.is_instance::<exc::ValueError>() {
                true => ops::str(thread, error).and_then(|problem| refusal(thread, problem.to_string())),
                false => Ok(()),
            }
        })
    })?;
    let found = follow(thread, &module, path).map_err(|raised| {
        replacing(thread, raised, |thread, error| match error.is_instance::<exc::AttributeError>() {
            true => refusal(thread, format!("it's not found as {home}.{name}")),
            false => Ok(()),
        })
    })?;
    if !found.is(object) {
        refusal(thread, format!("it's not the same object as {home}.{name}"))?;
    }
    Ok(home)
}

impl Saver<'_> {
    /// Writes any object that has no instruction of its own. A plain class or function `is_global`.
    pub(super) fn save_object(&mut self, thread: &mut Thread, object: &Value, is_global: bool) -> PyResult<()> {
        let overridden = self.settings.reducer_override.as_ref().map(|reducer| ops::call(thread, reducer, [object]));
        let reduction = match overridden.transpose()?.filter(|reduction| !reduction.is(Value::not_implemented())) {
            Some(reduction) => reduction,
            None if is_global => return self.save_class(thread, object),
            None => match self.registered_reducer(thread, object)? {
                Some(reducer) => ops::call(thread, &reducer, [object])?,
                None if object.is_instance::<Type>() => return self.save_global(thread, object, None),
                None if self.is_plain(thread, object) => {
                    let outcome = self.save_plain(thread, object);
                    return noting(thread, outcome, object, |_| Ok("object".into()));
                }
                None => self.reduce(thread, object)?,
            },
        };
        if let Some(name) = reduction.downcast::<Str>() {
            return self.save_global(thread, object, Some(name.clone()));
        }
        let outcome = self.save_reduction(thread, &reduction, object);
        noting(thread, outcome, object, |_| Ok("object".into()))
    }

    /// Whether `object.__reduce_ex__` is sure to give just the class and the attributes.
    fn is_plain(&mut self, thread: &Thread, object: &Value) -> bool {
        let (class, own_hooks) = (object.class(), [name!(thread, "__reduce_ex__"), name!(thread, "__getstate__")]);
        if self.plain_class != Some(class.version()) {
            let class_hooks = [
                name!(thread, "__reduce__"),
                name!(thread, "__getnewargs__"),
                name!(thread, "__getnewargs_ex__"),
                name!(thread, "__getattribute__"),
                name!(thread, "__class__"),
            ];
            let found_in = |class: &Type, name| class.lookup(thread, name).map(|found| found.id());
            let is_inherited = |&name| found_in(class, name) == found_in(Object::class(), name);
            let slots = class.own_attribute(thread, name!(thread, "__slotnames__"));
            if self.protocol < 2
                || !class.has_payload::<Object>()
                || !slots.is_some_and(|slots| slots.exact::<List>().is_some_and(|slots| slots.items(thread).is_empty()))
                || !own_hooks.iter().chain(&class_hooks).all(is_inherited)
            {
                return false;
            }
            self.plain_class = Some(class.version()).filter(|&version| version != 0);
        }
        object
            .instance_dict(thread)
            .is_some_and(|own| own_hooks.iter().all(|name| own.get_name(thread, name).is_none()))
    }

    fn save_plain(&mut self, thread: &mut Thread, object: &Value) -> PyResult<()> {
        let state = object.instance_dict(thread).filter(|state| state.len(thread) > 0);
        self.save_part(thread, &object.class().to_value(), object, "class")?;
        self.save_part(thread, Tuple::empty().as_value(), object, "__new__ arguments")?;
        self.out.push(NEWOBJ);
        self.settle(thread, object);
        let Some(state) = state else { return Ok(()) };
        self.save_part(thread, state.as_value(), object, "state").map(|()| self.out.push(BUILD))
    }

    fn registered_reducer(&mut self, thread: &mut Thread, object: &Value) -> PyResult<Option<Value>> {
        let table = match (&self.settings.dispatch_table, &mut self.reducers) {
            (Some(table), _) => table,
            (None, Some(table)) => table,
            (None, unknown) => unknown.insert(thread.import_from("copyreg", "dispatch_table")?),
        };
        ops::lookup_item(thread, table, &object.class().to_value())
    }

    fn reduce(&self, thread: &mut Thread, object: &Value) -> PyResult {
        if let Some(method) = ops::lookup_attr(thread, object, name!(thread, "__reduce_ex__"))? {
            return ops::call(thread, &method, [&thread.value(self.protocol)]);
        }
        match ops::lookup_attr(thread, object, name!(thread, "__reduce__"))? {
            Some(method) => ops::call(thread, &method, []),
            None => refuse!(thread, PicklingError, "Can't pickle {} object", class_name(thread, object)),
        }
    }

    /// The class of a singleton has no name to be found by.
    fn save_class(&mut self, thread: &mut Thread, class: &Value) -> PyResult<()> {
        match [Value::none(), Value::ellipsis(), Value::not_implemented()]
            .into_iter()
            .find(|only| only.class().to_value().is(class))
        {
            Some(only) => self.save_call(thread, &Type::class().to_value(), std::slice::from_ref(only), class),
            None => self.save_global(thread, class, None),
        }
    }

    pub(super) fn save_call(
        &mut self,
        thread: &mut Thread,
        function: &Value,
        arguments: &[Value],
        object: &Value,
    ) -> PyResult<()> {
        self.save_construction(thread, function, &Tuple::from_slice(thread, arguments), object)?;
        self.settle(thread, object);
        Ok(())
    }

    /// Notes an object that has been constructed, unless that happened already among its own arguments.
    fn settle(&mut self, thread: &mut Thread, object: &Value) {
        if self.number_of(thread, object).is_none() {
            return self.remember(thread, object);
        }
        self.out.push(POP);
        self.save_reference(thread, object);
    }

    fn save_reduction(&mut self, thread: &mut Thread, reduction: &Value, object: &Value) -> PyResult<()> {
        let Some(parts) = reduction.downcast::<Tuple>() else {
            refuse!(
                thread,
                PicklingError,
                "__reduce__ must return a string or tuple, not {}",
                class_name(thread, reduction)
            );
        };
        let ([function, arguments, ..], ..=6) = (parts.items(), parts.len()) else {
            refuse!(thread, PicklingError, "tuple returned by __reduce__ must contain 2 through 6 elements");
        };
        let [state, items, entries, setter] = [2, 3, 4, 5].map(|index| parts.get(index).filter(|part| !part.is_none()));
        type Test = fn(&Thread, &Value) -> bool;
        let checks: [(_, _, _, Test); 5] = [
            ("first", Some(function), "callable", ops::is_callable),
            ("second", Some(arguments), "a tuple", |_, part| part.is_instance::<Tuple>()),
            ("fourth", items, "an iterator", ops::is_iterator),
            ("fifth", entries, "an iterator", ops::is_iterator),
            ("sixth", setter, "callable", ops::is_callable),
        ];
        for (ordinal, part, kind, is_right) in checks {
            if let Some(found) = part.filter(|part| !is_right(thread, part)).map(|part| class_name(thread, part)) {
                refuse!(
                    thread,
                    PicklingError,
                    "{ordinal} item of the tuple returned by __reduce__ must be {kind}, not {found}"
                );
            }
        }
        arguments.to(thread).and_then(|arguments| self.save_construction(thread, function, arguments, object))?;
        self.settle(thread, object);
        items.into_iter().try_for_each(|items| self.save_additions(thread, items, object, false))?;
        entries.into_iter().try_for_each(|entries| self.save_additions(thread, entries, object, true))?;
        let Some(state) = state else { return Ok(()) };
        if let Some(setter) = setter {
            self.save_part(thread, setter, object, "state setter")?;
            self.save(thread, object)?;
        }
        self.save_part(thread, state, object, "state")?;
        self.out.extend_from_slice(if setter.is_some() { &[TUPLE2, REDUCE, POP] } else { &[BUILD] });
        Ok(())
    }

    fn save_construction(
        &mut self,
        thread: &mut Thread,
        function: &Value,
        arguments: &Obj<Tuple>,
        object: &Value,
    ) -> PyResult<()> {
        let name =
            if self.protocol >= 2 { ops::lookup_attr(thread, function, name!(thread, "__name__"))? } else { None };
        match name.as_ref().and_then(|name| name.downcast::<Str>()?.as_ascii()) {
            Some("__newobj__") => {
                let Some((class, rest)) = arguments.split_first() else {
                    refuse!(thread, PicklingError, "__newobj__ expected at least 1 argument, got 0");
                };
                check_class(thread, "__newobj__", class, object)?;
                self.save_part(thread, class, object, "class")?;
                self.save_part(thread, Tuple::from_slice(thread, rest).as_value(), object, "__new__ arguments")?;
                self.out.push(NEWOBJ);
            }
            Some("__newobj_ex__") => self.save_new_with_keywords(thread, arguments, object)?,
            _ => {
                self.save_part(thread, function, object, "reconstructor")?;
                self.save_part(thread, arguments.as_value(), object, "reconstructor arguments")?;
                self.out.push(REDUCE);
            }
        }
        Ok(())
    }

    fn save_new_with_keywords(&mut self, thread: &mut Thread, arguments: &[Value], object: &Value) -> PyResult<()> {
        let [class, positional, keywords] = arguments else {
            refuse!(thread, PicklingError, "__newobj_ex__ expected 3 arguments, got {}", arguments.len());
        };
        check_class(thread, "__newobj_ex__", class, object)?;
        let Some(items) = positional.downcast::<Tuple>() else {
            refuse!(
                thread,
                PicklingError,
                "second argument to __newobj_ex__() must be a tuple, not {}",
                class_name(thread, positional)
            );
        };
        let Some(entries) = keywords.downcast::<Dict>() else {
            refuse!(
                thread,
                PicklingError,
                "third argument to __newobj_ex__() must be a dict, not {}",
                class_name(thread, keywords)
            );
        };
        if self.protocol >= 4 {
            self.save_part(thread, class, object, "class")?;
            [positional, keywords]
                .into_iter()
                .try_for_each(|part| self.save_part(thread, part, object, "__new__ arguments"))?;
            self.out.push(NEWOBJ_EX);
            return Ok(());
        }
        let (partial, new) =
            (thread.import_from("functools", "partial")?, ops::get_attr(thread, class, name!(thread, "__new__"))?);
        let bound = ops::call_with_dict(thread, &partial, &[&[new, class.clone()], items.items()].concat(), entries)?;
        self.save_part(thread, &bound, object, "reconstructor")?;
        self.save(thread, Tuple::empty().as_value())?;
        self.out.push(REDUCE);
        Ok(())
    }

    fn save_global(&mut self, thread: &mut Thread, object: &Value, name: Option<Obj<Str>>) -> PyResult<()> {
        let name = match name {
            Some(name) => name,
            None => match ops::lookup_attr(thread, object, name!(thread, "__qualname__"))? {
                Some(name) => name.to(thread)?,
                None => ops::get_attr(thread, object, name!(thread, "__name__"))?.to(thread)?,
            },
        };
        let path = split_name(thread, &name);
        let module = home_of(thread, object, &name, &path)?;
        if self.protocol >= 2 && self.save_extension(thread, &module, &name)? {
            return Ok(());
        }
        if self.protocol >= 4 {
            self.save(thread, module.as_value())?;
            self.save(thread, name.as_value())?;
            self.out.push(STACK_GLOBAL);
        } else {
            self.save_path(thread, module, &path)?;
        }
        self.remember(thread, object);
        Ok(())
    }

    /// Writes the code that `copyreg.add_extension` has given to a global, if there is one.
    fn save_extension(&mut self, thread: &mut Thread, module: &Obj<Str>, name: &Obj<Str>) -> PyResult<bool> {
        let (registry, key) = (thread.import_from("copyreg", "_extension_registry")?, thread.value((module, name)));
        let Some(code) = ops::lookup_item(thread, &registry, &key)? else { return Ok(false) };
        match code.to::<i64>(thread)? {
            code @ 1..0x100 => self.with_argument(EXT1, [code as u8]),
            code @ 1..0x1_0000 => self.with_argument(EXT2, (code as u16).to_le_bytes()),
            code @ 1..0x8000_0000 => self.with_argument(EXT4, (code as u32).to_le_bytes()),
            code => bail!(thread, RuntimeError, "extension code {code} is out of range"),
        }
        Ok(true)
    }

    /// Before protocol 4, only the first part of a dotted name can be a global. `getattr` reaches the others.
    fn save_path(&mut self, thread: &mut Thread, module: Obj<Str>, path: &[Obj<Str>]) -> PyResult<()> {
        let getattr = thread.import_from("builtins", "getattr")?;
        for _ in 1..path.len() {
            self.save(thread, &getattr)?;
            self.out.extend((self.protocol < 2).then_some(MARK));
        }
        let (module, name) = match self.settings.fix_imports {
            true => translate(thread, ["REVERSE_NAME_MAPPING", "REVERSE_IMPORT_MAPPING"], module, path[0].clone())?,
            false => (module, path[0].clone()),
        };
        self.out.push(GLOBAL);
        for (role, text) in [("module", module), ("global", name)] {
            let encoded =
                pyvm_vm::codecs::encode(thread, &text, if self.protocol == 3 { "utf-8" } else { "ascii" }, "strict");
            let encoded = encoded.map_err(|raised| {
                replacing(thread, raised, |thread, _| {
                    let shown = ops::repr(thread, text.as_value())?;
                    refuse!(
                        thread,
                        PicklingError,
                        "can't pickle {role} identifier {shown} using pickle protocol {}",
                        self.protocol
                    )
                })
            })?;
            self.out.extend(encoded.iter().chain(b"\n"));
        }
        for attribute in &path[1..] {
            self.save(thread, attribute.as_value())?;
            self.out.extend([if self.protocol < 2 { TUPLE } else { TUPLE2 }, REDUCE]);
        }
        Ok(())
    }
}

fn check_class(thread: &mut Thread, function: &str, class: &Value, object: &Value) -> PyResult<()> {
    if !class.is_instance::<Type>() {
        refuse!(
            thread,
            PicklingError,
            "first argument to {function}() must be a class, not {}",
            class_name(thread, class)
        );
    }
    let own =
        ops::lookup_attr(thread, object, name!(thread, "__class__"))?.unwrap_or_else(|| object.class().to_value());
    if !own.is(class) {
        let (own, class) = (ops::repr(thread, &own)?, ops::repr(thread, class)?);
        refuse!(thread, PicklingError, "first argument to {function}() must be {own}, not {class}");
    }
    Ok(())
}
