use reqwest::{Client, redirect};
use url::{Host, Url};

use crate::{Error, ErrorCode, Result};

/// A client for the service at `url`. It follows no redirect, so a key cannot be led elsewhere.
pub fn client_for(url: &Url) -> Result<Client> {
    let mut builder =
        Client::builder().user_agent(concat!("errand/", env!("CARGO_PKG_VERSION"))).redirect(redirect::Policy::none());
    if is_loopback(url) {
        // A system proxy cannot reach this machine's own servers.
        builder = builder.no_proxy();
        if url.scheme() == "http" {
            // Loading the system's roots takes milliseconds, and nothing here would use them.
            builder = builder.tls_certs_only([]);
        }
    }
    builder.build().map_err(|error| Error::new(ErrorCode::Internal, "Could not set up HTTP.").caused_by(&error))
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
