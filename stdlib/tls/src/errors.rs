//! Failures, under the names that programs know from OpenSSL.

use pyvm_vm::prelude::*;
use rustls::{AlertDescription, CertificateError, Error, InvalidMessage, PeerIncompatible};

/// Its arguments are a reason, a message, and the code of a certificate's fault or zero.
#[class(name = "_tls.Error", base = exc::Exception, payload = exc::BaseException)]
pub struct TlsError;

pub fn raise(thread: &Thread, reason: &str, message: &str) -> Raised {
    thread.raise_with::<TlsError>(&[thread.value(reason), thread.value(message), Value::from_i32(0)])
}

fn alert_reason(alert: AlertDescription) -> String {
    let (name, code) = (format!("{alert:?}").replace("CA", "Ca"), u8::from(alert));
    let words = name
        .chars()
        .flat_map(|letter| letter.is_ascii_uppercase().then_some('_').into_iter().chain([letter.to_ascii_uppercase()]));
    let family = match code {
        ..48 => "SSLV3_ALERT",
        109 | 116 => "TLSV13_ALERT",
        110..=114 => "TLSV1",
        _ => "TLSV1_ALERT",
    };
    family.chars().chain(words).collect::<String>().replace("UNRECOGNISED", "UNRECOGNIZED")
}

fn fault(error: &CertificateError) -> (i32, String) {
    let (code, message) = match error {
        CertificateError::BadSignature => (7, "certificate signature failure"),
        CertificateError::UnknownRevocationStatus => (3, "unable to get certificate CRL"),
        CertificateError::NotValidYet => (9, "certificate is not yet valid"),
        CertificateError::Expired => (10, "certificate has expired"),
        CertificateError::UnknownIssuer => (20, "unable to get local issuer certificate"),
        CertificateError::Revoked => (23, "certificate revoked"),
        CertificateError::InvalidPurpose => (26, "unsuitable certificate purpose"),
        CertificateError::NotValidForName => (62, "Hostname mismatch"),
        other => return (1, other.to_string()),
    };
    (code, message.into())
}

pub fn from_rustls(thread: &Thread, error: &Error) -> Raised {
    let reason = match error {
        Error::InvalidCertificate(error) => {
            let (code, message) = fault(error);
            return thread.raise_with::<TlsError>(&[
                thread.value("CERTIFICATE_VERIFY_FAILED"),
                thread.value(message),
                Value::from_i32(code),
            ]);
        }
        Error::AlertReceived(alert) => &alert_reason(*alert),
        Error::InvalidMessage(InvalidMessage::InvalidContentType | InvalidMessage::UnknownProtocolVersion) => {
            "WRONG_VERSION_NUMBER"
        }
        Error::InvalidMessage(_) => "RECORD_LAYER_FAILURE",
        Error::NoCertificatesPresented => "PEER_DID_NOT_RETURN_A_CERTIFICATE",
        Error::DecryptError => "DECRYPTION_FAILED_OR_BAD_RECORD_MAC",
        Error::InconsistentKeys(_) => "KEY_VALUES_MISMATCH",
        Error::PeerIncompatible(
            PeerIncompatible::NoCipherSuitesInCommon | PeerIncompatible::NoSignatureSchemesInCommon,
        ) => "NO_SHARED_CIPHER",
        Error::PeerIncompatible(_) => "UNSUPPORTED_PROTOCOL",
        Error::InappropriateMessage { .. } | Error::InappropriateHandshakeMessage { .. } => "UNEXPECTED_MESSAGE",
        _ => "HANDSHAKE_FAILURE",
    };
    raise(thread, reason, &error.to_string())
}

pub struct Errors;

#[functions("_tls")]
impl Errors {
    /// Pass an exception that the program cannot catch to sys.unraisablehook.
    fn report_unraisable(
        thread: &mut Thread,
        exception: Obj<pyvm_vm::types::BaseException>,
        message: std::borrow::Cow<str>,
    ) {
        thread.report_unraisable(thread.restore(exception), Some(&message), Value::none());
    }
}
