//! OSC 7501, by which a program tells its terminal what state it is in.

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;

use crate::base::text;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Report {
    /// `idle`, `working`, `blocked`, `done`, `error` or `clear`.
    pub state: String,
    /// `None` for the root record.
    pub id: Option<String>,
    pub kind: Option<String>,
    /// Decoded, as plain text.
    pub message: Option<String>,
}

impl Report {
    /// Reads `key=value:key=value`. A record with no state is none.
    pub(super) fn parse(record: &[u8]) -> Option<Self> {
        let record = String::from_utf8_lossy(record);
        let field = |name: &str| {
            let mut pairs = record.split(':').filter_map(|pair| pair.split_once('='));
            pairs
                .rfind(|pair| pair.0.trim() == name)
                .map(|pair| pair.1.trim())
        };
        let message = field("msg")
            .and_then(|encoded| STANDARD_NO_PAD.decode(encoded.trim_end_matches('=')).ok())
            .map(|bytes| text::plain(&String::from_utf8_lossy(&bytes)));
        Some(Self {
            state: text::plain(field("state")?),
            id: field("id").filter(|id| !id.is_empty()).map(text::plain),
            kind: field("kind").map(text::plain),
            message,
        })
    }
}
