//! A backend of primitives alone is a whole backend, and the suite guides its author there.

use ocelli_conformance::{Fallback, Family, Report, Rules, Status, Suite};
use ocelli_core::backend::{Attempt, BinaryOp, CompareOp, Op, ScatterOp, Stop, UnaryOp, View, Wrapper};
use ocelli_core::{Backend, DType, Device, HostData};
use ocelli_ndarray::Cpu;

use crate::faults::edit;
use crate::guide::primitives::Primitives;
use crate::reports::{first_case, status};

type Inputs<'a> = [View<'a, HostData>];

/// The backend of primitives, but for the calls that the function answers itself.
struct Changed(Primitives, fn(&Primitives, &Op, &Inputs<'_>) -> Option<Attempt<HostData>>);

impl Wrapper for Changed {
    type Inner = Primitives;

    fn inner(&self) -> &Primitives {
        &self.0
    }

    fn intercept(&self, op: &Op, inputs: &Inputs<'_>) -> Attempt<HostData> {
        self.1(&self.0, op, inputs).unwrap_or_else(|| self.0.compute(op, inputs))
    }
}

fn changed(change: fn(&Primitives, &Op, &Inputs<'_>) -> Option<Attempt<HostData>>) -> Device<Changed> {
    Device::new(Changed(Primitives::default(), change))
}

fn declined_if(lacks: bool) -> Option<Attempt<HostData>> {
    lacks.then_some(Err(Stop::UNSUPPORTED))
}

/// As some frameworks, it scatters only to set and to add, and takes only dense inputs but for a copy.
mod a_plainer_backend {
    use super::*;

    fn device() -> Device<Changed> {
        changed(|_, op, inputs| {
            let is_dense = inputs.iter().all(|input| input.layout.is_contiguous() && input.layout.offset() == 0);
            let is_extremum = matches!(op, Op::Scatter { op: ScatterOp::Min | ScatterOp::Max, .. });
            declined_if(is_extremum || !(is_dense || *op == Op::Copy))
        })
    }

    ocelli_conformance::suite!(Ok(device()), Fallback::Never);
}

/// It lacks the primitives that core can make of the others. The families that only use them are left out.
#[test]
fn the_rarer_primitives_are_composed() {
    let device = changed(|_, op, _| {
        declined_if(matches!(
            op,
            Op::CumSum { .. }
                | Op::ArgSort { .. }
                | Op::Unary(UnaryOp::Sigmoid | UnaryOp::Round)
                | Op::Binary(BinaryOp::SaturatingSub | BinaryOp::Rem | BinaryOp::Atan2)
        ))
    });
    const METHODS: [&str; 7] = ["cumsum", "argsort", "sigmoid", "round", "tophat", "rem", "atan2"];
    let rules = Rules::new(Fallback::Never).skip(|operation, _| !METHODS.contains(&operation));
    let report = Suite::new(&device, rules).run(Family::ALL);
    assert!(report.passed(), "{report}");
    assert_eq!(METHODS.map(|method| status(&report, method, DType::F32)), [Some(Status::Composed); 7], "{report}");
}

/// The report on filling holes and on rectangles.
fn report<B: Backend>(device: &Device<B>, fallback: Fallback) -> Report {
    let rules = Rules::new(fallback).skip(|operation, _| !["fill_holes", "min_area_rects"].contains(&operation));
    Suite::new(device, rules).run(&[Family::Regions])
}

#[test]
fn a_report_tells_composed_from_native() {
    let rules = Rules::new(Fallback::Never).skip(|_, dtype| dtype != DType::Bool);
    let report = Suite::new(&Device::new(Primitives::default()), rules).run(&[Family::Indexing]);
    let statuses = ["gather", "top_k", "pad", "nonzero"].map(|operation| status(&report, operation, DType::Bool));
    assert_eq!(statuses, [Status::Native, Status::Native, Status::Native, Status::Composed].map(Some));
    let totals = format!("{} composed, 0 fallback, 0 failed", report.count(Status::Composed));
    assert!(report.to_string().lines().last().unwrap().contains(&totals), "{report}");
}

/// `Fallback::Never` allows compositions, so it would not notice that a kernel is no longer reached.
#[test]
fn the_cpu_backend_composes_only_the_median_of_rare_dtypes() {
    use DType::*;
    for case in Family::ALL.iter().flat_map(|family| family.cases()) {
        let device = Cpu::device().unwrap().isolated();
        // The results, and the refusals, are judged in that backend's own tests.
        let _ = case.run_on(&device);
        let is_rare = case.operation() == "median" && ![U8, U16, I16, F32, F64].contains(&case.dtype());
        assert!(is_rare || device.counters().compositions == 0, "{} on {}", case.operation(), case.dtype());
    }
}

#[test]
fn a_report_ends_with_the_primitives_that_keep_the_most_cases_from_the_host() {
    let lacks_both =
        changed(|_, op, _| declined_if(matches!(op, Op::Compare(CompareOp::NotEqual) | Op::Unary(UnaryOp::Sqrt))));
    let lacks_one = changed(|_, op, _| declined_if(matches!(op, Op::Unary(UnaryOp::Sqrt))));
    let [before, after] = [&lacks_both, &lacks_one].map(|device| report(device, Fallback::Any).count(Status::Fallback));
    assert!(0 < after && after < before);
    let advice = format!(
        "next, to keep {} cases from the host, add Compare(NotEqual) (i32)\n\
         then, to keep {after} more cases from the host, add Unary(Sqrt) (f64)",
        before - after
    );
    for fallback in [Fallback::Any, Fallback::Never] {
        let report = report(&lacks_both, fallback);
        assert!(report.to_string().ends_with(&advice), "{report}");
    }
}

fn failure_to_label(device: &Device<Changed>) -> String {
    let suite = Suite::new(device, Fallback::Never);
    let cases = Family::Labelling.cases().into_iter().filter(|case| case.operation() == "connected_components");
    cases.into_iter().find_map(|case| suite.check(&case).err()).expect("no case caught the fault").to_string()
}

#[test]
fn a_failure_names_the_primitive_that_was_wrong() {
    let shown = failure_to_label(&changed(|backend, op, inputs| match *op {
        Op::Scatter { axis, op: ScatterOp::Min } => {
            Some(backend.compute(&Op::Scatter { axis, op: ScatterOp::Max }, inputs))
        }
        _ => None,
    }));
    assert!(shown.starts_with("connected_components on bool FAILED"), "{shown}");
    assert!(shown.contains("\nthe primitive Scatter { axis: 1, op: Min } on i32 was wrong\ninput 0"), "{shown}");
}

#[test]
fn a_composition_that_a_wrong_primitive_keeps_from_ending_is_stopped() {
    // Labelling goes on while anything has changed.
    let shown = failure_to_label(&changed(|backend, op, inputs| {
        (*op == Op::Compare(CompareOp::NotEqual))
            .then(|| backend.compute(&Op::Compare(CompareOp::GreaterEqual), inputs))
    }));
    assert!(
        shown.contains("too many steps, and was stopped\nthe primitive Compare(NotEqual) on i32 was wrong"),
        "{shown}"
    );
}

#[test]
fn a_failure_names_the_primitive_that_panicked() {
    let shown = failure_to_label(&changed(|_, op, _| matches!(op, Op::Gather { .. }).then(|| panic!("no such row"))));
    assert!(shown.ends_with("it panicked: no such row\nthe primitive Gather { axis: 1 } on i32 panicked"), "{shown}");
}

#[test]
fn a_primitive_within_its_tolerance_is_not_blamed() {
    let device = changed(|backend, op, inputs| {
        let change: fn(f32) -> f32 = match op {
            Op::Unary(UnaryOp::Exp) => f32::next_up,
            Op::Binary(BinaryOp::Div) => |quotient| 1.01 * quotient,
            _ => return None,
        };
        Some(backend.compute(op, inputs).map(|output| edit(output, |_, value| change(value))))
    });
    let failure = Suite::new(&device, Fallback::Never).check(&first_case(Family::Reductions, "softmax", DType::F16));
    let shown = failure.unwrap_err().to_string();
    assert!(shown.contains("\nthe primitive Binary(Div) on f32 was wrong"), "{shown}");
}
