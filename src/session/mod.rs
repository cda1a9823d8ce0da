//! Runs statements and scripts against a workspace.
