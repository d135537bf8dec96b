//! Which user is at the other end of a loopback connection.

use std::net::{IpAddr, SocketAddr};

use axum::extract::connect_info::Connected;
use axum::serve::IncomingStream;
use tokio::net::TcpListener;

#[derive(Debug, Clone, Copy)]
pub(crate) struct Peer {
    /// It is always true on a platform that cannot tell.
    pub(crate) is_same_user: bool,
}

impl Connected<IncomingStream<'_, TcpListener>> for Peer {
    fn connect_info(stream: IncomingStream<'_, TcpListener>) -> Self {
        let tables =
            ["/proc/net/tcp", "/proc/net/tcp6"].into_iter().filter_map(|path| std::fs::read_to_string(path).ok());
        let is_ours = |local| {
            // The kernel may skip a line while other sockets come and go, so a miss is tried again.
            let mut owners =
                std::iter::repeat_n(tables, 3).flatten().map(|table| owner(&table, *stream.remote_addr(), local));
            owners.find_map(|owner| owner) == Some(nix::unistd::geteuid().as_raw())
        };
        Self { is_same_user: !cfg!(target_os = "linux") || stream.io().local_addr().is_ok_and(is_ours) }
    }
}

/// Returns the user whose socket is at `from` and connected to `to`, in one of Linux's tables.
fn owner(table: &str, from: SocketAddr, to: SocketAddr) -> Option<u32> {
    let port = format!(":{:04X} ", from.port());
    let plain = |address: SocketAddr| Some((address.ip().to_canonical(), address.port()));
    table.lines().filter(|line| line.contains(&port)).find_map(|line| {
        match *line.split_whitespace().collect::<Vec<_>>() {
            // A socket that was closed has no inode, and is listed as root's.
            [_, near, far, _, _, _, _, user, _, inode, ..]
                if inode != "0" && address(near) == plain(from) && address(far) == plain(to) =>
            {
                user.parse().ok()
            }
            _ => None,
        }
    })
}

fn address(hex: &str) -> Option<(IpAddr, u16)> {
    let (ip, port) = hex.split_once(':')?;
    let word = |at: usize| Some(u32::from_str_radix(ip.get(at..at + 8)?, 16).ok()?.to_ne_bytes());
    let bytes = (0..ip.len()).step_by(8).map(word).collect::<Option<Vec<_>>>()?.concat();
    let ip = <[u8; 4]>::try_from(&bytes[..])
        .map(IpAddr::from)
        .or_else(|_| <[u8; 16]>::try_from(&bytes[..]).map(IpAddr::from));
    Some((ip.ok()?.to_canonical(), u16::from_str_radix(port, 16).ok()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_clients_end_of_the_connection_decides() {
        let ip = format!("{:08X}", u32::from_ne_bytes([127, 0, 0, 1]));
        let row = |near: u16, far: u16, user: u32, inode: u32| {
            format!("0: {ip}:{near:04X} {ip}:{far:04X} 01 0:0 00:0 0 {user} 0 {inode} 1\n")
        };
        let table = [row(7420, 5000, 1000, 7), row(5000, 7420, 1001, 8), row(5001, 7420, 0, 0)].concat();
        let at = |port| SocketAddr::from(([127, 0, 0, 1], port));
        assert_eq!([5000, 5001, 5002].map(|port| owner(&table, at(port), at(7420))), [Some(1001), None, None]);
    }
}
