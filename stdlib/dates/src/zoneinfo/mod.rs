//! `_zoneinfo`. The library finds and unpacks a zone's file; this looks moments up in it.

mod history;
mod rule;

use crate::calendar::MILLION;
use crate::datetime::{DateTime, Delta, TzInfo};
use history::History;
use pyvm_vm::prelude::*;
use std::cell::{OnceCell, RefCell};
use std::collections::VecDeque;

pub static MODULE: NativeModule = NativeModule {
    name: "_zoneinfo",
    doc: "The time zones of the IANA database.",
    classes: &[ZoneInfo::TYPE],

    // These zones work only with the native `datetime`. Without it, the library falls back to its own.
    setup: |thread, _| thread.import("_datetime").map(drop),
    ..NativeModule::EMPTY
};

/// One way of telling the time that a zone has used.
#[derive(Clone, Trace)]
struct Period {
    /// Seconds east of UTC.
    seconds: i64,
    offset: Obj<Delta>,
    saving: Obj<Delta>,
    name: Value,
}

impl Period {
    fn new(thread: &Thread, seconds: i64, saving: i64, name: Value) -> Period {
        let [offset, saving] = [seconds, saving].map(|seconds| thread.make(Delta::small(seconds * MILLION)));
        Period { seconds, offset, saving, name }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Source {
    Cache,
    Key,
    File,
}

/// A time zone of the IANA database, such as 'Europe/Paris'.
#[class(name = "zoneinfo.ZoneInfo", base = TzInfo, subclassable, weakrefs)]
pub struct ZoneInfo {
    key: Value,
    /// The `repr` of the file that it was read from, if the program gave one.
    file: Option<Obj<Str>>,
    #[untraced]
    source: Source,
    history: History,
}

/// The zones of `ZoneInfo` itself. A subclass keeps its own in `_weak_cache`.
#[derive(Default)]
struct Cache {
    weak: OnceCell<Value>,
    /// Keeps the latest few alive, newest first.
    recent: RefCell<VecDeque<Obj<ZoneInfo>>>,
}

const RECENT_ZONES: usize = 8;

fn new_weak_cache(thread: &mut Thread) -> PyResult {
    thread.import_from("weakref", "WeakValueDictionary").and_then(|class| ops::call(thread, &class, []))
}

fn weak_cache(thread: &mut Thread, class: &Type) -> PyResult {
    let own = &thread.state::<Cache>().weak;
    match own.get() {
        _ if !class.is::<ZoneInfo>() => ops::get_attr(thread, &class.to_value(), name!(thread, "_weak_cache")),
        Some(cache) => Ok(cache.clone()),
        None => new_weak_cache(thread).map(|cache| own.get_or_init(|| cache).clone()),
    }
}

/// Takes the zone with this key out of the recent ones.
fn take_recent(thread: &mut Thread, class: &Type, key: &Value) -> PyResult<Option<Obj<ZoneInfo>>> {
    let recent = &thread.state::<Cache>().recent;
    for position in (0..RECENT_ZONES).filter(|_| class.is::<ZoneInfo>()) {
        let Some(zone) = recent.borrow().get(position).cloned() else { break };
        if ops::equal(thread, key, &zone.key)? {
            recent.borrow_mut().retain(|other| !other.is(&zone));
            return Ok(Some(zone));
        }
    }
    Ok(None)
}

fn call_library(thread: &mut Thread, module: &str, function: &str, argument: &Value) -> PyResult {
    thread.import_from(module, function).and_then(|function| ops::call(thread, &function, [argument]))
}

impl ZoneInfo {
    fn load(thread: &mut Thread, class: &Type, key: &Value, source: Source) -> PyResult {
        let file = match call_library(thread, "zoneinfo._tzpath", "find_tzfile", key)? {
            path if path.is_none() => call_library(thread, "zoneinfo._common", "load_tzdata", key)?,
            path => {
                let (open, mode) = (thread.import_from("io", "open")?, thread.value("rb"));
                ops::call(thread, &open, [&path, &mode])?
            }
        };
        let history = History::read(thread, &file).map_err(|raised| thread.take_exception(raised));
        let closed = ops::call_method(thread, &file, name!(thread, "close"), []);
        let history = closed.and(history.map_err(|error| thread.restore(error)))?;
        Ok(thread.make_as(class, ZoneInfo { key: key.clone(), file: None, source, history }).into())
    }

    fn period(&self, thread: &Thread, moment: &Value) -> PyResult<Option<&Period>> {
        match DateTime::of(moment) {
            Some(moment) => {
                Ok(Some(self.history.at_local(moment.seconds(), moment.civil.year.into(), moment.clock.fold)))
            }
            None if moment.is_none() => Ok(self.history.only_period()),
            None => bail!(thread, TypeError, "argument must be a datetime or None, not {}", moment.class()),
        }
    }

    /// The offset from UTC in microseconds, if `moment` is a `datetime`.
    #[inline]
    pub fn offset_at(&self, thread: &Thread, moment: &Value) -> PyResult<Option<i64>> {
        Ok(self.period(thread, moment)?.map(|period| period.seconds * MILLION))
    }
}

#[methods]
impl ZoneInfo {
    fn __new__(class: &Type, thread: &mut Thread, #[named] key: &Value) -> PyResult {
        let zone = match take_recent(thread, class, key)? {
            Some(zone) => zone.into(),
            None => {
                let cache = weak_cache(thread, class)?;
                match ops::call_method(thread, &cache, name!(thread, "get"), [key, Value::none()])? {
                    missing if missing.is_none() => {
                        let zone = ZoneInfo::load(thread, class, key, Source::Cache)?;
                        ops::call_method(thread, &cache, name!(thread, "setdefault"), [key, &zone])?
                    }
                    known => known,
                }
            }
        };
        if !zone.class().is_subtype(class) {
            let (key, found) = (ops::repr(thread, key)?, zone.class());
            bail!(
                thread,
                RuntimeError,
                "Unexpected instance of {found} in {} weak cache for key {key}",
                class.name(thread)
            );
        }
        if let Some(zone) = zone.exact::<ZoneInfo>() {
            let mut recent = thread.state::<Cache>().recent.borrow_mut();
            recent.push_front(zone.clone());
            recent.truncate(RECENT_ZONES);
        }
        Ok(zone)
    }

    #[classmethod]
    fn __init_subclass__(class: &Type, thread: &mut Thread, _args: Args) -> PyResult<()> {
        new_weak_cache(thread)
            .and_then(|cache| ops::set_attr(thread, &class.to_value(), name!(thread, "_weak_cache"), cache))
    }

    /// The zone, read afresh and not remembered.
    #[classmethod]
    fn no_cache(class: &Type, thread: &mut Thread, #[named] key: &Value) -> PyResult {
        ZoneInfo::load(thread, class, key, Source::Key)
    }

    /// The zone in a binary file of the TZif format. It is not remembered.
    #[classmethod]
    fn from_file(
        class: &Type,
        thread: &mut Thread,
        file_obj: &Value,
        #[named]
        #[default(None)]
        key: Option<Value>,
    ) -> PyResult<Obj<ZoneInfo>> {
        let (history, file) = (History::read(thread, file_obj)?, Some(ops::repr(thread, file_obj)?));
        Ok(thread.make_as(class, ZoneInfo { key: key.unwrap_or_default(), file, source: Source::File, history }))
    }

    /// Forget the zones that have been read, or only those with the given keys.
    #[classmethod]
    fn clear_cache(
        class: &Type,
        thread: &mut Thread,
        #[keyword]
        #[default(None)]
        only_keys: Option<&Value>,
    ) -> PyResult<()> {
        let cache = weak_cache(thread, class)?;
        let Some(keys) = only_keys else {
            thread.state::<Cache>().recent.borrow_mut().retain(|_| !class.is::<ZoneInfo>());
            return ops::call_method(thread, &cache, name!(thread, "clear"), []).map(drop);
        };
        ops::for_each(thread, keys, |thread, key| {
            take_recent(thread, class, &key)?;
            ops::call_method(thread, &cache, name!(thread, "pop"), [&key, Value::none()]).map(drop)
        })
    }

    #[classmethod]
    fn _unpickle(class: &Type, thread: &mut Thread, key: &Value, from_cache: bool) -> PyResult {
        if from_cache { ops::call(thread, &class.to_value(), [key]) } else { ZoneInfo::no_cache(class, thread, key) }
    }

    #[member]
    fn key(&self) -> &Value {
        &self.key
    }

    /// How far the zone is east of UTC at a moment.
    fn utcoffset(&self, thread: &mut Thread, dt: &Value) -> PyResult<Option<Obj<Delta>>> {
        Ok(self.period(thread, dt)?.map(|period| period.offset.clone()))
    }

    /// How much of the offset at a moment is daylight saving.
    fn dst(&self, thread: &mut Thread, dt: &Value) -> PyResult<Option<Obj<Delta>>> {
        Ok(self.period(thread, dt)?.map(|period| period.saving.clone()))
    }

    /// The zone's abbreviation at a moment.
    fn tzname(&self, thread: &mut Thread, dt: &Value) -> PyResult<Option<Value>> {
        Ok(self.period(thread, dt)?.map(|period| period.name.clone()))
    }

    /// The local time for a datetime in this zone whose fields give the time in UTC.
    fn fromutc(this: &Obj<ZoneInfo>, thread: &mut Thread, dt: &Value) -> PyResult {
        let moment = crate::datetime::moment_in(thread, this.as_value(), dt)?;
        let (period, fold) = this.history.at_utc(moment.seconds(), moment.civil.year.into());
        let mut local = moment.shifted(thread, period.offset.total(), moment.zone.clone())?;
        local.clock.fold = fold;
        DateTime::create(thread, dt.class(), local)
    }

    fn __repr__(this: &Obj<ZoneInfo>, thread: &mut Thread) -> PyResult<String> {
        Ok(match this.file.as_ref().filter(|_| this.key.is_none()) {
            Some(file) => format!("{}.from_file({file})", this.as_value().class()),
            None => {
                let key = ops::repr(thread, &this.key)?;
                format!("{}(key={key})", this.as_value().class())
            }
        })
    }

    fn __str__(this: &Obj<ZoneInfo>, thread: &mut Thread) -> PyResult {
        if this.key.is_none() {
            ZoneInfo::__repr__(this, thread).map(|shown| thread.value(shown))
        } else {
            Ok(this.key.clone())
        }
    }

    fn __reduce__(this: &Obj<ZoneInfo>, thread: &mut Thread) -> PyResult {
        if this.source == Source::File {
            let class: Obj<Type> = thread.import_from("pickle", "PicklingError")?.to(thread)?;
            let message = thread.value("Cannot pickle a ZoneInfo file created from a file stream.");
            return Err(thread.raise_call(&class, &[message]));
        }
        let unpickle = ops::get_attr(thread, this.as_value(), name!(thread, "_unpickle"))?;
        Ok(thread.value((unpickle, (&this.key, u8::from(this.source == Source::Cache)))))
    }
}
