//! A stand-in for a segmentation model, built in memory: the sigmoid of a map `[H, W]`.

use ort::editor::{Graph, Model, Node, ONNX_DOMAIN, Opset};
use ort::session::Session;
use ort::value::{Outlet, Shape, SymbolicDimensions, TensorElementType, ValueType};

/// A session with the input `logits` and the output `probabilities`.
pub fn session() -> ort::Result<Session> {
    let map = |name| {
        let (shape, dimension_symbols) = (Shape::new([-1, -1]), SymbolicDimensions::empty(2));
        [Outlet::new(name, ValueType::Tensor { ty: TensorElementType::Float32, shape, dimension_symbols })]
    };
    let mut graph = Graph::new()?;
    graph.set_inputs(map("logits"))?;
    graph.set_outputs(map("probabilities"))?;
    graph.add_node(Node::new("Sigmoid", ONNX_DOMAIN, "sigmoid", ["logits"], ["probabilities"], [])?)?;
    let mut model = Model::new([Opset::new(ONNX_DOMAIN, 13)?])?;
    model.set_graph(graph)?;
    model.into_session(&Session::builder(&ort::init().with_telemetry(false).build()?)?)
}
