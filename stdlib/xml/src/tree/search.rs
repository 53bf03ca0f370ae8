//! Finding elements, and walking through all those below one.

use super::Element;
use pyvm_vm::prelude::*;

/// Whether a path is just a tag, which needs no help from `ElementPath`.
fn is_plain_tag(path: &Value) -> bool {
    let Some(text) = path.downcast::<Str>().map(|path| path.text()) else { return false };
    let is_at = |index, wanted: u8| text.get(index) == Some(wanted.into());
    if is_at(0, b'{') && (is_at(1, b'}') || is_at(1, b'*') && is_at(2, b'}')) {
        return false;
    }
    let mut is_in_namespace = false;
    text.chars().all(|code| {
        match u8::try_from(code) {
            Ok(brace @ (b'{' | b'}')) => is_in_namespace = brace == b'{',
            Ok(b'/' | b'*' | b'[' | b'@' | b'.') => return is_in_namespace,
            _ => {}
        }
        true
    })
}

fn by_path<const N: usize>(thread: &mut Thread, function: &Obj<Str>, args: [&Value; N]) -> PyResult {
    let paths = thread.import("xml.etree.ElementPath")?;
    ops::call_method(thread, &paths, function, args)
}

impl Element {
    /// The next child with this tag, from an index that is moved past it.
    fn next_tagged(&self, thread: &mut Thread, tag: &Value, index: &mut usize) -> PyResult<Option<Obj<Element>>> {
        while let Some(child) = self.child(thread, *index) {
            *index += 1;
            if ops::equal(thread, &child.tag.get(), tag)? {
                return Ok(Some(child));
            }
        }
        Ok(None)
    }
}

#[methods(search)]
impl Element {
    /// Return the first element that a tag or a path matches, or None.
    fn find(
        this: &Obj<Self>,
        thread: &mut Thread,
        #[named] path: &Value,
        #[default(Value::none())] namespaces: &Value,
    ) -> PyResult {
        if !namespaces.is_none() || !is_plain_tag(path) {
            return by_path(thread, name!(thread, "find"), [this.as_value(), path, namespaces]);
        }
        this.next_tagged(thread, path, &mut 0).map(|child| thread.value(child))
    }

    /// Return the text of the first element that a tag or a path matches, or the default if none does.
    fn findtext(
        this: &Obj<Self>,
        thread: &mut Thread,
        #[named] path: &Value,
        #[default(Value::none())] default: &Value,
        #[default(Value::none())] namespaces: &Value,
    ) -> PyResult {
        if !namespaces.is_none() || !is_plain_tag(path) {
            return by_path(thread, name!(thread, "findtext"), [this.as_value(), path, default, namespaces]);
        }
        let text = this.next_tagged(thread, path, &mut 0)?.map(|child| child.text.get());
        Ok(text.map_or_else(|| default.clone(), |text| if text.is_none() { Str::empty().into() } else { text }))
    }

    /// Return a list of the elements that a tag or a path matches.
    fn findall(
        this: &Obj<Self>,
        thread: &mut Thread,
        #[named] path: &Value,
        #[default(Value::none())] namespaces: &Value,
    ) -> PyResult {
        if !namespaces.is_none() || !is_plain_tag(path) {
            return by_path(thread, name!(thread, "findall"), [this.as_value(), path, namespaces]);
        }
        let (mut found, mut index) = (Vec::<Value>::new(), 0);
        while let Some(child) = this.next_tagged(thread, path, &mut index)? {
            found.push(child.into());
        }
        Ok(thread.value(found))
    }

    /// Iterate over the elements that a tag or a path matches.
    fn iterfind(
        this: &Value,
        thread: &mut Thread,
        #[named] path: &Value,
        #[default(Value::none())] namespaces: &Value,
    ) -> PyResult {
        by_path(thread, name!(thread, "iterfind"), [this, path, namespaces])
    }

    /// Iterate over this element and all below it, or over those with a tag.
    fn iter(
        this: Obj<Self>,
        thread: &mut Thread,
        #[named]
        #[default(None)]
        tag: Option<Value>,
    ) -> Obj<Walk> {
        let tag = tag.filter(|tag| !tag.is_text("*"));
        thread.make(Walk { root: Field::new(Some(this)), path: Guarded::default(), tag, gives_text: false })
    }

    /// Iterate over the text inside this element.
    fn itertext(this: Obj<Self>, thread: &mut Thread) -> Obj<Walk> {
        thread.make(Walk { root: Field::new(Some(this)), path: Guarded::default(), tag: None, gives_text: true })
    }
}

#[derive(pyvm_vm::Trace)]
struct Level {
    parent: Obj<Element>,
    next: usize,
}

/// An iterator over a tree, in the order of its document.
#[class(name = "_elementtree._element_iterator")]
pub struct Walk {
    /// `None` once it has been entered.
    root: Field<Option<Obj<Element>>>,
    path: Guarded<Vec<Level>>,
    tag: Option<Value>,
    gives_text: bool,
}

impl Walk {
    /// Enters the next element, or leaves one. Gives it, and whether it was entered.
    fn advance(&self, thread: &mut Thread) -> Option<(Obj<Element>, bool)> {
        let next = self
            .root
            .take()
            .or_else(|| self.path.get(thread).last().and_then(|level| level.parent.child(thread, level.next)));
        let path = self.path.edit(thread);
        let Some(element) = next else {
            return path.pop().filter(|_| !path.is_empty()).map(|level| (level.parent, false));
        };
        path.last_mut().into_iter().for_each(|level| level.next += 1);
        path.push(Level { parent: element.clone(), next: 0 });
        Some((element, true))
    }
}

#[methods]
impl Walk {
    #[next]
    fn next(&self, thread: &mut Thread) -> PyResult<Option<Value>> {
        while let Some((element, is_entered)) = self.advance(thread) {
            if self.gives_text {
                // A comment or a processing instruction has a function for its tag.
                let (text, tag) = (if is_entered { element.text.get() } else { element.tail.get() }, element.tag.get());
                if (!is_entered || tag.is_none() || tag.is_instance::<Str>()) && text.to::<bool>(thread)? {
                    return Ok(Some(text));
                }
            } else if is_entered
                && self.tag.as_ref().map_or(Ok(true), |tag| ops::equal(thread, &element.tag.get(), tag))?
            {
                return Ok(Some(element.into()));
            }
        }
        Ok(None)
    }
}
