"""An 8-bit form of the detector, which runs 1.7 times as fast on a processor. The reader gains too little from it."""

from collections.abc import Iterable

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper

from engine.runtimes.openvino import openvino

# Seven bits: without VNNI, products of pairs of 8-bit weights overflow their 16-bit sums.
LARGEST_WEIGHT = 63


def _ranges(
    model: onnx.ModelProto, names: list[str], batches: Iterable[NDArray[np.uint8]]
) -> dict[str, tuple[float, float]]:
    """What each of these tensors spans on the samples, the rarest extremes aside."""
    probed = onnx.ModelProto.FromString(model.SerializeToString())
    probed.graph.output.extend(map(helper.make_empty_tensor_value_info, names))
    core = openvino.Core()
    network = core.compile_model(
        core.read_model(probed.SerializeToString()), "CPU", {"INFERENCE_PRECISION_HINT": "f32"}
    )
    spans = [[np.percentile(outputs[name], [0, 99.999]) for name in names] for outputs in map(network, batches)]
    return {name: (min(0, low), high) for name, (low, high) in zip(names, np.mean(spans, 0).tolist(), strict=True)}


def quantise(model: onnx.ModelProto, batches: Iterable[NDArray[np.uint8]]) -> None:
    """Give every convolution 8-bit weights and inputs, in ONNX's quantise-dequantise form."""
    graph = model.graph
    weights = {weight.name: weight for weight in graph.initializer}
    ranges = _ranges(
        model, list(dict.fromkeys(node.input[0] for node in graph.node if node.op_type == "Conv")), batches
    )

    def constant(name: str, value: NDArray[np.generic]) -> str:
        graph.initializer.append(numpy_helper.from_array(value, name))
        return name

    nodes = []
    for node in graph.node:
        if node.op_type == "Conv":
            source, kernel = node.input[:2]
            if span := ranges.pop(source, None):
                step = max(span[1] - span[0], 1e-3) / 255
                scaling = (
                    constant(f"{source}.step", np.array(step, np.float32)),
                    constant(f"{source}.zero", np.array(round(-span[0] / step), np.uint8)),
                )
                nodes.append(helper.make_node("QuantizeLinear", [source, *scaling], [f"{source}.bytes"]))
                nodes.append(helper.make_node("DequantizeLinear", [f"{source}.bytes", *scaling], [f"{source}.rounded"]))
            values = numpy_helper.to_array(weights[kernel])
            steps = np.maximum(np.abs(values).max((1, 2, 3), keepdims=True), 1e-8) / LARGEST_WEIGHT
            graph.initializer.remove(weights[kernel])
            parts = (
                constant(f"{kernel}.bytes", np.round(values / steps).astype(np.int8)),
                constant(f"{kernel}.step", steps.ravel()),
            )
            nodes.append(helper.make_node("DequantizeLinear", parts, [kernel], axis=0))
            node.input[0] = f"{source}.rounded"
        nodes.append(onnx.NodeProto.FromString(node.SerializeToString()))
    del graph.node[:]
    graph.node.extend(nodes)
