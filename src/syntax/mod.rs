//! Text to statements and trees with spans.
