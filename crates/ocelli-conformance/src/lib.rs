//! The test suite that every Ocelli backend runs.
