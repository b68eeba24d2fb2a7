//! Elementwise operations: what they share, which is scalar operands and broadcasting, and their validation.

mod arithmetic;
pub(crate) mod compose;
mod logic;
mod operand;
pub(crate) mod reference;

pub use operand::Operand;

use crate::backend::{BinaryOp, CompareOp, DynBuffer, Op, UnaryOp, View};
use crate::error::bail;
use crate::layout::{Axes, inverse};
use crate::raw::{Argument, RawTensor, broadcast_shapes};
use crate::{DType, HostData, Layout, Result, Scalar};

/// An argument on the device.
enum Uploaded<'a> {
    Tensor(&'a RawTensor),
    Scalar(DynBuffer, DType),
}

impl Uploaded<'_> {
    #[inline]
    fn view(&self) -> View<'_, DynBuffer> {
        match self {
            Self::Tensor(tensor) => tensor.view(),
            Self::Scalar(buffer, dtype) => View { buffer, dtype: *dtype, layout: &Layout::SCALAR },
        }
    }
}

/// Broadcasts `operands` to one shape, and has `compute` make the result from their views and that shape.
///
/// If the operands all lie in another order of axes than row-major, they are handed over in that order, and the
/// result keeps it. So no backend transposes them.
#[inline]
pub(super) fn elementwise<const N: usize>(
    operands: [View<'_, DynBuffer>; N],
    compute: impl Fn(&[View<'_, DynBuffer>], &[usize]) -> Result<RawTensor>,
) -> Result<RawTensor> {
    // The usual case needs no broadcasting, but for numbers.
    let (first, is_number) =
        (operands[0].layout, |view: &View<'_, _>| view.layout.rank() == 0 && view.layout.offset() == 0);
    if first.is_contiguous()
        && operands[1..].iter().all(|view| is_number(view) || view.layout.shape().iter().eq(first.shape()))
    {
        let (repeated, mut views) = (first.repeating_zeroth(), operands);
        views[1..].iter_mut().filter(|view| is_number(view)).for_each(|view| view.layout = &repeated);
        return compute(&views, first.shape());
    }
    let mut layouts = operands.map(|view| *view.layout);
    let Some(shape) = layouts.iter().try_fold(Axes::new(), |shape, next| broadcast_shapes(&shape, next.shape())) else {
        let tensors = operands.iter().filter(|view| !is_number(view));
        let names: Vec<_> = tensors.map(|view| format!("{}{:?}", view.dtype, view.layout.shape())).collect();
        bail!(Shape, "the shapes of {} do not broadcast", names.join(" and "));
    };
    for layout in &mut layouts {
        *layout = layout.broadcast_to(&shape)?;
    }
    let run = |layouts: &[Layout; N]| {
        let views: [_; N] = std::array::from_fn(|index| View { layout: &layouts[index], ..operands[index] });
        compute(&views, layouts[0].shape())
    };
    let Some(order) = Layout::memory_order(&layouts) else { return run(&layouts) };
    for layout in &mut layouts {
        *layout = layout.permute(&order)?;
    }
    let result = run(&layouts)?;
    Ok(RawTensor { layout: result.layout.permute(&inverse(&order))?.into(), ..result })
}

impl RawTensor {
    /// The argument on this tensor's device, and in its dtype.
    #[inline]
    fn operand<'a>(&self, argument: Argument<'a>) -> Result<Uploaded<'a>> {
        match argument {
            Argument::Tensor(tensor) => self.check_alike(tensor).map(|()| Uploaded::Tensor(tensor)),
            Argument::Scalar(value) => {
                Ok(Uploaded::Scalar(self.device.upload(HostData::from_scalar(self.dtype, value)?)?, self.dtype))
            }
        }
    }

    pub(crate) fn unary(&self, op: UnaryOp) -> Result<Self> {
        if op != UnaryOp::Not {
            self.check_numeric()?;
        }
        elementwise([self.view()], |views, shape| self.compute(&Op::Unary(op), views, shape, self.dtype))
    }

    pub(crate) fn binary(&self, op: BinaryOp, other: Argument<'_>) -> Result<Self> {
        if !matches!(op, BinaryOp::And | BinaryOp::Or | BinaryOp::Xor | BinaryOp::SaturatingSub) {
            self.check_numeric()?;
        }
        elementwise([self.view(), self.operand(other)?.view()], |views, shape| {
            self.compute(&Op::Binary(op), views, shape, self.dtype)
        })
    }

    pub(crate) fn compare(&self, op: CompareOp, other: Argument<'_>) -> Result<Self> {
        if let Argument::Scalar(value) = other
            && !self.dtype.is_float()
            && value.fit_dtype(self.dtype).is_err()
        {
            return self.compare_with_misfit(op, value);
        }
        elementwise([self.view(), self.operand(other)?.view()], |views, shape| {
            self.compute(&Op::Compare(op), views, shape, DType::Bool)
        })
    }

    /// Compares integers, exactly, with a number that none of them can equal: a fraction, NaN, or one out of range.
    fn compare_with_misfit(&self, op: CompareOp, value: Scalar) -> Result<Self> {
        let constant = |truth: bool| self.filled(self.shape(), DType::Bool, truth);
        let floor = match value {
            Scalar::Float(value) if value.is_nan() => return constant(op == CompareOp::NotEqual),
            Scalar::Float(value) => value.floor() as i128,
            _ => value.whole(),
        };
        let op = match op {
            CompareOp::Equal | CompareOp::NotEqual => return constant(op == CompareOp::NotEqual),
            CompareOp::Less | CompareOp::LessEqual => CompareOp::LessEqual,
            CompareOp::Greater | CompareOp::GreaterEqual => CompareOp::Greater,
        };
        let [least, greatest] = Scalar::extremes(self.dtype).map(Scalar::whole);
        if floor < least {
            return constant(op == CompareOp::Greater);
        }
        self.compare(op, Argument::Scalar(Scalar::Int(floor.min(greatest))))
    }

    pub(crate) fn if_else(&self, if_true: &Self, if_false: Argument<'_>) -> Result<Self> {
        self.check_same_device(if_true)?;
        elementwise([self.view(), if_true.view(), if_true.operand(if_false)?.view()], |views, shape| {
            self.compute(&Op::Where, views, shape, if_true.dtype)
        })
    }

    /// A composite of this tensor and two operands.
    pub(crate) fn fused(&self, op: &Op, [first, second]: [Argument<'_>; 2]) -> Result<Self> {
        self.check_numeric()?;
        elementwise([self.view(), self.operand(first)?.view(), self.operand(second)?.view()], |views, shape| {
            self.compute(op, views, shape, self.dtype)
        })
    }
}
