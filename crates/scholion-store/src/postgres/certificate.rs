//! The forms of certificate that `psql` takes and the web's rules do not: version 1, and a name only in the subject.
//!
//! The steps in PostgreSQL's own manual give both.

use rustls::crypto::WebPkiSupportedAlgorithms;
use rustls::pki_types::{CertificateDer, ServerName, SignatureVerificationAlgorithm, UnixTime};
use rustls::{CertificateError, DigitallySignedStruct};
use x509_cert::der::oid::db::rfc4519::COMMON_NAME;
use x509_cert::der::{Decode, Encode};
use x509_cert::ext::pkix::SubjectAltName;
use x509_cert::{Certificate, Version};

pub(super) fn of_version_1(der: &CertificateDer<'_>) -> Option<Certificate> {
    Certificate::from_der(der).ok().filter(|it| it.tbs_certificate.version == Version::V1)
}

/// Checks that the certificate is one of the roots, or that one of them has signed it.
pub(super) fn check_issuer(
    own: &Certificate,
    roots: &[CertificateDer<'_>],
    now: UnixTime,
    algorithms: &WebPkiSupportedAlgorithms,
) -> Result<(), CertificateError> {
    let is_valid_now = |it: &Certificate| {
        let validity = it.tbs_certificate.validity;
        let [from, to] = [validity.not_before, validity.not_after].map(|time| time.to_unix_duration().as_secs());
        (from..=to).contains(&now.as_secs())
    };
    if !is_valid_now(own) {
        return Err(CertificateError::Expired);
    }
    let signed = own.tbs_certificate.to_der().map_err(|_| CertificateError::BadEncoding)?;
    let vouches = |root: Certificate| {
        let is_issuer = root.tbs_certificate.subject == own.tbs_certificate.issuer && is_valid_now(&root);
        root == *own || (is_issuer && has_signed(&root, &signed, own.signature.raw_bytes(), algorithms.all))
    };
    let is_trusted = roots.iter().filter_map(|root| Certificate::from_der(root).ok()).any(vouches);
    if is_trusted { Ok(()) } else { Err(CertificateError::UnknownIssuer) }
}

/// Checks that the server holds the certificate's key.
pub(super) fn check_handshake(
    own: &Certificate,
    message: &[u8],
    signature: &DigitallySignedStruct,
    algorithms: &WebPkiSupportedAlgorithms,
) -> Result<(), CertificateError> {
    let of_scheme = algorithms.mapping.iter().find(|(scheme, _)| *scheme == signature.scheme);
    let is_signed =
        of_scheme.is_some_and(|(_, algorithms)| has_signed(own, message, signature.signature(), algorithms));
    if is_signed { Ok(()) } else { Err(CertificateError::BadSignature) }
}

/// Returns whether a certificate that lists no alternative names has this one as its common name.
pub(super) fn has_common_name(der: &CertificateDer<'_>, name: &ServerName<'_>) -> bool {
    let Ok(Certificate { tbs_certificate: own, .. }) = Certificate::from_der(der) else { return false };
    let mut attributes = own.subject.0.iter().flat_map(|part| part.0.iter());
    let Some(common) = attributes.find(|attribute| attribute.oid == COMMON_NAME) else { return false };
    let (common, name) = (String::from_utf8_lossy(common.value.value()).to_lowercase(), name.to_str().to_lowercase());
    let by_wildcard = name.split_once('.').is_some_and(|(_, domain)| common.strip_prefix("*.") == Some(domain));
    matches!(own.get::<SubjectAltName>(), Ok(None)) && (common == name || by_wildcard)
}

fn has_signed(
    signer: &Certificate,
    message: &[u8],
    signature: &[u8],
    algorithms: &[&dyn SignatureVerificationAlgorithm],
) -> bool {
    let key = signer.tbs_certificate.subject_public_key_info.subject_public_key.raw_bytes();
    algorithms.iter().any(|algorithm| algorithm.verify_signature(key, message, signature).is_ok())
}
