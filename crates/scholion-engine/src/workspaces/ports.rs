//! A port for each task, so that the servers of two workspaces do not clash.

use std::net::{Ipv4Addr, TcpListener};
use std::ops::Range;

use scholion_model::{Result, Task};

use crate::context::Context;

/// These are above the usual ports of servers, and below those that the system hands out by itself.
const PORTS: Range<u32> = 20_000..32_000;

/// Returns the task's port, which it is given on first use and keeps until it ends.
pub(crate) fn port_of(cx: &Context, task: &Task) -> Result<Option<u32>> {
    if let Some(port) = cx.store.port_of(&task.id)? {
        return Ok(Some(port));
    }
    // Tasks are spread over the range, so that the ports just after a task's own are most likely free too.
    let offset = task.id.get(..6).and_then(|start| u32::from_str_radix(start, 16).ok()).unwrap_or(0);
    let first = PORTS.start + offset % (PORTS.end - PORTS.start);
    let is_unused = |port: &u32| {
        TcpListener::bind((Ipv4Addr::LOCALHOST, *port as u16))
            .err()
            .is_none_or(|error| error.kind() != std::io::ErrorKind::AddrInUse)
    };
    cx.store.write(|| match cx.store.port_of(&task.id)? {
        None => cx.store.take_port(&task.id, (first..PORTS.end).chain(PORTS.start..first).filter(is_unused)),
        known => Ok(known),
    })
}
