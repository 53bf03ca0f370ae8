//! The choices that one connection is made with.

use crate::trust::{Identity, Store};
use crate::verifier::Verifier;
use pyvm_vm::prelude::*;
use rustls::crypto::{CryptoProvider, ring};
use rustls::server::{NoServerSessionStorage, ResolvesServerCert, ResolvesServerCertUsingSni};
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::{ClientConfig, Error, KeyLog, ServerConfig, SupportedProtocolVersion};
use std::borrow::Cow;
use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;
use webpki::RevocationCheckDepth;

/// A file that gets each connection's secrets, for debugging tools.
#[derive(Debug)]
struct Secrets(Option<PathBuf>);

impl KeyLog for Secrets {
    fn log(&self, label: &str, client_random: &[u8], secret: &[u8]) {
        let Some(path) = &self.0 else { return };
        let [random, secret] = [client_random, secret].map(|bytes| pyvm_vm::types::bytes::to_hex(bytes, None, 0));
        let line = format!("{label} {} {}\n", random.as_text(), secret.as_text());
        // A log that cannot be written must not stop the connection.
        let _ = std::fs::File::options().append(true).open(path).and_then(|mut file| file.write_all(line.as_bytes()));
    }
}

/// The choices that one connection is made with.
#[class(name = "_tls.Settings")]
pub struct Settings(#[untraced] pub Choices);

pub struct Choices {
    pub verifier: Arc<Verifier>,
    provider: Arc<CryptoProvider>,
    versions: Vec<&'static SupportedProtocolVersion>,
    identity: Option<Arc<CertifiedKey>>,
    protocols: Vec<Vec<u8>>,
    secrets: Arc<Secrets>,
}

#[allow(deprecated, reason = "the other provider, which has post-quantum key exchange, takes minutes to build")]
pub fn provider() -> CryptoProvider {
    ring::default_provider()
}

fn numbers(list: &Tuple) -> Vec<u16> {
    list.iter().filter_map(|number| number.as_small_int()?.try_into().ok()).collect()
}

#[methods]
impl Settings {
    /// Versions, suites and curves are given by their numbers in the protocol. Without a store, any certificate will do.
    fn __new__(
        _class: &Type,
        thread: &mut Thread,
        #[keyword] is_server: bool,
        store: Option<&Store>,
        required: bool,
        revocation: i32,
        host: Option<Cow<str>>,
        common_name: bool,
        identity: Option<&Identity>,
        versions: &Tuple,
        suites: &Tuple,
        curves: &Tuple,
        protocols: &Tuple,
        key_log: Option<Cow<str>>,
    ) -> PyResult<Obj<Settings>> {
        let (mut provider, versions, suites) = (provider(), numbers(versions), numbers(suites));
        provider.cipher_suites.retain(|suite| suites.contains(&suite.suite().into()));
        provider.kx_groups.retain(|curve| numbers(curves).contains(&curve.name().into()));
        let verifier = Arc::new(Verifier {
            trusted: store.map(|store| store.0.borrow().clone()),
            peer_is_server: !is_server,
            is_required: required,
            revocation_depth: match revocation {
                0 => None,
                1 => Some(RevocationCheckDepth::EndEntity),
                _ => Some(RevocationCheckDepth::Chain),
            },
            host: host.map(String::from),
            allows_common_name: common_name,
            algorithms: provider.signature_verification_algorithms,
        });
        let choices = Choices {
            verifier,
            provider: Arc::new(provider),
            versions: rustls::ALL_VERSIONS
                .iter()
                .copied()
                .filter(|known| versions.contains(&known.version.into()))
                .collect(),
            identity: identity.map(|identity| identity.0.clone()),
            protocols: protocols.iter().map(|name| Ok(name.to::<&Bytes>(thread)?.to_vec())).collect::<PyResult<_>>()?,
            secrets: Arc::new(Secrets(key_log.map(|path| PathBuf::from(&*path)))),
        };
        Ok(thread.make(Settings(choices)))
    }
}

impl Choices {
    /// No session is ever resumed, so every connection has its certificate checked.
    pub fn for_client(&self) -> Result<ClientConfig, Error> {
        let builder =
            ClientConfig::builder_with_provider(self.provider.clone()).with_protocol_versions(&self.versions)?;
        let builder = builder.dangerous().with_custom_certificate_verifier(self.verifier.clone());
        let mut config = match self.identity.clone() {
            Some(identity) => builder.with_client_cert_resolver(Arc::new(SingleCertAndKey::from(identity))),
            None => builder.with_no_client_auth(),
        };
        (config.alpn_protocols, config.key_log) = (self.protocols.clone(), self.secrets.clone());
        config.resumption = rustls::client::Resumption::disabled();
        Ok(config)
    }

    /// A client that has `offered` none of this side's protocols gets no answer to that, rather than a refusal.
    pub fn for_server(&self, offered: &[&[u8]]) -> Result<ServerConfig, Error> {
        let builder =
            ServerConfig::builder_with_provider(self.provider.clone()).with_protocol_versions(&self.versions)?;
        let resolver: Arc<dyn ResolvesServerCert> = match self.identity.clone() {
            Some(identity) => Arc::new(SingleCertAndKey::from(identity)),
            None => Arc::new(ResolvesServerCertUsingSni::new()),
        };
        let mut config = builder.with_client_cert_verifier(self.verifier.clone()).with_cert_resolver(resolver);
        config.alpn_protocols =
            self.protocols.iter().filter(|name| offered.contains(&name.as_slice())).cloned().collect();
        (config.key_log, config.session_storage) = (self.secrets.clone(), Arc::new(NoServerSessionStorage {}));
        (config.send_tls13_tickets, config.ignore_client_order) = (0, true);
        Ok(config)
    }
}
