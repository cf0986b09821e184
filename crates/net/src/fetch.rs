//! Requests to an address that a stranger gave us. They must not reach what only this computer can.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::time::Duration;

use reqwest::header::{AUTHORIZATION, COOKIE, LOCATION};
use reqwest::{Method, Request};
use url::{Host, Url};

use crate::client::is_listed;
use crate::{Error, ErrorCode, Http, Result, transport_error};

const MAX_REDIRECTS: usize = 5;
const MAX_BYTES: usize = 16 << 20;
const WAIT: Duration = Duration::from_secs(30);

/// Whether an address is one on the internet, and not this computer's, its network's or a cloud's own.
fn is_public(address: IpAddr) -> bool {
    match address {
        // 198.18.0.0/15 counts as public, since proxies that are common in China hand it out for public names.
        IpAddr::V4(address) => !matches!(
            address.octets(),
            [0 | 10 | 127 | 224.., ..]
                | [100, 64..128, ..]
                | [169, 254, ..]
                | [172, 16..32, ..]
                | [192, 168, ..]
                | [192, 0, 0, _]
        ),
        IpAddr::V6(address) => match address.segments() {
            // Mapped, NAT64 and 6to4 addresses each carry an IPv4 one.
            [0, 0, 0, 0, 0, 0xffff, high, low] | [0x64, 0xff9b, 0, 0, 0, 0, high, low] | [0x2002, high, low, ..] => {
                is_public(Ipv4Addr::from(u32::from(high) << 16 | u32::from(low)).into())
            }
            [0x2001, 0, ..] => false,
            [first, ..] => (0x2000..0x4000).contains(&first),
        },
    }
}

impl Http {
    /// Each hop must be at a public address, unless `is_named` says that the user named it, or the host allows it. Only
    /// a GET that `follows` is redirected, and never with its credentials. The reply's extensions hold its last `Url`.
    pub async fn fetch(
        &self,
        request: http::Request<Vec<u8>>,
        follows: bool,
        is_named: impl Fn(&Url) -> bool,
    ) -> Result<http::Response<Vec<u8>>> {
        let mut request = Request::try_from(request).map_err(|_| refused("That is not a web address."))?;
        *request.timeout_mut() = Some(WAIT);
        let max_bytes = self.max_bytes.unwrap_or(MAX_BYTES);
        for _ in 0..=MAX_REDIRECTS {
            let (url, again) =
                (request.url().clone(), request.try_clone().filter(|it| follows && it.method() == Method::GET));
            if request.method() != Method::GET || request.headers().contains_key(AUTHORIZATION) {
                self.check_can_carry_key(&url)?;
            }
            let addresses = addresses_of(&url).await?;
            if !is_named(&url)
                && !is_listed(&self.private_hosts, &url)
                && !addresses.iter().all(|it| is_public(it.ip()))
            {
                let host = url.host_str().unwrap_or_default();
                return Err(refused(&format!("{host} is a private address. To allow it, add it to allowPrivate.")));
            }
            // Pinned, so that a second look-up cannot give another answer.
            let client =
                self.build(&url, |builder| builder.resolve_to_addrs(url.host_str().unwrap_or_default(), &addresses))?;
            let response = client.execute(request).await.map_err(|error| transport_error(&url, error))?;

            let location = response.headers().get(LOCATION).filter(|_| response.status().is_redirection());
            if let Some((next, mut again)) = location.and_then(|it| url.join(it.to_str().ok()?).ok()).zip(again) {
                *again.url_mut() = next;
                [AUTHORIZATION, COOKIE].iter().for_each(|name| _ = again.headers_mut().remove(name));
                request = again;
                continue;
            }
            let mut reply = http::Response::new(Vec::new());
            (*reply.status_mut(), *reply.headers_mut()) = (response.status(), response.headers().clone());
            *reply.body_mut() = crate::read_body(response, max_bytes).await?;
            reply.extensions_mut().insert(url);
            return Ok(reply);
        }
        Err(refused("The address redirects more than 5 times."))
    }
}

async fn addresses_of(url: &Url) -> Result<Vec<SocketAddr>> {
    let port = url.port_or_known_default().filter(|_| matches!(url.scheme(), "http" | "https"));
    match (url.host(), port) {
        (Some(Host::Ipv4(address)), Some(port)) => Ok(vec![(address, port).into()]),
        (Some(Host::Ipv6(address)), Some(port)) => Ok(vec![(address, port).into()]),
        (Some(Host::Domain(name)), Some(port)) => tokio::net::lookup_host((name, port))
            .await
            .map(Iterator::collect)
            .map_err(|error| Error::new(ErrorCode::Transport, format!("Could not find {name}.")).caused_by(&error)),
        _ => Err(refused("Only http and https addresses are fetched.")),
    }
}

fn refused(message: &str) -> Error {
    Error::new(ErrorCode::AddressRefused, message)
}

#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader, Write};
    use std::net::TcpListener;
    use std::sync::mpsc;

    use super::*;

    #[test]
    fn only_addresses_on_the_internet_are_public() {
        let is_public_url = |host: &str| match Url::parse(&format!("http://{host}/")).unwrap().host().unwrap() {
            Host::Ipv4(address) => is_public(address.into()),
            Host::Ipv6(address) => is_public(address.into()),
            Host::Domain(name) => panic!("{name}"),
        };
        let private = "127.0.0.1 127.1 2130706433 0x7f.1 0.0.0.0 10.1.2.3 100.64.0.1 169.254.1.1 172.31.0.1 192.168.0.1 \
            255.255.255.255 [::1] [::] [::ffff:10.0.0.1] [64:ff9b::a00:1] [2002:c0a8:1::] [fd00::1] [fe80::1] [ff02::1]";
        private.split(' ').for_each(|host| assert!(!is_public_url(host), "{host}"));
        let public = "203.0.113.7 172.32.0.1 100.128.0.1 [2001:db8::1] [::ffff:203.0.113.7]";
        public.split(' ').for_each(|host| assert!(is_public_url(host), "{host}"));
    }

    /// Answers every request with `head`, and tells what it was sent.
    fn server(head: String) -> (u16, mpsc::Receiver<String>) {
        let (listener, (sender, heard)) = (TcpListener::bind("127.0.0.1:0").unwrap(), mpsc::channel());
        let port = listener.local_addr().unwrap().port();
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let lines = BufReader::new(&stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty());
                let _ = sender.send(lines.collect());
                write!(stream, "HTTP/1.1 {head}\r\nconnection: close\r\ncontent-length: 2\r\n\r\nok").unwrap();
            }
        });
        (port, heard)
    }

    #[tokio::test]
    async fn a_private_address_is_reached_only_if_it_was_named_or_allowed() {
        let (inner, heard) = server("200 OK".into());
        let (outer, _) = server(format!("302 Found\r\nlocation: http://localhost:{inner}/"));
        let get = async |http: &Http, host: &str, port: u16, named: u16| {
            let request = http::Request::get(format!("http://{host}:{port}/")).header(AUTHORIZATION, "made-up");
            let reply = http.fetch(request.body(Vec::new()).unwrap(), true, |url| url.port() == Some(named)).await;
            reply.map(http::Response::into_body).map_err(|error| error.code)
        };
        let strict = Http::default();
        for (host, port) in [("127.0.0.1", inner), ("localhost", inner), ("127.0.0.1", outer)] {
            assert_eq!(get(&strict, host, port, outer).await, Err(ErrorCode::AddressRefused), "{host}:{port}");
        }
        assert!(heard.try_recv().is_err());

        let lenient = Http::default().allowing(Vec::new(), vec![format!("localhost:{inner}")]);
        assert_eq!(get(&lenient, "127.0.0.1", outer, outer).await.unwrap(), b"ok");
        assert!(!heard.recv().unwrap().contains("made-up"));
        assert_eq!(get(&strict, "localhost", inner, inner).await.unwrap(), b"ok");
    }
}
