//! The wrapper that `lru_cache` and `cache` put around a function.

use pyvm_vm::prelude::*;
use pyvm_vm::types::dict::Table;
use std::{cell::Cell, ops::ControlFlow};

#[derive(Trace)]
struct Link {
    key: Value,
    hash: i64,
    result: Value,
    older: usize,
    newer: usize,
}

/// The remembered calls, in a ring ordered by their last use. The oldest follows the newest.
#[derive(Default, Trace)]
struct Ring {
    links: Vec<Link>,
    newest: usize,
}

impl Ring {
    /// Puts the link at `place`, which is not in the ring, in it as the newest.
    fn attach(&mut self, place: usize) {
        let (older, newer) = (self.newest, self.links[self.newest].newer);
        (self.links[place].older, self.links[place].newer) = (older, newer);
        (self.links[older].newer, self.links[newer].older, self.newest) = (place, place, place);
    }

    /// Makes the link at `place` the newest, and gives its result.
    fn refresh(&mut self, place: usize) -> Value {
        if place != self.newest {
            let Link { older, newer, .. } = self.links[place];
            (self.links[older].newer, self.links[newer].older) = (newer, older);
            self.attach(place);
        }
        self.links[place].result.clone()
    }

    /// Remembers a call. Gives its place, and the hash of the key that it displaced if the ring was full.
    fn insert(&mut self, limit: usize, key: Value, hash: i64, result: Value) -> (usize, Option<i64>) {
        if self.links.len() < limit {
            self.links.push(Link { key, hash, result, older: 0, newer: 0 });
            self.attach(self.links.len() - 1);
            return (self.newest, None);
        }
        self.newest = self.links[self.newest].newer;
        let link = &mut self.links[self.newest];
        (link.key, link.result) = (key, result);
        (self.newest, Some(std::mem::replace(&mut link.hash, hash)))
    }
}

/// Wraps a function so that it remembers its results for the most recently used arguments.
#[class(name = "functools._lru_cache_wrapper", dict, weakrefs)]
pub struct Cache {
    function: Value,
    limit: Option<usize>,
    is_typed: bool,
    info_class: Value,
    /// For each key its place in the ring, or with no limit its result.
    known: Dict,
    ring: Guarded<Ring>,
    /// Goes between a key's positional and keyword arguments.
    separator: Value,
    hits: Cell<u64>,
    misses: Cell<u64>,
}

impl Cache {
    #[inline]
    fn key(&self, thread: &Thread, args: Args) -> Value {
        match (args.values, args.names) {
            ([only], None) if !self.is_typed && (only.class().is::<Int>() || only.class().is::<Str>()) => only.clone(),
            (values, None) if !self.is_typed => Tuple::from_slice(thread, values).into(),
            (values, names) => {
                let mut parts = args.positional().to_vec();
                parts.extend(names.map(|_| self.separator.clone()));
                parts.extend(args.keywords().flat_map(|(name, value)| [name.to_value(), value.clone()]));
                parts.extend(values.iter().filter(|_| self.is_typed).map(|value| value.class().to_value()));
                Tuple::from_vec(thread, parts).into()
            }
        }
    }

    fn remember(&self, thread: &mut Thread, key: Value, hash: i64, result: Value) -> PyResult<()> {
        let Some(limit) = self.limit else { return self.known.set_hashed(thread, key, hash, result) };
        // The function may have made the same call itself.
        if self.known.find(thread, &key, hash)?.is_some() {
            return Ok(());
        }
        let (place, displaced) = self.ring.edit(thread).insert(limit, key.clone(), hash, result);
        let place = thread.value(place);
        let table = self.known.table.edit(thread);
        let holds_place = |position, _: &Value, value: &Value| {
            if value.is(&place) { ControlFlow::Break(position) } else { ControlFlow::Continue(()) }
        };
        if let Some(position) = displaced.and_then(|hash| table.probe(hash, holds_place)) {
            table.remove_at(position);
        }
        table.push(hash, key, place);
        Ok(())
    }
}

#[methods]
impl Cache {
    fn __new__(
        class: &Type,
        thread: &mut Thread,
        #[named] user_function: Value,
        maxsize: &Value,
        typed: bool,
        cache_info_type: Value,
    ) -> PyResult<Obj<Self>> {
        if !ops::is_callable(thread, &user_function) {
            bail!(thread, TypeError, "the first argument must be callable");
        }
        if !maxsize.is_none() && !maxsize.class().has_special(thread, Special::Index) {
            bail!(thread, TypeError, "maxsize should be integer or None");
        }
        let limit = maxsize.to::<Option<isize>>(thread)?.map(|limit| limit.max(0) as usize);
        let ((known, ring, hits, misses), separator) = (Default::default(), thread.make(Object).into());
        let (function, info_class) = (user_function, cache_info_type);
        Ok(thread.make_as(
            class,
            Cache { function, limit, is_typed: typed, info_class, known, ring, separator, hits, misses },
        ))
    }

    fn __call__(&self, thread: &mut Thread, args: Args) -> PyResult {
        if self.limit == Some(0) {
            self.misses.update(|misses| misses + 1);
            return ops::call_args(thread, &self.function, args);
        }
        let key = self.key(thread, args);
        let hash = ops::hash(thread, &key)?;
        if let Some(found) = self.known.get_hashed(thread, &key, hash)? {
            self.hits.update(|hits| hits + 1);
            return Ok(self
                .limit
                .and(found.as_small_int())
                .map_or(found, |place| self.ring.edit(thread).refresh(place as usize)));
        }
        self.misses.update(|misses| misses + 1);
        let result = ops::call_args(thread, &self.function, args)?;
        self.remember(thread, key, hash, result.clone()).map(|()| result)
    }

    fn __get__(
        this: Value,
        thread: &mut Thread,
        instance: Option<Value>,
        #[default(None)] _owner: Option<&Value>,
    ) -> Value {
        super::bind(thread, this, instance)
    }

    /// The counts of hits and misses, the limit and the number of results remembered.
    fn cache_info(&self, thread: &mut Thread) -> PyResult {
        let (hits, misses) = (thread.value(self.hits.get()), thread.value(self.misses.get()));
        let (limit, len) = (thread.value(self.limit), thread.value(self.known.len(thread)));
        ops::call(thread, &self.info_class, [&hits, &misses, &limit, &len])
    }

    /// Forget every result, and reset the counts.
    fn cache_clear(&self, thread: &mut Thread) {
        *self.known.table.edit(thread) = Table::default();
        *self.ring.edit(thread) = Ring::default();
        self.hits.set(0);
        self.misses.set(0);
    }

    fn __reduce__(this: &Value, thread: &mut Thread) -> PyResult {
        ops::get_attr(thread, this, name!(thread, "__qualname__"))
    }

    fn __copy__(this: Value) -> Value {
        this
    }

    fn __deepcopy__(this: Value, _memo: &Value) -> Value {
        this
    }
}
