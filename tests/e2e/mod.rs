//! The real binary against a real API server. Results are asked of AWS, not taken from status.

mod main_job;
