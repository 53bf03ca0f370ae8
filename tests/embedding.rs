//! The parts of the embedding API that only Rust hosts have. `capi/tests` covers the rest.

use pyvm::embed::{ErrorKind, Options, Result, Value, Vm};
use pyvm::field;
use std::sync::Arc;

#[derive(Default)]
struct Ship {
    speed: f32,
    crew: u8,
    _life: Arc<()>,
}

#[test]
fn classes_hold_rust_values() -> Result<()> {
    let (vm, life) = (Vm::new(Options::default())?, Arc::new(()));
    let fleet = vm.module("fleet")?;
    let class = vm.class::<Ship>(fleet, "Ship")?;
    vm.field(class, "speed", field!(Ship, speed))?;
    vm.field(class, "crew", field!(Ship, crew).read_only())?;
    vm.function(class, "hire(self, count: int = 1) -> int", |vm, args| {
        let count = vm.to_int(args[1])? as u8;
        vm.with_data(args[0], |ship: &mut Ship| {
            ship.crew += count;
            i64::from(ship.crew).into()
        })
    })?;
    let script = vm.run("def sail(ship):\n ship.speed *= 2\n return ship.hire(count=3) + ship.crew", "sail.py")?;
    let [first, second] = [(); 2].map(|()| vm.instance(class, Ship { speed: 1.5, crew: 4, _life: life.clone() }));
    let (first, second) = (first?, second?);
    assert_eq!(vm.call_method(script, "sail", &[first])?, Value::Int(14));
    assert_eq!(vm.with_data(first, |ship: &mut Ship| ship.speed)?, 3.0);

    assert_eq!(vm.with_data(first, |_: &mut u8| ()).unwrap_err().class(), "TypeError");
    assert_eq!(vm.instance(class, 0u8).unwrap_err().class(), "TypeError");
    vm.with_data(first, |_: &mut Ship| {
        assert_eq!(vm.get(first, "speed").unwrap_err().class(), "RuntimeError");
        assert_eq!(vm.invalidate(first).unwrap_err().kind(), ErrorKind::Misuse);
        assert!(vm.with_data(first, |_: &mut Ship| ()).is_err());
    })?;
    vm.invalidate(second)?;
    assert_eq!(Arc::strong_count(&life), 2);
    drop(vm);
    assert_eq!(Arc::strong_count(&life), 1);
    Ok(())
}

#[test]
fn a_panic_in_the_host_is_an_exception() -> Result<()> {
    let vm = Vm::new(Options::default())?;
    vm.function(vm.import("__main__")?, "explode()", |_, _| panic!("bang"))?;
    let error = vm.eval("explode()").unwrap_err();
    assert_eq!((error.class(), error.message()), ("SystemError", "panic: bang"));
    let calls = std::rc::Rc::new(std::cell::Cell::new(0));
    let counted = calls.clone();
    vm.number_function(vm.import("__main__")?, "below(x: float)", move |args| {
        counted.update(|count| count + 1);
        if args[0] < 100.0 { args[0] } else { panic!("bang") }
    })?;
    assert_eq!(vm.eval("[below(x) for x in range(200)]").unwrap_err().class(), "SystemError");
    assert_eq!((calls.get(), vm.eval("below(2)")?), (101, Value::Float(2.0)));
    Ok(())
}

#[test]
fn a_scope_releases_its_handles() -> Result<()> {
    let vm = Vm::new(Options::default())?;
    let (lost, kept) = vm.scope(|| Ok((vm.string("lost")?, vm.keep(vm.string("képt")?)?)))?;
    assert_eq!(vm.to_string(lost).unwrap_err().kind(), ErrorKind::Misuse);
    assert_eq!(vm.to_string(kept)?, "képt");
    Ok(())
}

#[test]
fn memory_is_shared() -> Result<()> {
    let vm = Vm::new(Options::default())?;
    let view = vm.share(vec![1, 2, 3], b'B')?;
    vm.set_item(view, 0.into(), 9.into())?;
    vm.with_memory(view, |bytes| {
        bytes[2] = bytes[0] + 1;
        assert!(vm.len(view).is_err());
    })?;
    assert_eq!(vm.to_bytes(view)?, [9, 2, 10]);
    Ok(())
}

#[test]
fn a_memory_limit_that_nothing_would_enforce_is_refused() -> Result<()> {
    let vm = Vm::new(Options::default())?;
    assert_eq!(vm.set_memory_limit(Some(1 << 20)).unwrap_err().kind(), ErrorKind::Misuse);
    Ok(())
}
