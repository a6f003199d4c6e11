//! The connected clients. Each has tasks of its own, so none can hold up the dispatcher.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::PathBuf;
use std::time::Duration;

use rustix::process::Pid;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::unix::OwnedReadHalf;
use tokio::net::{UnixListener, UnixStream};
use tokio::sync::mpsc::{self, UnboundedSender};
use tokio::task::JoinSet;

use super::{Inbox, Input};
use crate::keeper;
use crate::supervisor::driver::Command;
use crate::supervisor::wire::{self, Down, Greeting, Up};

pub type PeerId = u64;

pub struct Peers {
    inbox: Inbox,
    root: PathBuf,
    outboxes: BTreeMap<PeerId, UnboundedSender<Vec<u8>>>,
    /// Those that descend from a turn or a check.
    of_turns: BTreeSet<PeerId>,
    writers: JoinSet<()>,
    count: PeerId,
}

impl Peers {
    pub fn new(inbox: Inbox, root: PathBuf) -> Self {
        Self {
            inbox,
            root,
            outboxes: BTreeMap::new(),
            of_turns: BTreeSet::new(),
            writers: JoinSet::new(),
            count: 0,
        }
    }

    pub fn adopt(&mut self, stream: std::os::unix::net::UnixStream) -> io::Result<PeerId> {
        stream.set_nonblocking(true)?;
        Ok(self.add(UnixStream::from_std(stream)?))
    }

    pub fn add(&mut self, stream: UnixStream) -> PeerId {
        self.count += 1;
        let (peer, inbox) = (self.count, self.inbox.clone());
        let pid = stream
            .peer_cred()
            .ok()
            .and_then(|it| Pid::from_raw(it.pid()?));
        if pid.is_some_and(|pid| keeper::is_inside(pid, &self.root)) {
            self.of_turns.insert(peer);
        }
        let (reader, mut writer) = stream.into_split();
        tokio::spawn(async move {
            listen(peer, reader, &inbox).await;
            inbox.send(Input::HungUp(peer));
        });
        let (outbox, mut lines) = mpsc::unbounded_channel::<Vec<u8>>();
        while self.writers.try_join_next().is_some() {}
        self.writers.spawn(async move {
            while let Some(line) = lines.recv().await {
                let _ = writer.write_all(&line).await;
            }
        });
        let _ = outbox.send(wire::line(&Greeting::new(None)));
        self.outboxes.insert(peer, outbox);
        peer
    }

    pub fn send(&self, peer: PeerId, message: &Down) {
        if let Some(outbox) = self.outboxes.get(&peer) {
            let _ = outbox.send(wire::line(message));
        }
    }

    pub fn remove(&mut self, peer: PeerId) {
        self.outboxes.remove(&peer);
        self.of_turns.remove(&peer);
    }

    pub fn is_turn(&self, peer: PeerId) -> bool {
        self.of_turns.contains(&peer)
    }

    pub fn has(&self, peer: PeerId) -> bool {
        self.outboxes.contains_key(&peer)
    }

    /// False until the first has come: whoever starts a supervisor has already connected.
    pub fn are_all_gone(&self) -> bool {
        self.count > 0 && self.outboxes.is_empty()
    }

    /// Delivers what is left to those that take it in time.
    pub async fn flush(mut self, within: Duration) {
        self.outboxes.clear();
        let _ = tokio::time::timeout(within, self.writers.join_all()).await;
    }
}

async fn listen(peer: PeerId, reader: OwnedReadHalf, inbox: &Inbox) -> Option<()> {
    let mut lines = BufReader::new(reader).lines();
    let greeting: Greeting = serde_json::from_str(&lines.next_line().await.ok()??).ok()?;
    if let Some(reason) = greeting.halt {
        inbox.send(Input::Heard(peer, Up::Command(Command::Halt(reason))));
    }
    loop {
        let line = lines.next_line().await.ok()??;
        let message = serde_json::from_str(&line).ok();
        inbox.send(Input::Heard(
            peer,
            message.filter(|_| greeting.version == wire::VERSION)?,
        ));
    }
}

pub fn for_tokio(listener: &std::os::unix::net::UnixListener) -> io::Result<UnixListener> {
    listener.set_nonblocking(true)?;
    UnixListener::from_std(listener.try_clone()?)
}

/// The next connection of this same user. With no listener, there is none.
pub async fn accept(listener: Option<&UnixListener>) -> UnixStream {
    match listener {
        Some(listener) => admit(listener, rustix::process::geteuid().as_raw()).await,
        None => std::future::pending().await,
    }
}

async fn admit(listener: &UnixListener, user: u32) -> UnixStream {
    loop {
        match listener.accept().await {
            Ok((stream, _)) if stream.peer_cred().is_ok_and(|peer| peer.uid() == user) => {
                return stream;
            }
            Ok(_) => {}
            // Out of descriptors, most likely: at once it would only fail again.
            Err(_) => tokio::time::sleep(Duration::from_millis(100)).await,
        }
    }
}

#[cfg(test)]
mod tests {
    use tokio::io::AsyncReadExt;

    use super::*;

    #[test]
    fn another_users_connection_is_closed_without_a_word() {
        let folder = tempfile::tempdir_in("/tmp").unwrap();
        let path = folder.path().join("socket");
        let another = rustix::process::geteuid().as_raw() + 1;
        let mut runtime = tokio::runtime::Builder::new_current_thread();
        runtime.enable_all().build().unwrap().block_on(async {
            let listener = UnixListener::bind(&path).unwrap();
            let mut stranger = UnixStream::connect(&path).await.unwrap();
            let mut heard = Vec::new();
            tokio::select! {
                _ = admit(&listener, another) => panic!("it was let in"),
                bytes = stranger.read_to_end(&mut heard) => assert_eq!(bytes.unwrap(), 0),
            }
        });
    }
}
