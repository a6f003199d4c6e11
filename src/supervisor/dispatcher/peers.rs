//! The connected clients. Each has tasks of its own, so none can hold up the dispatcher.

use std::collections::BTreeMap;
use std::io;
use std::time::Duration;

use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::unix::OwnedReadHalf;
use tokio::net::{UnixListener, UnixStream};
use tokio::sync::mpsc::{self, UnboundedSender};
use tokio::task::JoinSet;

use super::{Event, Post};
use crate::supervisor::driver::Command;
use crate::supervisor::wire::{self, Down, Greeting, Up};

pub type PeerId = u64;

pub struct Peers {
    post: Post,
    outboxes: BTreeMap<PeerId, UnboundedSender<Vec<u8>>>,
    writers: JoinSet<()>,
    count: PeerId,
}

impl Peers {
    pub fn new(post: Post) -> Self {
        Self {
            post,
            outboxes: BTreeMap::new(),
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
        let (peer, post) = (self.count, self.post.clone());
        let (reader, mut writer) = stream.into_split();
        tokio::spawn(async move {
            listen(peer, reader, &post).await;
            post.send(Event::HungUp(peer));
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
    }

    pub fn has(&self, peer: PeerId) -> bool {
        self.outboxes.contains_key(&peer)
    }

    /// False until the first has come: whoever starts a supervisor is already at its door.
    pub fn are_all_gone(&self) -> bool {
        self.count > 0 && self.outboxes.is_empty()
    }

    /// Delivers what is left to those that take it in time.
    pub async fn flush(mut self, within: Duration) {
        self.outboxes.clear();
        let _ = tokio::time::timeout(within, self.writers.join_all()).await;
    }
}

async fn listen(peer: PeerId, reader: OwnedReadHalf, post: &Post) -> Option<()> {
    let mut lines = BufReader::new(reader).lines();
    let greeting: Greeting = serde_json::from_str(&lines.next_line().await.ok()??).ok()?;
    if let Some(reason) = greeting.halt {
        post.send(Event::Heard(peer, Up::Command(Command::Halt(reason))));
    }
    loop {
        let line = lines.next_line().await.ok()??;
        let message = serde_json::from_str(&line).ok();
        post.send(Event::Heard(
            peer,
            message.filter(|_| greeting.version == wire::VERSION)?,
        ));
    }
}

pub fn door(listener: &std::os::unix::net::UnixListener) -> io::Result<UnixListener> {
    listener.set_nonblocking(true)?;
    UnixListener::from_std(listener.try_clone()?)
}

/// The next connection of this same user. With no door, there is none.
pub async fn knock(door: Option<&UnixListener>) -> UnixStream {
    match door {
        Some(door) => admit(door, rustix::process::geteuid().as_raw()).await,
        None => std::future::pending().await,
    }
}

async fn admit(door: &UnixListener, user: u32) -> UnixStream {
    loop {
        match door.accept().await {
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
            let door = UnixListener::bind(&path).unwrap();
            let mut stranger = UnixStream::connect(&path).await.unwrap();
            let mut heard = Vec::new();
            tokio::select! {
                _ = admit(&door, another) => panic!("it was let in"),
                bytes = stranger.read_to_end(&mut heard) => assert_eq!(bytes.unwrap(), 0),
            }
        });
    }
}
