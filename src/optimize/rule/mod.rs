//! Update rules written in the language.
