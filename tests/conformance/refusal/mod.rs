//! AWS refuses one write for good: each write in turn, of an edit, a correction, a replacement and a delete.

mod driver;
mod examples;
mod oracle;
mod scenarios;
