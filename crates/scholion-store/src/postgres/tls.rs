//! Which servers' certificates are accepted.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{CertificateError, ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme};
use scholion_model::{Error, Result};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::certificate;

pub(super) struct Tls {
    pub(super) trust: Trust,
    /// These are the files of the client's own certificate and key.
    pub(super) identity: Option<(PathBuf, PathBuf)>,
    pub(super) is_latest_only: bool,
}

#[derive(Debug, PartialEq)]
pub(super) enum Trust {
    /// Encrypted, with no check of who is at the other end.
    Anyone,
    System,
    File {
        path: PathBuf,
        checks_name: bool,
    },
}

#[derive(Debug)]
struct Verifier {
    /// `None` accepts any certificate.
    roots: Option<Vec<CertificateDer<'static>>>,
    checks_name: bool,
    algorithms: WebPkiSupportedAlgorithms,
}

impl Tls {
    pub(super) fn connector(&self) -> Result<MakeRustlsConnect> {
        let (roots, checks_name) = match &self.trust {
            Trust::Anyone => (None, false),
            Trust::System => (Some(rustls_native_certs::load_native_certs().certs), true),
            Trust::File { path, checks_name } => (Some(certificates_in("sslrootcert", path)?), *checks_name),
        };
        #[expect(deprecated, reason = "aws-lc adds minutes to a build, for key exchanges that few servers offer yet")]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let verifier = Verifier { roots, checks_name, algorithms: provider.signature_verification_algorithms };
        let versions = if self.is_latest_only { &[&rustls::version::TLS13] } else { rustls::DEFAULT_VERSIONS };
        let config = ClientConfig::builder_with_provider(provider).with_protocol_versions(versions);
        let config =
            config.map_err(Error::unexpected)?.dangerous().with_custom_certificate_verifier(Arc::new(verifier));
        let Some((own, key_file)) = &self.identity else {
            return Ok(MakeRustlsConnect::new(config.with_no_client_auth()));
        };
        let key = PrivateKeyDer::from_pem_file(key_file).map_err(|error| unreadable("sslkey", key_file, &error))?;
        let config = config.with_client_auth_cert(certificates_in("sslcert", own)?, key);
        Ok(MakeRustlsConnect::new(config.map_err(|error| unreadable("sslcert", own, &error))?))
    }
}

fn certificates_in(setting: &str, path: &Path) -> Result<Vec<CertificateDer<'static>>> {
    CertificateDer::pem_file_iter(path).and_then(Iterator::collect).map_err(|error| unreadable(setting, path, &error))
}

fn unreadable(setting: &str, path: &Path, reason: &dyn std::fmt::Display) -> Error {
    Error::bad_input(
        format!("cannot read {setting} {}: {reason}", path.display()),
        "name a PEM file with no passphrase",
    )
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        own: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        let Some(roots) = &self.roots else { return Ok(ServerCertVerified::assertion()) };
        if let Some(old) = certificate::of_version_1(own) {
            certificate::check_issuer(&old, roots, now, &self.algorithms)?;
            let is_named = !self.checks_name || certificate::has_common_name(own, name);
            return if is_named {
                Ok(ServerCertVerified::assertion())
            } else {
                Err(CertificateError::NotValidForName.into())
            };
        }
        let parsed = ParsedCertificate::try_from(own)?;
        // A self-signed certificate that is itself the root has no chain to check.
        if !roots.contains(own) {
            let mut anchors = RootCertStore::empty();
            anchors.add_parsable_certificates(roots.iter().cloned());
            verify_server_cert_signed_by_trust_anchor(&parsed, &anchors, intermediates, now, self.algorithms.all)?;
        }
        if self.checks_name && !certificate::has_common_name(own, name) {
            verify_server_name(&parsed, name)?;
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        let Some(old) = certificate::of_version_1(certificate) else {
            return verify_tls12_signature(message, certificate, signature, &self.algorithms);
        };
        certificate::check_handshake(&old, message, signature, &self.algorithms)?;
        Ok(HandshakeSignatureValid::assertion())
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        let Some(old) = certificate::of_version_1(certificate) else {
            return verify_tls13_signature(message, certificate, signature, &self.algorithms);
        };
        certificate::check_handshake(&old, message, signature, &self.algorithms)?;
        Ok(HandshakeSignatureValid::assertion())
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
