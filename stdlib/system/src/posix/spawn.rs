//! Starting a program without copying this process, and waiting for children.
#![allow(unsafe_code)]

use super::process::{environment_entries, program_arguments};
use super::scheduling;
use crate::call::{checked, or_raise, retry, returned};
use crate::path::Path;
use crate::{resource, signal};
use pyvm_vm::prelude::*;
use pyvm_vm::struct_sequence;

struct_sequence! {
    /// How a child changed.
    pub struct WaitResult = "posix.waitid_result" ["si_pid", "si_uid", "si_signo", "si_status", "si_code"]
}

/// Boxed, since the C library does not say that these may move.
struct Settings(Box<(libc::posix_spawn_file_actions_t, libc::posix_spawnattr_t)>);

impl Drop for Settings {
    fn drop(&mut self) {
        // SAFETY: both are initialized.
        unsafe {
            libc::posix_spawn_file_actions_destroy(&mut self.0.0);
            libc::posix_spawnattr_destroy(&mut self.0.1);
        }
    }
}

impl Settings {
    fn new() -> Settings {
        // SAFETY: both are plain data, which the calls initialize.
        unsafe {
            let mut settings = Settings(Box::new(std::mem::zeroed()));
            libc::posix_spawn_file_actions_init(&mut settings.0.0);
            libc::posix_spawnattr_init(&mut settings.0.1);
            settings
        }
    }

    fn add_action(&mut self, thread: &mut Thread, action: &Value) -> PyResult<()> {
        let Some([kind, details @ ..]) = action.downcast::<Tuple>().map(|action| action.items()) else {
            bail!(thread, TypeError, "Each file_actions element must be a non-empty tuple");
        };
        let actions = &mut self.0.0;
        // SAFETY: the actions are initialized, and the path is a C string, which is copied.
        let code = unsafe {
            match (kind.to::<i64>(thread)?, details) {
                (0, [fd, path, flags, mode]) => {
                    let path: Path = path.to(thread)?;
                    libc::posix_spawn_file_actions_addopen(
                        actions,
                        fd.to(thread)?,
                        path.name().as_ptr(),
                        flags.to(thread)?,
                        mode.to(thread)?,
                    )
                }
                (1, [fd]) => libc::posix_spawn_file_actions_addclose(actions, fd.to(thread)?),
                (2, [fd, copy]) => libc::posix_spawn_file_actions_adddup2(actions, fd.to(thread)?, copy.to(thread)?),
                (0..=2, _) => bail!(thread, TypeError, "A file_action tuple has the wrong number of elements"),
                _ => bail!(thread, TypeError, "Unknown file_actions identifier"),
            }
        };
        or_raise(thread, returned(code))
    }

    fn set_option(&mut self, thread: &mut Thread, name: &str, value: &Value) -> PyResult<i32> {
        let attributes = &mut self.0.1;
        // SAFETY: the attributes are initialized, and copy what they are given.
        let (code, flags) = unsafe {
            match name {
                "file_actions" | "setpgroup" | "scheduler" if value.is_none() => (0, 0),
                "file_actions" => {
                    ops::collect(thread, value)?.iter().try_for_each(|action| self.add_action(thread, action))?;
                    (0, 0)
                }
                "setpgroup" => {
                    (libc::posix_spawnattr_setpgroup(attributes, value.to(thread)?), libc::POSIX_SPAWN_SETPGROUP)
                }
                "resetids" => (0, if value.to(thread)? { libc::POSIX_SPAWN_RESETIDS } else { 0 }),
                "setsid" => (0, if value.to(thread)? { libc::POSIX_SPAWN_SETSID.into() } else { 0 }),
                "setsigmask" => (
                    libc::posix_spawnattr_setsigmask(attributes, &signal::to_signal_set(thread, value)?),
                    libc::POSIX_SPAWN_SETSIGMASK,
                ),
                "setsigdef" => (
                    libc::posix_spawnattr_setsigdefault(attributes, &signal::to_signal_set(thread, value)?),
                    libc::POSIX_SPAWN_SETSIGDEF,
                ),
                "scheduler" => {
                    let Some([policy, parameters]) = value.downcast::<Tuple>().map(|pair| pair.items()) else {
                        bail!(thread, TypeError, "scheduler must be a tuple or None");
                    };
                    libc::posix_spawnattr_setschedparam(attributes, &scheduling::parameters(thread, parameters)?);
                    match policy.to(thread)? {
                        Some(policy) => {
                            (libc::posix_spawnattr_setschedpolicy(attributes, policy), libc::POSIX_SPAWN_SETSCHEDULER)
                        }
                        None => (0, libc::POSIX_SPAWN_SETSCHEDPARAM),
                    }
                }
                _ => bail!(thread, TypeError, "posix_spawn() got an unexpected keyword argument '{name}'"),
            }
        };
        or_raise(thread, returned(code)).map(|()| flags)
    }
}

fn spawn(thread: &mut Thread, args: Args, searches: bool) -> PyResult<i32> {
    let [path, argv, env] = args.positional() else {
        bail!(
            thread,
            TypeError,
            "posix_spawn() takes exactly 3 positional arguments ({} given)",
            args.positional().len()
        );
    };
    let (path, arguments) = (path.to::<Path>(thread)?, program_arguments(thread, "posix_spawn", argv)?);
    let variables = if env.is_none() { super::environment(thread)?.into() } else { env.clone() };
    let (variables, mut settings, mut flags, mut child) =
        (environment_entries(thread, &variables)?, Settings::new(), 0, 0);
    for (name, value) in args.keywords() {
        flags |= settings.set_option(thread, &name.to_string(), value)?;
    }
    audit!(thread, "os.posix_spawn", &path.object, argv, env);
    let call = if searches { libc::posix_spawnp } else { libc::posix_spawn };
    // SAFETY: the settings are initialized, the path is a C string, and the arrays end with a null pointer.
    let code = unsafe {
        libc::posix_spawnattr_setflags(&mut settings.0.1, flags as i16);
        let [arguments, variables] = [&arguments, &variables].map(|array| array.pointers().as_ptr().cast());
        call(&mut child, path.name().as_ptr(), &settings.0.0, &settings.0.1, arguments, variables)
    };
    returned(code).map(|()| child).map_err(|errno| thread.os_error(errno.into(), Some(&path.object)))
}

pub struct Spawn;

#[functions("posix")]
impl Spawn {
    /// Start the program at a path with the given arguments and environment, and return its id.
    fn posix_spawn(thread: &mut Thread, args: Args) -> PyResult<i32> {
        spawn(thread, args, false)
    }

    /// As posix_spawn(), looking for the program on PATH.
    fn posix_spawnp(thread: &mut Thread, args: Args) -> PyResult<i32> {
        spawn(thread, args, true)
    }

    /// Wait for any child, and return its id, its wait status and what it used.
    fn wait3(thread: &mut Thread, #[named] options: i32) -> PyResult<(i32, i32, Value)> {
        Spawn::wait4(thread, -1, options)
    }

    /// Wait for a child, and return its id, its wait status and what it used.
    fn wait4(thread: &mut Thread, #[named] pid: i32, options: i32) -> PyResult<(i32, i32, Value)> {
        // SAFETY: zeros make a valid `rusage`.
        let (mut status, mut usage) = (0, unsafe { std::mem::zeroed() });
        // SAFETY: both are valid to write.
        let child = retry(thread, None, || checked(unsafe { libc::wait4(pid, &mut status, options, &mut usage) }))?;
        Ok((child, status, resource::usage_value(thread, &usage)))
    }

    /// Wait for a child to change, and say how it did. Return None if none has and WNOHANG is given.
    fn waitid(thread: &mut Thread, idtype: u32, id: i32, options: i32) -> PyResult<Option<Value>> {
        // SAFETY: zeros make a valid `siginfo_t`, which is valid to write, and which the call fills in for a child.
        let fields = unsafe {
            let mut change: libc::siginfo_t = std::mem::zeroed();
            retry(thread, None, || checked(libc::waitid(idtype, id as u32, &mut change, options)))?;
            [
                change.si_pid().into(),
                i64::from(change.si_uid()),
                change.si_signo.into(),
                change.si_status().into(),
                change.si_code.into(),
            ]
        };
        Ok((fields[0] != 0).then(|| WaitResult::create(thread, &fields.map(|field| thread.value(field)))))
    }
}
