//! The reference backend agrees with the written-out values, and with itself on every arrangement.

use ocelli_conformance::Fallback;
use ocelli_core::Reference;

ocelli_conformance::suite!(Ok(Reference::device()), Fallback::Never);
