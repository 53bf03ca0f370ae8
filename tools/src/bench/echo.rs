//! `cargo xtask bench echo`: an asyncio TCP echo server on loopback. This program is the client.

use std::io::{Read, Write};
use std::net::{Ipv4Addr, TcpStream};
use std::path::Path;
use std::time::{Duration, Instant};
use std::{fs, thread};

use anyhow::{Context, Result, ensure};

use super::Bench;
use super::contest::{Contest, Interpreter, Role, Run, Summary};
use super::table::{self, Sample};
use crate::process;
use crate::workspace::tool_path;

const CONNECTIONS: usize = 20;
const ROUNDS: usize = 2500;
const MESSAGE_BYTES: usize = 1024;

/// The server's port, once it has written it to `file`.
fn await_port(file: &Path, has_exited: impl Fn() -> bool) -> Result<u16> {
    loop {
        if let Some(port) = fs::read_to_string(file)?.strip_suffix('\n') {
            return Ok(port.parse()?);
        }
        ensure!(!has_exited(), "the server did not listen");
        thread::sleep(Duration::from_millis(5));
    }
}

/// Keeps one request in flight on each connection, and returns how long all the replies took.
fn send_requests(port: u16) -> Result<Duration> {
    let message: [u8; MESSAGE_BYTES] = std::array::from_fn(|index| index as u8);
    let mut connections = Vec::new();
    for _ in 0..CONNECTIONS {
        let connection = TcpStream::connect((Ipv4Addr::LOCALHOST, port))?;
        connection.set_nodelay(true)?;
        connections.push(connection);
    }
    let (start, mut reply) = (Instant::now(), [0; MESSAGE_BYTES]);
    for round in 0..=ROUNDS {
        for connection in &mut connections {
            if round > 0 {
                connection.read_exact(&mut reply)?;
                ensure!(reply == message, "the reply is not the request");
            }
            if round < ROUNDS {
                connection.write_all(&message)?;
            }
        }
    }
    Ok(start.elapsed())
}

fn serve(bench: &Bench, interpreter: &Interpreter, style: &str, packages: &Path) -> Result<Run<1>> {
    let (port_file, mut command) = (tempfile::NamedTempFile::new()?, interpreter.command());
    command.arg(tool_path("bench/echo.py")).arg(style).arg(CONNECTIONS.to_string()).arg(port_file.path());
    thread::scope(|scope| {
        let server = scope.spawn(|| process::measure(command.env("PYTHONPATH", packages), bench.limit));
        let elapsed = await_port(port_file.path(), || server.is_finished()).and_then(send_requests);
        let finished = server.join().ok().context("cannot wait for the server")??;
        Ok(Run { samples: [Sample::of(elapsed?.as_secs_f64(), &finished)], output: String::new() })
    })
}

pub(super) fn run(bench: &Bench) -> Result<Summary> {
    let packages = bench.reference.pinned_packages()?;
    let uvloop = Interpreter::new("CPython 3.14, uvloop", Role::Peer, &bench.reference.cpython());
    let mut interpreters = bench.interpreters();
    interpreters.insert(2, Interpreter { environment: &[("BENCH_UVLOOP", "1")], ..uvloop });
    let mut contest = Contest::open("echo", interpreters);
    for style in ["protocol", "streams"] {
        let [row] = contest.compare(style, 0, bench.runs, |interpreter| serve(bench, interpreter, style, &packages));
        let rate = |sample: Sample| format!("{:.0}", (CONNECTIONS * ROUNDS) as f64 / sample.seconds);
        contest.add(style, row.clone());
        table::print_line("  requests a second", row.iter().map(|sample| sample.map(rate).unwrap_or_default()));
    }
    Ok(contest.close())
}
