//! Where a server listens, and whom it lets in.

use std::net::{SocketAddr, ToSocketAddrs};

use scholion_engine::{Settings, is_named_by};
use scholion_model::{Code, Error, Result, text};

#[derive(Debug, Clone)]
pub struct ServeOptions {
    pub listen: String,
    pub token: Option<String>,
    pub in_container: bool,
}

impl ServeOptions {
    /// Refuses to let other machines in with no authentication.
    pub(crate) fn address(&self, settings: &Settings) -> Result<SocketAddr> {
        let listen = self.listen.trim();
        let typed = if listen.parse::<u16>().is_ok() {
            format!("127.0.0.1:{listen}")
        } else {
            listen.replace("localhost:", "127.0.0.1:")
        };
        let address = typed.to_socket_addrs().ok().and_then(|mut all| all.next()).ok_or_else(|| {
            Error::bad_input(
                format!("`{}` is not an address to listen on", text::one_line(listen)),
                "write it as 127.0.0.1:7420",
            )
        })?;
        if !address.ip().is_loopback() && self.token.is_none() && !self.in_container && !has_tokens(settings)? {
            let hint = "make one with `av token create`, or set AV_TOKEN; in a container whose port is published on 127.0.0.1 only, pass --container";
            return Err(Error::bad_input(format!("{address} is open to other machines, and there is no token"), hint));
        }
        Ok(address)
    }
}

pub(crate) fn has_tokens(settings: &Settings) -> Result<bool> {
    is_named_by(settings, None).or_else(|error| if error.code == Code::Unauthorized { Ok(true) } else { Err(error) })
}
