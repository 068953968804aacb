//! The one URL that a worker needs: `npcgrid://HOST:PORT/CERTIFICATE/TICKET`.
//!
//! A server with open joining also has a public one, which ends at the certificate.

use std::fmt;
use std::net::{IpAddr, SocketAddr};
use std::str::FromStr;

use hex::FromHex;
use serde::{Deserialize, Serialize};
use url::{Host, ParseError, Position, Url};

const SCHEME: &str = "npcgrid";
/// The longest name that DNS allows.
const MAX_HOST_BYTES: usize = 253;

/// The secret that admits a worker. `Debug` hides it.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ticket([u8; 16]);

impl Ticket {
    /// A ticket of bytes that nobody can guess.
    pub fn new(secret: [u8; 16]) -> Self {
        Self(secret)
    }

    /// What a server keeps in its place, so that neither its tables nor the time that a look-up
    /// takes gives a ticket away.
    pub fn digest(&self) -> [u8; 32] {
        blake3::derive_key("npcgrid ticket digest 1", &self.0)
    }
}

impl fmt::Debug for Ticket {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Ticket(..)")
    }
}

/// The blake3 hash of a server's certificate.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct CertificateHash([u8; 32]);

impl CertificateHash {
    /// Hashes a certificate in DER.
    pub fn of(certificate: &[u8]) -> Self {
        Self(blake3::hash(certificate).into())
    }
}

/// Why some text is not a [`JoinUrl`]. It never quotes the text, which may hold a ticket.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum UrlError {
    /// The scheme is wrong or missing.
    #[error("the join URL must start with npcgrid://")]
    Scheme,
    /// The path has too few parts, or too many.
    #[error("the join URL must have the form npcgrid://HOST:PORT/CERTIFICATE/TICKET")]
    Path,
    /// The host is missing or malformed.
    #[error("the join URL's host must be a name, an IPv4 address, or an IPv6 address in brackets")]
    Host,
    /// The port is missing or out of range.
    #[error("the join URL needs a port from 1 to 65535 after its host")]
    Port,
    /// The certificate hash is malformed.
    #[error("the join URL's certificate hash must be 64 hexadecimal digits")]
    Certificate,
    /// The ticket is malformed.
    #[error("the join URL's ticket must be 32 hexadecimal digits; was the URL cut short?")]
    Ticket,
}

/// Where workers reach a server: `HOST:PORT`, with a name or an IP address for the host.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Address {
    host: String,
    port: u16,
}

impl Address {
    /// Reads an address for other machines to connect to.
    pub fn parse_public(text: &str) -> Result<Self, &'static str> {
        let address: Self = text.parse().map_err(|_| {
            "must be HOST:PORT, with a name, an IPv4 address or an IPv6 address in brackets, \
             and a port from 1 to 65535"
        })?;
        if address.host.parse().is_ok_and(|ip: IpAddr| ip.is_unspecified()) {
            return Err("must be one that workers can connect to, not \"every address\"");
        }
        Ok(address)
    }
}

impl From<SocketAddr> for Address {
    fn from(address: SocketAddr) -> Self {
        Self { host: address.ip().to_string(), port: address.port() }
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { host, port } = self;
        if host.contains(':') { write!(f, "[{host}]:{port}") } else { write!(f, "{host}:{port}") }
    }
}

impl FromStr for Address {
    type Err = UrlError;

    fn from_str(text: &str) -> Result<Self, UrlError> {
        match parse(&format!("{SCHEME}://{text}"))? {
            (address, path) if path.is_empty() => Ok(address),
            _ => Err(UrlError::Path),
        }
    }
}

impl From<Address> for String {
    fn from(address: Address) -> Self {
        address.to_string()
    }
}

impl TryFrom<String> for Address {
    type Error = UrlError;

    fn try_from(text: String) -> Result<Self, UrlError> {
        text.parse()
    }
}

/// Where a server is, how to recognise it, and a ticket to join it with, unless the URL is public.
///
/// `Display` gives the URL and `FromStr` reads it. One with a ticket is a secret, and `Debug` hides
/// the ticket.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct JoinUrl {
    address: Address,
    certificate: CertificateHash,
    ticket: Option<Ticket>,
}

impl JoinUrl {
    /// The server's name or IP address, without brackets.
    pub fn host(&self) -> &str {
        &self.address.host
    }

    /// The server's UDP port.
    pub fn port(&self) -> u16 {
        self.address.port
    }

    /// The same invitation by way of another address, such as a relay's or the server's public one.
    pub fn via(&self, address: SocketAddr) -> Self {
        Self::new(address, self.certificate, self.ticket)
    }

    /// The host and port, as `HOST:PORT`. It is no secret.
    pub fn address(&self) -> String {
        self.address.to_string()
    }

    /// The id under which the server lists the ticket: 16 hexadecimal digits. It is no secret.
    ///
    /// For a public URL it is empty.
    pub fn ticket_id(&self) -> String {
        self.ticket.map(|ticket| hex::encode(&ticket.digest()[..8])).unwrap_or_default()
    }
}

/// What the two ends of a link need of a [`JoinUrl`], and a game does not.
pub trait UrlParts {
    /// The URL that has these parts.
    fn new(
        address: impl Into<Address>,
        certificate: CertificateHash,
        ticket: impl Into<Option<Ticket>>,
    ) -> Self;

    /// How to recognise the server.
    fn certificate(&self) -> CertificateHash;

    /// The secret, unless the URL is public.
    fn ticket(&self) -> Option<Ticket>;
}

#[doc(hidden)]
impl UrlParts for JoinUrl {
    fn new(
        address: impl Into<Address>,
        certificate: CertificateHash,
        ticket: impl Into<Option<Ticket>>,
    ) -> Self {
        Self { address: address.into(), certificate, ticket: ticket.into() }
    }

    fn certificate(&self) -> CertificateHash {
        self.certificate
    }

    fn ticket(&self) -> Option<Ticket> {
        self.ticket
    }
}

impl fmt::Display for JoinUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{SCHEME}://{}/{}", self.address, hex::encode(self.certificate.0))?;
        self.ticket.map_or(Ok(()), |ticket| write!(f, "/{}", hex::encode(ticket.0)))
    }
}

impl FromStr for JoinUrl {
    type Err = UrlError;

    fn from_str(text: &str) -> Result<Self, UrlError> {
        let (address, path) = parse(text)?;
        let (certificate, ticket) = match Vec::from_iter(path.split_terminator('/'))[..] {
            ["", certificate] => (certificate, None),
            ["", certificate, ticket] => (certificate, Some(ticket)),
            _ => return Err(UrlError::Path),
        };
        let certificate = FromHex::from_hex(certificate).map_err(|_| UrlError::Certificate)?;
        let ticket = ticket.map(FromHex::from_hex).transpose().map_err(|_| UrlError::Ticket)?;
        Ok(Self { address, certificate: CertificateHash(certificate), ticket: ticket.map(Ticket) })
    }
}

/// The address in a URL of ours, and all that follows it.
fn parse(text: &str) -> Result<(Address, String), UrlError> {
    let url = Url::parse(text).map_err(|error| match error {
        ParseError::RelativeUrlWithoutBase => UrlError::Scheme,
        ParseError::InvalidPort => UrlError::Port,
        _ => UrlError::Host,
    })?;
    let is_name = |name: &str| name.len() <= MAX_HOST_BYTES && !name.contains('%');
    let host = match url.host() {
        _ if url.scheme() != SCHEME || !url.has_authority() => return Err(UrlError::Scheme),
        _ if url.authority().contains('@') => return Err(UrlError::Host),
        Some(Host::Ipv6(address)) => address.to_string(),
        Some(Host::Domain(name)) if is_name(name) => name.to_ascii_lowercase(),
        _ => return Err(UrlError::Host),
    };
    let port = url.port().filter(|&port| port != 0).ok_or(UrlError::Port)?;
    Ok((Address { host, port }, url[Position::BeforePath..].to_owned()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn url(address: &str) -> String {
        format!("npcgrid://{address}/{}/{}", "0c".repeat(32), "a7".repeat(16))
    }

    #[test]
    fn a_url_reads_back_as_it_was_written() {
        for address in ["127.0.0.1:4433", "[::1]:1", "play.example:65535"] {
            assert_eq!(url(address).parse::<JoinUrl>().unwrap().to_string(), url(address));
        }
    }

    #[test]
    fn a_pasted_url_reads_the_same_as_a_clean_one() {
        let pasted = format!(" {}/\r\n", url("play.example:1").to_uppercase());
        assert_eq!(pasted.parse(), Ok(url("play.example:1").parse::<JoinUrl>().unwrap()));
    }

    #[test]
    fn a_public_url_has_no_ticket() {
        let text = format!("npcgrid://host:1/{}", "0c".repeat(32));
        for pasted in [text.clone(), format!("{text}/\r\n")] {
            let url: JoinUrl = pasted.parse().unwrap();
            assert_eq!((url.ticket(), url.ticket_id()), (None, String::new()));
            assert_eq!(url.to_string(), text);
        }
    }

    #[test]
    fn a_relay_changes_only_the_address() {
        let direct: JoinUrl = url("play.example:1").parse().unwrap();
        assert_eq!(direct.via("[::1]:9".parse().unwrap()).to_string(), url("[::1]:9"));
    }

    #[test]
    fn debug_output_hides_the_ticket() {
        let debug = format!("{:?}", url("host:1").parse::<JoinUrl>().unwrap());
        assert!(debug.contains("host") && !debug.contains("a7") && !debug.contains("167"));
    }

    #[test]
    fn the_faulty_part_of_a_url_is_named() {
        let good = url("host:1");
        for (text, error) in [
            (String::new(), UrlError::Scheme),
            ("npcgrid:/é".into(), UrlError::Scheme),
            (good.replace("npcgrid", "https"), UrlError::Scheme),
            ("npcgrid://host:1".into(), UrlError::Path),
            (format!("{good}/more"), UrlError::Path),
            (url(":1"), UrlError::Host),
            (url("::1:1"), UrlError::Host),
            (url("me@host:1"), UrlError::Host),
            (url("host"), UrlError::Port),
            (url("[::1]"), UrlError::Port),
            (url("host:0"), UrlError::Port),
            (url("host:65536"), UrlError::Port),
            (good.replacen("0c", "é", 1), UrlError::Certificate),
            (good[..good.len() - 1].into(), UrlError::Ticket),
        ] {
            assert_eq!(text.parse::<JoinUrl>(), Err(error), "{text}");
        }
    }
}
