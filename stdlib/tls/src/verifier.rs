//! Deciding whether to believe the other side's certificate.

use crate::trust::Trusted;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::{WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::danger::{ClientCertVerified, ClientCertVerifier};
use rustls::{CertificateError, DigitallySignedStruct, DistinguishedName, Error, SignatureScheme};
use std::sync::Arc;
use webpki::{EndEntityCert, KeyUsage, RevocationCheckDepth, RevocationOptionsBuilder};
use x509_parser::extensions::GeneralName;

#[derive(Debug)]
pub struct Verifier {
    /// `None` if any certificate will do.
    pub trusted: Option<Arc<Trusted>>,
    pub peer_is_server: bool,
    pub is_required: bool,
    pub revocation_depth: Option<RevocationCheckDepth>,
    /// The name that the certificate must be for.
    pub host: Option<String>,
    /// Whether a certificate that lists no host names is for the one in its subject.
    pub allows_common_name: bool,
    pub algorithms: WebPkiSupportedAlgorithms,
}

fn translate(error: webpki::Error) -> CertificateError {
    match error {
        webpki::Error::BadDer | webpki::Error::BadDerTime | webpki::Error::TrailingData(_) => {
            CertificateError::BadEncoding
        }
        webpki::Error::CertNotValidYet { .. } => CertificateError::NotValidYet,
        webpki::Error::CertExpired { .. } | webpki::Error::InvalidCertValidity => CertificateError::Expired,
        // An authority's own certificate is refused before its issuer is looked for.
        webpki::Error::UnknownIssuer | webpki::Error::CaUsedAsEndEntity => CertificateError::UnknownIssuer,
        webpki::Error::CertRevoked => CertificateError::Revoked,
        webpki::Error::UnknownRevocationStatus => CertificateError::UnknownRevocationStatus,
        webpki::Error::InvalidSignatureForPublicKey => CertificateError::BadSignature,
        webpki::Error::RequiredEkuNotFoundContext(_) => CertificateError::InvalidPurpose,
        other => CertificateError::Other(rustls::OtherError(Arc::new(other))),
    }
}

/// A star stands for one whole label at the start, above at least two others.
fn is_for(pattern: &str, host: &str) -> bool {
    match (pattern.strip_prefix("*."), host.split_once('.')) {
        (Some(domain), Some((_, rest))) => domain.contains('.') && domain.eq_ignore_ascii_case(rest),
        _ => pattern.eq_ignore_ascii_case(host),
    }
}

impl Verifier {
    /// The chain from `leaf` up to a trusted certificate.
    pub fn chain(
        &self,
        trusted: &Trusted,
        leaf: &CertificateDer,
        others: &[CertificateDer],
        now: UnixTime,
    ) -> Result<Vec<Vec<u8>>, CertificateError> {
        let parsed = EndEntityCert::try_from(leaf).map_err(translate)?;
        let lists = if self.revocation_depth.is_some() { trusted.revocation_lists() } else { Vec::new() };
        let lists: Vec<_> = lists.iter().collect();
        let revocation = self
            .revocation_depth
            .map(|depth| RevocationOptionsBuilder::new(&lists).map(|options| options.with_depth(depth).build()));
        let revocation = revocation.transpose().map_err(|_| CertificateError::UnknownRevocationStatus)?;
        if revocation.is_none() && trusted.certificates.contains(leaf) {
            return self.check_alone(leaf, now).map(|()| vec![leaf.to_vec()]);
        }
        let usage = if self.peer_is_server { KeyUsage::server_auth() } else { KeyUsage::client_auth() };
        let path = parsed
            .verify_for_usage(self.algorithms.all, &trusted.anchors, others, now, usage, revocation, None)
            .map_err(translate)?;
        let root = trusted
            .anchors
            .iter()
            .position(|anchor| anchor == path.anchor())
            .map(|place| trusted.certificates[place].to_vec());
        Ok(std::iter::once(leaf.to_vec())
            .chain(path.intermediate_certificates().map(|link| link.der().to_vec()))
            .chain(root)
            .collect())
    }

    /// Checks the dates and the purpose of a certificate that is itself trusted, as a self-signed one often is.
    fn check_alone(&self, leaf: &[u8], now: UnixTime) -> Result<(), CertificateError> {
        let (_, leaf) = x509_parser::parse_x509_certificate(leaf).map_err(|_| CertificateError::BadEncoding)?;
        let purposes = leaf.extended_key_usage().map_err(|_| CertificateError::BadEncoding)?.map(|found| found.value);
        match now.as_secs() as i64 {
            now if now < leaf.validity().not_before.timestamp() => Err(CertificateError::NotValidYet),
            now if now > leaf.validity().not_after.timestamp() => Err(CertificateError::Expired),
            _ if purposes
                .is_some_and(|uses| if self.peer_is_server { !uses.server_auth } else { !uses.client_auth }) =>
            {
                Err(CertificateError::InvalidPurpose)
            }
            _ => Ok(()),
        }
    }

    fn is_for_host(&self, leaf: &CertificateDer, host: &str, chain: &[Vec<u8>]) -> Option<bool> {
        let name = ServerName::try_from(host).ok()?;
        if EndEntityCert::try_from(leaf).ok()?.verify_is_valid_for_subject_name(&name).is_ok() {
            return Some(true);
        }
        let chain: Vec<_> =
            chain.iter().map(|link| Some(x509_parser::parse_x509_certificate(link).ok()?.1)).collect::<Option<_>>()?;
        let mut listed =
            chain.first()?.subject_alternative_name().ok()?.into_iter().flat_map(|names| &names.value.general_names);
        // An issuer's limits on names have been applied only to the listed ones.
        let is_limited = chain.iter().any(|link| !matches!(link.name_constraints(), Ok(None)));
        let may_use_subject = self.allows_common_name
            && matches!(name, ServerName::DnsName(_))
            && !is_limited
            && !listed.any(|name| matches!(name, GeneralName::DNSName(_)));
        Some(
            may_use_subject
                && chain[0]
                    .subject()
                    .iter_common_name()
                    .any(|common| common.as_str().is_ok_and(|common| is_for(common, host))),
        )
    }

    fn verify(&self, leaf: &CertificateDer, others: &[CertificateDer], now: UnixTime) -> Result<(), Error> {
        let Some(trusted) = &self.trusted else { return Ok(()) };
        let chain = self.chain(trusted, leaf, others, now)?;
        match &self.host {
            Some(host) if self.is_for_host(leaf, host, &chain) != Some(true) => {
                Err(CertificateError::NotValidForName.into())
            }
            _ => Ok(()),
        }
    }
}

/// What the two traits have in common.
macro_rules! signatures {
    () => {
        fn verify_tls12_signature(
            &self,
            message: &[u8],
            leaf: &CertificateDer,
            signed: &DigitallySignedStruct,
        ) -> Result<HandshakeSignatureValid, Error> {
            verify_tls12_signature(message, leaf, signed, &self.algorithms)
        }

        fn verify_tls13_signature(
            &self,
            message: &[u8],
            leaf: &CertificateDer,
            signed: &DigitallySignedStruct,
        ) -> Result<HandshakeSignatureValid, Error> {
            verify_tls13_signature(message, leaf, signed, &self.algorithms)
        }

        fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
            self.algorithms.supported_schemes()
        }
    };
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        leaf: &CertificateDer,
        others: &[CertificateDer],
        _: &ServerName,
        _: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        self.verify(leaf, others, now).map(|()| ServerCertVerified::assertion())
    }

    signatures!();
}

impl ClientCertVerifier for Verifier {
    fn offer_client_auth(&self) -> bool {
        self.trusted.is_some()
    }

    fn client_auth_mandatory(&self) -> bool {
        self.is_required
    }

    fn root_hint_subjects(&self) -> &[DistinguishedName] {
        &[]
    }

    fn verify_client_cert(
        &self,
        leaf: &CertificateDer,
        others: &[CertificateDer],
        now: UnixTime,
    ) -> Result<ClientCertVerified, Error> {
        self.verify(leaf, others, now).map(|()| ClientCertVerified::assertion())
    }

    signatures!();
}
