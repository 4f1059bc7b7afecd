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

    def add_classifier(self, operator: str, source: str, **attributes: Any) -> list[str]:
        """Append a classifier of the ONNX-ML set and return the names of its labels and scores."""
        outputs = [f"labels{len(self._nodes)}", f"scores{len(self._nodes)}"]
        self._nodes.append(helper.make_node(operator, [source], outputs, domain="ai.onnx.ml", **attributes))
        return outputs

    def finish(self, **outputs: str) -> bytes:
        """Name the outputs, each of one value per row, and serialise."""
        nodes = self._nodes + [
            helper.make_node("Identity", [source], [name]) for name, source in outputs.items()
        ]
        described = [
            helper.make_tensor_value_info(
                name, TensorProto.INT64 if name == "label" else TensorProto.FLOAT, [None]
            )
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
        self._constants.append(
            numpy_helper.from_array(array.astype("f4" if array.dtype.kind == "f" else "i8"), name)
        )
        return name
