//! Plain scalar formulas from text.

pub fn formula(text: &str) -> crate::diagnostic::Result<super::Expr> {
    crate::fail!("cannot read `{text}`")
}
