use std::path::Path;

use reqwest::{Certificate, Client, redirect};
use url::{Host, Url};

use crate::{Error, ErrorCode, Result};

/// Makes every HTTP client, so that they all trust and refuse the same things.
#[derive(Clone, Default)]
pub struct Http {
    extra_roots: Vec<Certificate>,
}

impl Http {
    /// `ca_file` holds PEM certificates to trust beside the system's own.
    pub fn new(ca_file: Option<&Path>) -> Result<Self> {
        let Some(path) = ca_file else { return Ok(Self::default()) };
        let invalid = || Error::new(ErrorCode::InvalidOptions, format!("No PEM certificate in {}.", path.display()));
        let pem = std::fs::read(path).map_err(|error| invalid().caused_by(&error))?;
        let extra_roots = Certificate::from_pem_bundle(&pem).map_err(|error| invalid().caused_by(&error))?;
        if extra_roots.is_empty() { Err(invalid()) } else { Ok(Self { extra_roots }) }
    }

    /// A client for the service at `url`. It follows no redirect, so a key cannot be led elsewhere.
    pub fn client_for(&self, url: &Url) -> Result<Client> {
        let builder = Client::builder().user_agent(concat!("errand/", env!("CARGO_PKG_VERSION")));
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
