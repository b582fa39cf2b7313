//! What is particular to each kind. Results are asked of AWS, not taken from status.

mod blue_green;
mod bucket;
mod compute;
mod iam;
mod network;
mod steps;
