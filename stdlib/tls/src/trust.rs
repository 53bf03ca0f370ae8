//! The certificates that one side trusts, and those that it shows.

use crate::errors::{from_rustls, raise};
use pyvm_vm::prelude::*;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, TrustAnchor};
use rustls::sign::CertifiedKey;
use std::cell::RefCell;
use std::sync::Arc;
use webpki::{CertRevocationList, OwnedCertRevocationList};

#[derive(Clone, Debug, Default)]
pub struct Trusted {
    pub certificates: Vec<CertificateDer<'static>>,
    /// One for each certificate.
    pub anchors: Vec<TrustAnchor<'static>>,
    pub revocations: Vec<OwnedCertRevocationList>,
}

impl Trusted {
    fn add(&mut self, certificate: CertificateDer<'static>) -> Result<(), webpki::Error> {
        if !self.certificates.contains(&certificate) {
            self.anchors.push(webpki::anchor_from_trusted_cert(&certificate)?.to_owned());
            self.certificates.push(certificate);
        }
        Ok(())
    }

    pub fn revocation_lists(&self) -> Vec<CertRevocationList<'static>> {
        self.revocations.iter().cloned().map(CertRevocationList::from).collect()
    }
}

/// The authorities that are trusted, and their lists of revoked certificates.
#[class(name = "_tls.Store")]
#[derive(Default)]
pub struct Store(#[untraced] pub RefCell<Arc<Trusted>>);

#[methods]
impl Store {
    fn __new__(_class: &Type, thread: &mut Thread) -> Obj<Store> {
        thread.make(Store::default())
    }

    /// Trust a certificate, given in DER.
    fn add(&self, thread: &mut Thread, certificate: &Bytes) -> PyResult<()> {
        let added = Arc::make_mut(&mut self.0.borrow_mut()).add(certificate.to_vec().into());
        added.map_err(|error| raise(thread, "BAD_CERTIFICATE", &error.to_string()))
    }

    /// Add a list of revoked certificates, given in DER.
    fn add_revocations(&self, thread: &mut Thread, list: &Bytes) -> PyResult<()> {
        let list =
            OwnedCertRevocationList::from_der(list).map_err(|error| raise(thread, "BAD_CRL", &error.to_string()))?;
        Arc::make_mut(&mut self.0.borrow_mut()).revocations.push(list);
        Ok(())
    }

    /// Trust what the system does.
    fn add_system(&self) {
        // One that cannot be read is simply not trusted.
        let mut trusted = self.0.borrow_mut();
        rustls_native_certs::load_native_certs()
            .certs
            .into_iter()
            .for_each(|found| _ = Arc::make_mut(&mut trusted).add(found));
    }

    /// Return the trusted certificates, in DER.
    fn certificates(&self, thread: &mut Thread) -> Vec<Value> {
        self.0.borrow().certificates.iter().map(|found| thread.value(&**found)).collect()
    }

    /// Return the number of lists of revoked certificates.
    fn revocation_count(&self) -> usize {
        self.0.borrow().revocations.len()
    }
}

/// A chain of certificates, and the key of the first.
#[class(name = "_tls.Identity")]
pub struct Identity(#[untraced] pub Arc<CertifiedKey>);

#[methods]
impl Identity {
    /// With a password, the key is an encrypted one of PKCS #8.
    fn __new__(
        _class: &Type,
        thread: &mut Thread,
        chain: &Tuple,
        key: &Bytes,
        password: Option<&Bytes>,
    ) -> PyResult<Obj<Identity>> {
        let decrypt =
            |password: &Bytes| pkcs8::EncryptedPrivateKeyInfo::try_from(key.as_slice())?.decrypt(password.as_slice());
        let plain = password.map(decrypt).transpose().map_err(|error| {
            raise(
                thread,
                "BAD_DECRYPT",
                &format!("PEM lib: the password is wrong, or the key's cipher unknown ({error})"),
            )
        })?;
        let key = plain.as_ref().map_or(key.as_slice(), pkcs8::SecretDocument::as_bytes);
        let chain = chain.iter().map(|link| Ok(link.to::<&Bytes>(thread)?.to_vec().into())).collect::<PyResult<_>>()?;
        let key = PrivateKeyDer::try_from(key.to_vec()).map_err(|error| raise(thread, "BAD_KEY", error))?;
        let identity = CertifiedKey::from_der(chain, key, &crate::settings::provider());
        identity.map(|identity| thread.make(Identity(Arc::new(identity)))).map_err(|error| from_rustls(thread, &error))
    }
}
