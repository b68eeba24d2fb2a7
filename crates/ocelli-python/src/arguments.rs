//! The arguments that are not arrays.

use ocelli::{Connectivity, Result, Scalar};
use pyo3::exceptions::{PyOverflowError, PyValueError};
use pyo3::prelude::*;
use serde::de::value::{Error as NameError, StrDeserializer};

use crate::array::Any;
use crate::error::{invalid, raise};

/// A size or a count. Unlike `usize`, it raises `ValueError` for a negative number.
#[derive(Clone, Copy)]
pub(crate) struct Count(pub(crate) usize);

impl FromPyObject<'_, '_> for Count {
    type Error = PyErr;

    fn extract(number: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        number.extract().map(Self).map_err(|error| match error.is_instance_of::<PyOverflowError>(number.py()) {
            true => PyValueError::new_err(format!("{} is negative or too large for a size or a count", *number)),
            false => error,
        })
    }
}

/// A variant of one of Ocelli's enums, by the name that it is stored under.
pub(crate) struct Named<T>(pub(crate) T);

impl<T: serde::de::DeserializeOwned> FromPyObject<'_, '_> for Named<T> {
    type Error = PyErr;

    fn extract(name: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        let variant = T::deserialize(StrDeserializer::<NameError>::new(name.extract()?));
        variant.map(Self).map_err(|unknown| raise(invalid(unknown)))
    }
}

/// A `bool`, an `int` or a `float`, of Python or of NumPy.
pub(crate) struct Number(pub(crate) Scalar);

impl FromPyObject<'_, '_> for Number {
    type Error = PyErr;

    fn extract(number: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        let whole = number.extract().map(Scalar::Bool).or_else(|_| number.extract().map(Scalar::Int));
        whole.or_else(|_| number.extract().map(Scalar::Float)).map(Self)
    }
}

impl<'py> IntoPyObject<'py> for Number {
    type Target = PyAny;
    type Output = Bound<'py, PyAny>;
    type Error = PyErr;

    fn into_pyobject(self, py: Python<'py>) -> PyResult<Self::Output> {
        match self.0 {
            Scalar::Int(whole) => Ok(whole.into_pyobject(py)?.into_any()),
            other => Ok(other.cast::<f64>().into_pyobject(py)?.into_any()),
        }
    }
}

/// A number for each spatial axis, or one for both axes of a plane.
pub(crate) enum PerAxis<T> {
    One(T),
    Each(Vec<T>),
}

impl<'py, T: FromPyObjectOwned<'py>> FromPyObject<'_, 'py> for PerAxis<T> {
    type Error = PyErr;

    fn extract(numbers: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        match numbers.len() {
            Ok(_) => numbers.extract().map(Self::Each),
            Err(_) => numbers.extract().map(Self::One).map_err(Into::into),
        }
    }
}

impl<T: Copy> PerAxis<T> {
    /// The numbers of the argument `name`. Whether an `image` of more axes is a volume or a batch is not guessed.
    pub(crate) fn of(self, name: &str, image: &Any) -> Result<Vec<T>> {
        match self {
            Self::Each(numbers) => Ok(numbers),
            Self::One(number) if image.rank() <= 2 => Ok(vec![number; 2]),
            Self::One(_) => Err(ambiguous(image, &format!("`{name}` as 2 numbers for images, or as 3 for volumes"))),
        }
    }
}

/// The connectivity that was given, or for a plane the `usual` one.
pub(crate) fn connectivity(given: Option<Count>, usual: Connectivity, image: &Any) -> Result<Connectivity> {
    match given {
        Some(Count(neighbours)) => Connectivity::try_from(u32::try_from(neighbours).unwrap_or(u32::MAX)),
        None if image.rank() <= 2 => Ok(usual),
        None => Err(ambiguous(image, "`connectivity`: 4 or 8 for images, or 6, 18 or 26 for volumes")),
    }
}

fn ambiguous(image: &Any, remedy: &str) -> ocelli::Error {
    invalid(format!("an array of shape {:?} may hold images or volumes; give {remedy}", image.shape()))
}
