//! The one error type of every Ocelli crate.

use std::fmt;

/// The result of anything in Ocelli that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed. Its message names the operation and the operands; [`kind`](Self::kind) is for programs.
#[derive(Clone)]
pub struct Error(Box<Details>);

#[derive(Clone)]
struct Details {
    kind: ErrorKind,
    operation: Option<&'static str>,
    message: String,
}

/// The class of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A rank, shape, axis or index does not fit the operation or the other operand.
    Shape,
    /// A dtype does not fit the operation or the other operand, or a value does not fit a dtype.
    DType,
    /// The operands are on different devices.
    DeviceMismatch,
    /// An option or argument has no meaning, such as an element without a cell.
    InvalidArgument,
    /// An input is past a limit of Ocelli or of the device, or a result is past its capacity.
    Limit,
    /// The host or the device refused the memory.
    OutOfMemory,
    /// The backend declined the operation, and the device denies fallback.
    Declined,
    /// There is no such device, or its driver is missing.
    Unavailable,
    /// The backend or its device failed.
    Backend,
}

impl Error {
    /// Makes an error. The message names the cause, in lower case and without a full stop.
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self(Box::new(Details { kind, operation: None, message: message.into() }))
    }

    /// Out of line, so that a check adds little code to each copy of a generic function.
    #[cold]
    #[inline(never)]
    pub(crate) fn formatted(kind: ErrorKind, message: fmt::Arguments<'_>) -> Self {
        Self::new(kind, message.to_string())
    }

    /// Names the operation that failed, in place of any inner step named before.
    #[must_use]
    pub fn during(mut self, operation: &'static str) -> Self {
        self.0.operation = Some(operation);
        self
    }

    /// The class of this error.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(operation) = self.0.operation {
            write!(f, "{operation}: ")?;
        }
        f.write_str(&self.0.message)
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self} ({:?})", self.kind())
    }
}

impl std::error::Error for Error {}

impl From<std::collections::TryReserveError> for Error {
    #[cold]
    fn from(cause: std::collections::TryReserveError) -> Self {
        Self::new(ErrorKind::OutOfMemory, format!("out of host memory: {cause}"))
    }
}

/// Returns an error of the given kind with a formatted message.
macro_rules! bail {
    ($kind:ident, $($message:tt)+) => {
        return Err($crate::Error::formatted($crate::ErrorKind::$kind, format_args!($($message)+)).into())
    };
}

/// Returns an error of the given kind unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($error:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            $crate::error::bail!($($error)+);
        }
    };
}

pub(crate) use {bail, ensure};

/// Runs the steps of a public operation, and puts its name on any error.
#[inline]
pub(crate) fn named<T>(operation: &'static str, steps: impl FnOnce() -> Result<T>) -> Result<T> {
    steps().map_err(|error| error.during(operation))
}
