//! `_datetime`.

mod date;
mod date_time;
mod delta;
mod format;
mod moment;
mod parse;
mod time;
mod zone;

pub use date::Date;
pub use date_time::DateTime;
pub use delta::Delta;
pub use zone::{TzInfo, moment_in};

use pyvm_vm::prelude::*;

pub static MODULE: NativeModule = NativeModule {
    name: "_datetime",
    doc: "Dates, times, the spans between them, and time zones.",
    classes: &[Date::TYPE, DateTime::TYPE, time::Time::TYPE, Delta::TYPE, TzInfo::TYPE, zone::Timezone::TYPE],
    setup: |thread, module| {
        module.dict.define(thread, "MINYEAR", 1);
        module.dict.define(thread, "MAXYEAR", 9999);
        module.dict.define(thread, "UTC", zone::utc(thread));
        Ok(())
    },
    ..NativeModule::EMPTY
};

fn not_implemented() -> PyResult {
    Ok(Value::not_implemented().clone())
}

/// The hash of a moment in a time zone, given its microseconds in UTC.
fn hash_in_utc(microseconds: i64) -> i64 {
    Str::hash_units(&microseconds.to_le_bytes())
}

/// The `N` bytes of a pickled object, if `value` is such and `is_state` agrees. Python 2 pickled them as text.
fn pickled<const N: usize>(
    thread: &Thread,
    value: &Value,
    class: &str,
    is_state: fn([u32; N]) -> bool,
) -> PyResult<Option<[u8; N]>> {
    let text = match (value.downcast::<Bytes>(), value.downcast::<Str>()) {
        (Some(bytes), _) => pyvm_text::Text::Latin1(bytes),
        (_, Some(string)) => string.text(),
        _ => return Ok(None),
    };
    let codes = (text.len() == N).then(|| std::array::from_fn(|index| text.at(index)));
    let Some(codes) = codes.filter(|&codes| is_state(codes)) else { return Ok(None) };
    if codes.iter().any(|&code| code > 0xff) {
        let advice = "pickle.load(data, encoding='latin1') is assumed.";
        bail!(thread, ValueError, "Failed to encode latin1 string when unpickling a {class} object. {advice}");
    }
    Ok(Some(codes.map(|code| code as u8)))
}

/// Calls a subclass with `numbers`, then any `zone`, and `fold` by keyword if it is set.
fn call_subclass(thread: &mut Thread, class: &Type, numbers: &[i32], zone: Option<Value>, fold: bool) -> PyResult {
    let numbers = numbers.iter().copied().map(Value::from_i32);
    let values: Vec<Value> = numbers.chain(zone).chain(fold.then(|| Value::from_i32(1))).collect();
    let names = fold.then(|| Tuple::new(thread, [name!(thread, "fold").to_value()]));
    ops::call_args(thread, &class.to_value(), Args::new(&values, names.as_deref()))
}

fn strptime(thread: &mut Thread, function: &str, class: &Type, string: &Obj<Str>, format: &Obj<Str>) -> PyResult {
    let parse = thread.import_from("_strptime", function)?;
    ops::call(thread, &parse, [&class.to_value(), string.as_value(), format.as_value()])
}

/// `__replace__`, which is the `replace` of the built-in class `C`.
fn replace<C: Class>(thread: &mut Thread, this: &Value, args: Args) -> PyResult {
    let method = C::class().lookup(thread, name!(thread, "replace")).unwrap_or_default();
    ops::call_bound_args(thread, &method, this, args)
}

/// `__reduce_ex__`, given the object's packed fields.
fn reduce(thread: &Thread, this: &Value, state: &[u8], zone: &Option<Value>) -> Value {
    let args = zone.as_ref().map_or_else(|| thread.value((state,)), |zone| thread.value((state, zone)));
    thread.value((this.class(), args))
}
