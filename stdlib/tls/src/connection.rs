//! One end of a connection. The caller moves its bytes to and from the other end.

use crate::errors::{from_rustls, raise};
use crate::settings::Settings;
use crate::verifier::Verifier;
use pyvm_vm::buffer::Buffer;
use pyvm_vm::prelude::*;
use rustls::pki_types::{ServerName, UnixTime};
use rustls::server::{Accepted, AcceptedAlert, Acceptor};
use rustls::{ClientConnection, Error};
use std::borrow::Cow;
use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::io::{self, Read, Write};
use std::net::Ipv4Addr;
use std::sync::Arc;

enum Stage {
    /// A server, before the client's first message.
    Listening(Box<Acceptor>),
    /// A server that has that message, and needs its settings.
    Greeted(Box<Accepted>),
    Running(Box<rustls::Connection>, Arc<Verifier>),
    Failed(Error),
}

struct State {
    stage: Stage,
    /// Decrypted, and not yet read.
    received: VecDeque<u8>,
    /// A refusal from before the connection was running.
    alert: Vec<u8>,
}

/// One end of a connection.
#[class(name = "_tls.Connection")]
pub struct Connection {
    #[untraced]
    state: RefCell<State>,
    peer_has_closed: Cell<bool>,
}

fn broken(error: io::Error) -> Error {
    Error::General(error.to_string())
}

impl State {
    fn refuse(&mut self, (error, mut alert): (Error, AcceptedAlert)) -> Error {
        // Writing to memory cannot fail.
        let _ = alert.write_all(&mut self.alert);
        self.stage = Stage::Failed(error.clone());
        error
    }

    fn run(&mut self, mut connection: rustls::Connection, settings: &Settings) {
        connection.set_buffer_limit(None);
        self.stage = Stage::Running(Box::new(connection), settings.0.verifier.clone());
    }

    /// Says whether the other end has closed the connection.
    fn feed(&mut self, mut bytes: &[u8]) -> Result<bool, Error> {
        while !bytes.is_empty() {
            match &mut self.stage {
                Stage::Listening(acceptor) => {
                    match acceptor.read_tls(&mut bytes).map_err(broken).map(|_| acceptor.accept())? {
                        Ok(greeting) => {
                            greeting.into_iter().for_each(|greeting| self.stage = Stage::Greeted(Box::new(greeting)))
                        }
                        Err(refusal) => return Err(self.refuse(refusal)),
                    }
                }
                Stage::Running(connection, _) => {
                    connection.read_tls(&mut bytes).map_err(broken)?;
                    let news = connection.process_new_packets()?;
                    let mut plain = vec![0; news.plaintext_bytes_to_read()];
                    connection.reader().read_exact(&mut plain).map_err(broken)?;
                    self.received.extend(plain);
                    if news.peer_has_closed() {
                        return Ok(true);
                    }
                }
                Stage::Greeted(_) => return Err(Error::General("the client sent more than its greeting".into())),
                Stage::Failed(error) => return Err(error.clone()),
            }
        }
        Ok(false)
    }
}

impl Connection {
    /// Asks a running connection.
    fn ask<T>(&self, question: impl FnOnce(&mut rustls::Connection, &Verifier) -> Option<T>) -> Option<T> {
        let Stage::Running(connection, verifier) = &mut self.state.borrow_mut().stage else { return None };
        question(connection, verifier)
    }
}

#[methods]
impl Connection {
    /// A new one waits for a client, unless connect() is called.
    fn __new__(_class: &Type, thread: &mut Thread) -> Obj<Connection> {
        let state = State { stage: Stage::Listening(Box::default()), received: VecDeque::new(), alert: Vec::new() };
        thread.make(Connection { state: state.into(), peer_has_closed: false.into() })
    }

    /// Start as a client, telling the server which host is wanted.
    fn connect(&self, thread: &mut Thread, settings: &Settings, host: Option<Cow<str>>) -> PyResult<()> {
        // An address is never sent.
        let host = host
            .and_then(|host| ServerName::try_from(host.into_owned()).ok())
            .unwrap_or_else(|| Ipv4Addr::UNSPECIFIED.into());
        let client = settings.0.for_client().and_then(|config| ClientConnection::new(Arc::new(config), host));
        client
            .map(|client| self.state.borrow_mut().run(client.into(), settings))
            .map_err(|error| from_rustls(thread, &error))
    }

    /// Once a client has greeted this server, and until accept(), return a tuple of the host that it wants, or of None.
    fn greeting(&self) -> Option<(Option<String>,)> {
        let Stage::Greeted(greeting) = &self.state.borrow().stage else { return None };
        Some((greeting.client_hello().server_name().map(String::from),))
    }

    /// Answer the client's greeting.
    fn accept(&self, thread: &mut Thread, settings: &Settings) -> PyResult<()> {
        let mut state = self.state.borrow_mut();
        let Stage::Greeted(greeting) = std::mem::replace(&mut state.stage, Stage::Failed(Error::HandshakeNotComplete))
        else {
            return Err(from_rustls(thread, &Error::HandshakeNotComplete));
        };
        let config = settings.0.for_server(&Vec::from_iter(greeting.client_hello().alpn().into_iter().flatten()));
        let server = config
            .and_then(|config| greeting.into_connection(Arc::new(config)).map_err(|refusal| state.refuse(refusal)));
        server.map(|server| state.run(server.into(), settings)).map_err(|error| from_rustls(thread, &error))
    }

    /// Take in bytes from the other end.
    fn feed(&self, thread: &mut Thread, data: Buffer) -> PyResult<()> {
        let has_closed =
            self.state.borrow_mut().feed(data.bytes(thread)).map_err(|error| from_rustls(thread, &error))?;
        self.peer_has_closed.update(|known| known || has_closed);
        Ok(())
    }

    /// Return the bytes that are waiting to go to the other end.
    fn outgoing(&self) -> Vec<u8> {
        let mut bytes = std::mem::take(&mut self.state.borrow_mut().alert);
        self.ask(|connection, _| {
            std::iter::from_fn(|| connection.write_tls(&mut bytes).ok().filter(|&count| count > 0)).last()
        });
        bytes
    }

    /// Return up to so many decrypted bytes.
    fn read(&self, thread: &mut Thread, size: usize) -> Obj<Bytes> {
        let received = &mut self.state.borrow_mut().received;
        let count = size.min(received.len());
        let bytes = Bytes::new(thread, &received.make_contiguous()[..count]);
        received.drain(..count);
        bytes
    }

    /// Return how many decrypted bytes are unread.
    fn pending(&self) -> usize {
        self.state.borrow().received.len()
    }

    /// Encrypt data, for outgoing().
    fn write(&self, thread: &mut Thread, data: Buffer) -> PyResult<()> {
        let written = self.ask(|connection, _| connection.writer().write_all(data.bytes(thread)).ok());
        written.ok_or_else(|| raise(thread, "PROTOCOL_IS_SHUTDOWN", "the connection is not open"))
    }

    /// Tell the other end that nothing more will be written.
    fn close(&self) {
        if let Stage::Running(connection, _) = &mut self.state.borrow_mut().stage {
            connection.send_close_notify();
        }
    }

    #[getter]
    fn peer_has_closed(&self) -> bool {
        self.peer_has_closed.get()
    }

    #[getter]
    fn is_established(&self) -> bool {
        self.ask(|connection, _| Some(!connection.is_handshaking())) == Some(true)
    }

    #[getter]
    fn version(&self) -> Option<u16> {
        self.ask(|connection, _| connection.protocol_version().map(u16::from))
    }

    #[getter]
    fn suite(&self) -> Option<u16> {
        self.ask(|connection, _| connection.negotiated_cipher_suite().map(|suite| suite.suite().into()))
    }

    #[getter]
    fn protocol(&self) -> Option<Vec<u8>> {
        self.ask(|connection, _| connection.alpn_protocol().map(Vec::from))
    }

    /// Return the certificates that the other end sent, in DER.
    fn peer_chain(&self, thread: &mut Thread) -> Option<Vec<Value>> {
        self.ask(|connection, _| {
            Some(connection.peer_certificates()?.iter().map(|link| thread.value(&**link)).collect())
        })
    }

    /// Return the chain from the other end's certificate to a trusted one, in DER, or None if there is none.
    fn verified_chain(&self, thread: &mut Thread) -> Option<Vec<Value>> {
        self.ask(|connection, verifier| {
            let (leaf, others) = connection.peer_certificates()?.split_first()?;
            let chain = verifier.chain(verifier.trusted.as_ref()?, leaf, others, UnixTime::now()).ok()?;
            Some(chain.into_iter().map(|link| thread.value(link)).collect())
        })
    }
}
