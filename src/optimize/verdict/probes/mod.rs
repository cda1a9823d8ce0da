//! Looking for a lower point where derivatives cannot tell: in flat directions, on kinks, in corners and at jumps.
//! A lower point that is found is a fact. That none is found is only `sampled` evidence.

pub mod corner;
pub mod flat;
pub mod jump;
pub mod kink;
pub mod nearby;
pub mod ray;
pub mod seam;
pub mod vanishing;
