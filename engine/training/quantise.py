"""Compact forms of the networks. In 8 bits convolutions run twice as fast on a processor; matrix products do not."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper

from engine.runtimes.openvino import CORE

# Seven bits: without VNNI, products of pairs of 8-bit weights overflow their 16-bit sums.
LARGEST_WEIGHT = 63


def _ranges(
    model: onnx.ModelProto, names: list[str], batches: Iterable[NDArray[Any]]
) -> dict[str, tuple[float, float]]:
    """What each of these tensors spans on the samples, the rarest extremes aside."""
    probed = onnx.ModelProto.FromString(model.SerializeToString())
    probed.graph.output.extend(map(helper.make_empty_tensor_value_info, names))
    network = CORE.compile_model(
        CORE.read_model(probed.SerializeToString()), "CPU", {"INFERENCE_PRECISION_HINT": "f32"}
    )
    spans = [[np.percentile(outputs[name], [0.001, 99.999]) for name in names] for outputs in map(network, batches)]
    return {name: (min(0, low), high) for name, (low, high) in zip(names, np.mean(spans, 0).tolist(), strict=True)}


def _constants(graph: onnx.GraphProto, prefix: str, **values: NDArray[Any]) -> list[str]:
    graph.initializer.extend(numpy_helper.from_array(value, f"{prefix}.{name}") for name, value in values.items())
    return [f"{prefix}.{name}" for name in values]


def _scaling(graph: onnx.GraphProto, prefix: str, step: float, zero: int) -> list[str]:
    return _constants(graph, prefix, step=np.array(step, np.float32), zero=np.array(zero, np.uint8))


def _replace_nodes(graph: onnx.GraphProto, nodes: Iterable[onnx.NodeProto]) -> None:
    copies = [onnx.NodeProto.FromString(node.SerializeToString()) for node in nodes]
    del graph.node[:]
    graph.node.extend(copies)


def _keep_pixels_as_bytes(graph: onnx.GraphProto) -> str:
    """Restate the detector's (pixels - 128) / 64 as a dequantisation; as arithmetic it takes a third of the time.

    Returns the name of the result.
    """
    transpose, _, _, divide = opening = graph.node[:4]
    assert [node.op_type for node in opening] == ["Transpose", "Cast", "Sub", "Div"]
    nodes = [
        helper.make_node("Cast", transpose.input, ["floats"], to=onnx.TensorProto.FLOAT),
        helper.make_node("QuantizeLinear", ["floats", *_scaling(graph, "floats", 1, 0)], ["bytes"]),
        helper.make_node("DequantizeLinear", ["bytes", *_scaling(graph, "bytes", 1 / 64, 128)], ["centred"]),
        helper.make_node("Transpose", ["centred"], divide.output, perm=[0, 3, 1, 2]),
    ]
    _replace_nodes(graph, [*nodes, *graph.node[4:]])
    return nodes[-1].output[0]


def quantise(model: onnx.ModelProto, batches: Iterable[NDArray[Any]]) -> None:
    """Give the convolutions across channels 8-bit weights and inputs, in ONNX's quantise-dequantise form."""
    graph = model.graph
    weights = {weight.name: weight for weight in graph.initializer}
    convolutions = [node for node in graph.node if node.op_type == "Conv"]
    sources = {node.input[1]: node.input[0] for node in convolutions if weights[node.input[1]].dims[1] > 1}
    enlarged = [node.input[0] for node in graph.node if node.op_type == "Resize"]
    ranges = _ranges(model, list(dict.fromkeys([*sources.values(), *enlarged])), batches)
    rounded = {}
    if graph.input[0].type.tensor_type.elem_type == onnx.TensorProto.UINT8:
        pixels = _keep_pixels_as_bytes(graph)
        rounded[pixels] = pixels
    nodes = []

    def as_bytes(source: str) -> str:
        if source not in rounded:
            low, high = ranges[source]
            step, rounded[source] = max(high - low, 1e-3) / 255, f"{source}.rounded"
            scaling = _scaling(graph, source, step, round(-low / step))
            nodes.append(helper.make_node("QuantizeLinear", [source, *scaling], [f"{source}.bytes"]))
            nodes.append(helper.make_node("DequantizeLinear", [f"{source}.bytes", *scaling], [rounded[source]]))
        return rounded[source]

    for node in graph.node:
        if node.op_type == "Conv" and (source := sources.get(kernel := node.input[1])):
            values = numpy_helper.to_array(weights[kernel])
            steps = np.maximum(np.abs(values).max((1, 2, 3), keepdims=True), 1e-8) / LARGEST_WEIGHT
            graph.initializer.remove(weights[kernel])
            parts = _constants(graph, kernel, bytes=np.round(values / steps).astype(np.int8), step=steps.ravel())
            nodes.append(helper.make_node("DequantizeLinear", parts, [kernel], axis=0))
            node.input[0] = as_bytes(source)
        elif node.op_type == "Resize":
            node.input[0] = as_bytes(node.input[0])
        elif node.op_type == "Add":  # A shortcut takes the bytes too, so that floats need not be written for it alone.
            node.input[:] = [rounded.get(name, name) for name in node.input]
        nodes.append(node)
    _replace_nodes(graph, nodes)


def halve(model: onnx.ModelProto) -> None:
    """Store the other large weights in half precision; runtimes widen them again when they load."""
    for weight in model.graph.initializer:
        if weight.data_type == onnx.TensorProto.FLOAT and np.prod(weight.dims) > 1000:
            name, values = weight.name, numpy_helper.to_array(weight)
            weight.CopyFrom(numpy_helper.from_array(values.astype(np.float16), f"{name}.half"))
            model.graph.node.insert(0, helper.make_node("Cast", [weight.name], [name], to=onnx.TensorProto.FLOAT))
