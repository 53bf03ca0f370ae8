//! `cargo xtask check-handlers`: finds instruction handlers that call their successor.
//!
//! Threaded dispatch relies on the compiler turning each handler's last call into a jump. Where it does not,
//! the native stack grows with every instruction run.

use std::collections::HashSet;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use crate::workspace::build_release;

const HANDLER_MODULE: &str = "pyvm_vm::interpreter::dispatch::handlers::";

#[derive(clap::Args)]
pub struct Options {
    /// Check this binary instead of running `cargo build --release`
    binary: Option<PathBuf>,
}

pub fn run(options: Options) -> Result<()> {
    check(&options.binary.map_or_else(build_release, Ok)?)
}

pub fn check(binary: &Path) -> Result<()> {
    ensure!(cfg!(target_arch = "x86_64"), "check-handlers reads x86-64 code only, and this machine is not x86-64");

    let mut objdump = Command::new("objdump")
        .args(["-d", "--no-show-raw-insn", "-C", "--"])
        .arg(binary)
        .env("LC_ALL", "C")
        .stdout(Stdio::piped())
        .spawn()
        .context("cannot run objdump, which comes with binutils")?;
    let listing = BufReader::new(objdump.stdout.take().context("objdump has no output")?);
    let handlers = read_handlers(listing)?;
    ensure!(objdump.wait()?.success(), "objdump cannot read {}", binary.display());
    ensure!(!handlers.is_empty(), "{} has no function in {HANDLER_MODULE}; is it stripped?", binary.display());

    let mut faulty = 0;
    for handler in &handlers {
        let calls = handler.suspect_calls();
        for call in &calls {
            eprintln!("{}\n    {}: call {}", handler.name, call.address, call.operands);
        }
        faulty += usize::from(!calls.is_empty());
    }
    ensure!(faulty == 0, "{faulty} of {} handlers may call another", handlers.len());
    println!("None of the {} handlers calls another.", handlers.len());
    Ok(())
}

struct Handler {
    name: String,
    instructions: Vec<Instruction>,
}

/// One line of a listing in AT&T syntax, where the destination is the last operand.
struct Instruction {
    address: String,
    mnemonic: String,
    operands: String,
    names_handler: bool,
}

fn read_handlers(listing: impl BufRead) -> Result<Vec<Handler>> {
    let mut handlers: Vec<Handler> = Vec::new();
    let mut inside_handler = false;
    for line in listing.lines() {
        let line = line?;
        if let Some((_, format)) = line.split_once(":     file format ") {
            ensure!(format.ends_with("x86-64"), "check-handlers reads x86-64 code only, not {format}");
        } else if let Some((_, name)) = line.strip_suffix(">:").and_then(|heading| heading.split_once(" <")) {
            inside_handler = name.contains(HANDLER_MODULE);
            if inside_handler {
                handlers.push(Handler { name: name.to_owned(), instructions: Vec::new() });
            }
        } else if inside_handler && let Some(handler) = handlers.last_mut() {
            handler.instructions.extend(Instruction::parse(&line));
        }
    }
    Ok(handlers)
}

impl Instruction {
    fn parse(line: &str) -> Option<Self> {
        let (address, text) = line.split_once(":\t")?;
        let mut words = text.split_whitespace().skip_while(|word| ["notrack", "bnd", "addr32"].contains(word));
        Some(Self {
            address: address.trim().to_owned(),
            mnemonic: words.next()?.to_owned(),
            operands: words.next().unwrap_or_default().to_owned(),
            names_handler: text.contains(HANDLER_MODULE),
        })
    }

    /// The register that this instruction fills with a word of the GOT, if it does so.
    fn register_loaded_from_got(&self) -> Option<&str> {
        let (_, register) = self.operands.split_once("(%rip),")?;
        matches!(&*self.mnemonic, "mov" | "movq").then_some(register)
    }

    /// Where an indirect call finds its target.
    fn indirect_callee(&self) -> Option<&str> {
        self.operands.strip_prefix('*').filter(|_| matches!(&*self.mnemonic, "call" | "callq"))
    }

    /// The register that this instruction overwrites with anything else. A `pop` belongs to an epilogue, so the
    /// code below it is not reached through it.
    fn overwritten_register(&self) -> Option<&str> {
        let (_, destination) = self.operands.rsplit_once(',')?;
        (!self.mnemonic.starts_with("cmp") && !self.mnemonic.starts_with("test")).then_some(destination)
    }
}

impl Handler {
    /// The calls of a handler, or of a target that is not fixed at link time. The listing is read in address order, so a register
    /// counts as holding a GOT entry from its load to the next instruction that overwrites it.
    fn suspect_calls(&self) -> Vec<&Instruction> {
        let mut from_got = HashSet::new();
        let mut calls = Vec::new();
        for instruction in &self.instructions {
            if instruction.names_handler && instruction.mnemonic.starts_with("call") {
                calls.push(instruction);
            } else if let Some(callee) = instruction.indirect_callee() {
                if !callee.ends_with("(%rip)") && !from_got.contains(callee) {
                    calls.push(instruction);
                }
            } else if let Some(register) = instruction.register_loaded_from_got() {
                from_got.insert(register);
            } else if let Some(register) = instruction.overwritten_register() {
                from_got.remove(register);
            }
        }
        calls
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The operands of the calls that are refused in a handler made of `instructions`.
    fn refused(instructions: &[&str]) -> Vec<String> {
        let body: String = instructions.iter().map(|text| format!("   1f40:\t{text}\n")).collect();
        let listing = format!(
            "\npyvm:     file format elf64-x86-64\n\n0000000000001f40 <{HANDLER_MODULE}add>:\n{body}\n\
             0000000000002000 <other::function>:\n   2000:\tcall   *%rax\n"
        );
        let [handler] = &read_handlers(listing.as_bytes()).unwrap()[..] else { panic!("expected one handler") };
        handler.suspect_calls().iter().map(|call| call.operands.clone()).collect()
    }

    #[test]
    fn jumps_and_fixed_calls_pass() {
        let code = ["call   2000 <free>", "call   *0x2f0a(%rip)        # 4f50 <memcpy>", "jmp    *0x10(%rdi)", "ret"];
        assert!(refused(&code).is_empty());
    }

    #[test]
    fn a_direct_call_of_a_handler_fails() {
        assert_eq!(refused(&[&format!("call   3000 <{HANDLER_MODULE}free>")]), ["3000"]);
    }

    #[test]
    fn calls_through_registers_and_memory_fail() {
        let code = ["call   *%rax", "callq  *0x10(%rdi)", "notrack call *(%rcx,%rax,8)"];
        assert_eq!(refused(&code), ["*%rax", "*0x10(%rdi)", "*(%rcx,%rax,8)"]);
    }

    #[test]
    fn a_register_loaded_from_the_got_passes_until_it_is_overwritten() {
        let load = "mov    0x2f0a(%rip),%r14        # 4f50 <memcpy>";
        assert!(refused(&[load, "call   *%r14", "cmp    %rax,%r14", "pop    %r14", "call   *%r14"]).is_empty());
        assert_eq!(refused(&[load, "mov    0x10(%rdi),%r14", "call   *%r14"]), ["*%r14"]);
        assert_eq!(refused(&[load, "call   *0x8(%r14)"]), ["*0x8(%r14)"]);
    }

    #[test]
    fn other_architectures_are_refused() {
        assert!(read_handlers("pyvm:     file format elf64-littleaarch64\n".as_bytes()).is_err());
    }
}
