use std::fs::File;
use std::path::Path;

use reqwest::{Certificate, Client, ClientBuilder, redirect};
use url::{Host, Url};

use crate::bounded::read_bytes;
use crate::{Error, ErrorCode, Result};

/// Makes every HTTP client, so that they all trust and refuse the same things.
#[derive(Clone, Default)]
pub struct Http {
    extra_roots: Vec<Certificate>,
    plain_hosts: Vec<String>,
    pub(crate) private_hosts: Vec<String>,
    pub(crate) max_bytes: Option<usize>,
}

impl Http {
    /// `ca_file` holds PEM certificates to trust beside the system's own.
    pub fn new(ca_file: Option<&Path>) -> Result<Self> {
        let Some(path) = ca_file else { return Ok(Self::default()) };
        let invalid = || Error::new(ErrorCode::InvalidOptions, format!("No PEM certificate in {}.", path.display()));
        let pem = File::open(path).and_then(read_bytes).map_err(|error| invalid().caused_by(&error))?;
        let extra_roots = Certificate::from_pem_bundle(&pem).map_err(|error| invalid().caused_by(&error))?;
        if extra_roots.is_empty() { Err(invalid()) } else { Ok(Self { extra_roots, ..Self::default() }) }
    }

    /// Hosts that may be sent a key over plain HTTP, and private ones that a stranger's address may lead to.
    pub fn allowing(self, plain_hosts: Vec<String>, private_hosts: Vec<String>) -> Self {
        Self { plain_hosts, private_hosts, ..self }
    }

    /// The cap on a reply to [`Self::fetch`], in place of 16 MB.
    pub fn reading_at_most(self, bytes: usize) -> Self {
        Self { max_bytes: Some(bytes), ..self }
    }

    pub fn check_can_carry_key(&self, url: &Url) -> Result<()> {
        if url.scheme() == "https" || is_loopback(url) || is_listed(&self.plain_hosts, url) {
            return Ok(());
        }
        let host = url.host_str().unwrap_or_default();
        let message = format!("A key is not sent to {host} over plain HTTP. Use https, or add the host to allowHttp.");
        Err(Error::new(ErrorCode::InvalidOptions, message))
    }

    /// A client for the service at `url`. It follows no redirect, so a key cannot be led elsewhere.
    pub fn client_for(&self, url: &Url) -> Result<Client> {
        self.build(url, |builder| builder)
    }

    pub(crate) fn build(&self, url: &Url, adjust: impl FnOnce(ClientBuilder) -> ClientBuilder) -> Result<Client> {
        let builder = adjust(Client::builder()).user_agent(concat!("errand/", env!("CARGO_PKG_VERSION")));
        let builder = builder.redirect(redirect::Policy::none());
        // A system proxy cannot reach this machine's own servers.
        let builder = if is_loopback(url) { builder.no_proxy() } else { builder };
        let builder = match is_loopback(url) && url.scheme() == "http" {
            // Loading the system's roots takes milliseconds, and nothing here would use them.
            true => builder.tls_certs_only([]),
            false => builder.tls_certs_merge(self.extra_roots.iter().cloned()),
        };
        builder.build().map_err(|error| Error::new(ErrorCode::Internal, "Could not set up HTTP.").caused_by(&error))
    }
}

/// An entry is a host, or a host and a port. A scheme before it makes no difference.
pub(crate) fn is_listed(hosts: &[String], url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default();
    let with_port = format!("{host}:{}", url.port_or_known_default().unwrap_or(0));
    let mut hosts = hosts.iter().map(|listed| listed.rsplit("://").next().unwrap_or(listed).trim_end_matches('/'));
    hosts.any(|listed| listed.eq_ignore_ascii_case(host) || listed.eq_ignore_ascii_case(&with_port))
}

pub fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}

/// Names only the origin, since the rest of a URL may hold a secret.
pub fn transport_error(url: &Url, error: reqwest::Error) -> Error {
    let message = format!("Could not reach {}.", url.origin().ascii_serialization());
    Error::new(ErrorCode::Transport, message).caused_by(&error.without_url())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_this_machine_is_loopback() {
        let loopback = |url: &str| is_loopback(&url.parse().unwrap());
        assert!(["http://localhost:1", "http://127.0.0.2/v1", "https://[::1]/"].into_iter().all(loopback));
        assert!(!["http://localhost.example.com", "http://127.0.0.1@example.com"].into_iter().any(loopback));
    }
}
