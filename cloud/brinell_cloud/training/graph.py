"""A small builder for the ONNX graphs in bundles."""

from typing import Any

import numpy as np
from onnx import NodeProto, TensorProto, helper, numpy_helper

# Pinned, because ONNX Runtime rejects the newest opsets that `onnx` would choose.
OPSETS = {"": 17, "ai.onnx.ml": 1}
_IR_VERSION = 8


class GraphBuilder:
    """The graph's input is the tensor named `features`."""

    def __init__(self, columns: int) -> None:
        self._input = helper.make_tensor_value_info("features", TensorProto.FLOAT, [None, columns])
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []

    def add(self, operator: str, *inputs: str | np.ndarray | float, **attributes: Any) -> str:
        """Append a node and return the name of its output. Inputs that are not names become constants."""
        output = f"{operator}{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, list(map(self._name, inputs)), [output], **attributes))
        return output

    def add_pair(self, operator: str, *inputs: str | np.ndarray, **attributes: Any) -> list[str]:
        """The same for a node with two outputs."""
        outputs = [f"{operator}{len(self._nodes)}{suffix}" for suffix in "ab"]
        self._nodes.append(helper.make_node(operator, list(map(self._name, inputs)), outputs, **attributes))
        return outputs

    def add_affine(self, source: str, origin: np.ndarray, factors: np.ndarray) -> str:
        """As `scaling.apply_affine`."""
        return self.add("Mul" if factors.ndim == 1 else "MatMul", self.add("Sub", source, origin), factors)

    def finish(self, **outputs: str) -> bytes:
        """Name the outputs, each of one value per row, and serialise."""
        nodes = self._nodes + [helper.make_node("Identity", [source], [name]) for name, source in outputs.items()]
        described = [
            helper.make_tensor_value_info(name, TensorProto.INT64 if name == "label" else TensorProto.FLOAT, [None])
            for name in outputs
        ]
        graph = helper.make_graph(nodes, "brinell", [self._input], described, self._constants)
        opsets = [helper.make_opsetid(domain, version) for domain, version in OPSETS.items()]
        return helper.make_model(graph, opset_imports=opsets, ir_version=_IR_VERSION).SerializeToString()

    def _name(self, value: str | np.ndarray | float) -> str:
        if isinstance(value, str):
            return value
        array = np.asarray(value)
        name = f"constant{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(array.astype("f4" if array.dtype.kind == "f" else "i8"), name))
        return name
