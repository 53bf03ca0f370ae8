//! Finding a way to an object from the dict of the module that made it, which names the object in a later run.

use super::OUTSIDE;
use crate::state::{follow, link_to, parts};
use crate::trace::Link;
use hashbrown::{HashMap, HashSet};
use pyvm_vm::prelude::*;
use pyvm_vm::types::{Code, FrameObject};
use std::collections::VecDeque;

/// How many objects one search of every module may visit.
const MOST_VISITS: usize = 100_000;

/// By id, since a reference would keep the object alive. A way is checked before it is used.
#[derive(Default)]
pub struct Places {
    ways: HashMap<u64, (u64, Link<'static>)>,
    /// The names of modules, by the ids of their dicts.
    roots: HashMap<u64, String>,
    /// The size of `sys.modules` when those were listed.
    listed: usize,
}

/// A module's name, and each link from its dict with the object that that leads to.
pub type Way = (String, Value, Vec<(Link<'static>, Value)>);

/// An instance's dict belongs to whoever made the instance, though it is made when someone first asks.
pub fn dict_of(thread: &Thread, object: &Value) -> Option<Obj<Dict>> {
    let (is_new, dict) = (object.existing_dict().is_none(), object.instance_dict(thread)?);
    if is_new {
        thread.heap().set_owner(dict.as_value(), thread.heap().owner_of(object));
    }
    Some(dict)
}

fn children(thread: &mut Thread, object: &Value) -> Vec<(Link<'static>, Value)> {
    let mut found = Vec::from_iter(dict_of(thread, object).map(|dict| (Link::Attributes, dict.into())));
    if let Some(dict) = object.downcast::<Dict>().or_else(|| Some(object.downcast::<Type>()?.dict(thread))) {
        found.extend(dict.table.get(thread).iter().filter_map(|(key, value)| Some((link_to(key)?, value.clone()))));
    }
    found.extend((0..).map(Link::Nth).zip(parts(thread, object)));
    found
}

impl Places {
    fn list_roots(&mut self, thread: &Thread) {
        self.listed = thread.modules().len(thread);
        self.roots.clear();
        for (name, module) in thread.modules().table.get(thread).iter() {
            if let (Some(name), Some(module)) = (name.exact::<Str>(), module.downcast::<Module>()) {
                self.roots.entry(module.dict.as_value().id()).or_insert_with(|| name.to_string());
            }
        }
    }

    /// The name of the module whose dict this is.
    pub fn module_of(&mut self, thread: &Thread, dict: &Value) -> Option<&str> {
        dict.exact::<Dict>()?.get_name(thread, name!(thread, "__spec__"))?;
        if self.listed != thread.modules().len(thread) || !self.roots.contains_key(&dict.id()) {
            self.list_roots(thread);
        }
        self.roots.get(&dict.id()).map(String::as_str)
    }

    fn explore(&mut self, thread: &mut Thread, root: Value, owners: &[u32], seen: &mut HashSet<u64>) {
        let mut waiting = VecDeque::from([root]);
        while let Some(object) = waiting.pop_front().filter(|_| seen.len() < MOST_VISITS) {
            for (link, child) in children(thread, &object) {
                let is_leaf = child.reference_count().is_none()
                    || !child.class().layout().is_traced()
                    || child.downcast::<Module>().is_some()
                    || child.class().is::<Code>()
                    || child.class().is::<FrameObject>()
                    || self.roots.contains_key(&child.id());
                if !is_leaf && owners.contains(&thread.heap().owner_of(&child)) && seen.insert(child.id()) {
                    self.ways.insert(child.id(), (object.id(), link));
                    waiting.push_back(child);
                }
            }
        }
    }

    fn known_way(&self, thread: &mut Thread, object: &Value) -> Option<Way> {
        let (mut id, mut links) = (object.id(), Vec::new());
        while !self.roots.contains_key(&id) {
            let (parent, link) = self.ways.get(&id).filter(|_| links.len() < 32)?;
            links.push(link.clone());
            id = *parent;
        }
        let name = self.roots[&id].clone();
        let root = crate::state::loaded(thread, &name)?.downcast::<Module>()?.dict.to_value();
        let (mut here, mut way) = (root.clone(), Vec::new());
        for link in links.into_iter().rev() {
            here = follow(thread, &here, &link)?;
            way.push((link, here.clone()));
        }
        here.is(object).then_some((name, root, way))
    }

    /// `home` is the dict of the module that made the object, if that is known.
    pub fn find(&mut self, thread: &mut Thread, object: &Value, home: Option<Value>) -> Option<Way> {
        if self.module_of(thread, object).is_none() && self.listed != thread.modules().len(thread) {
            self.list_roots(thread);
        }
        let owner = thread.heap().owner_of(object);
        if let Some(way) = self.known_way(thread, object) {
            return Some(way);
        } else if let Some(home) = home {
            self.explore(thread, home, &[owner], &mut HashSet::new());
            if let Some(way) = self.known_way(thread, object) {
                return Some(way);
            }
        }
        // A module comes before those that import from it, except for the program itself.
        let modules = thread
            .modules()
            .table
            .get(thread)
            .iter()
            .filter_map(|(name, module)| Some((name, module.downcast::<Module>()?)));
        let mut dicts: Vec<_> =
            modules.map(|(name, module)| (name.is_text("__main__"), module.dict.to_value())).collect();
        dicts.sort_by_key(|(is_main, _)| *is_main);
        let mut seen = HashSet::new();
        for (_, dict) in dicts {
            self.explore(thread, dict, &[0, OUTSIDE, owner], &mut seen);
            if seen.contains(&object.id()) {
                break;
            }
        }
        self.known_way(thread, object)
    }
}
