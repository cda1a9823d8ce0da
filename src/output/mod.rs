//! Results as data, and their renderers.

pub mod figure;
