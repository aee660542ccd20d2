"""Collects the nodes of an ONNX graph, and names the values between them."""

from collections.abc import Iterable
from itertools import count
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

ML_DOMAIN = "ai.onnx.ml"
ML_OPERATORS = ("LabelEncoder", "TreeEnsemble")
# The oldest versions whose TreeEnsemble gives doubles: those of ONNX 1.16.
OPSETS, IR_VERSION = {"": 21, ML_DOMAIN: 5}, 10

Shape = list[int | str]


def _described(name: str, dtype: type, shape: Shape) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(
        name, helper.np_dtype_to_tensor_dtype(np.dtype(dtype)), shape
    )


class Graph:
    def __init__(self, input_names: Iterable[str]) -> None:
        taken = set(input_names)
        self._names = (name for name in map("value_{}".format, count()) if name not in taken)
        self._model = helper.make_model(
            helper.make_graph([], "boostcore", [], []),
            producer_name="boostcore",
            ir_version=IR_VERSION,
            opset_imports=[helper.make_opsetid(*opset) for opset in OPSETS.items()],
        )
        self._graph = self._model.graph

    def input(self, name: str, dtype: type, shape: Shape) -> str:
        self._graph.input.append(_described(name, dtype, shape))
        return name

    def output(self, name: str, value: str, shape: Shape) -> None:
        self._graph.node.append(helper.make_node("Identity", [value], [name]))
        self._graph.output.append(_described(name, np.float64, shape))

    def _value(self, operand: Any) -> str:
        if isinstance(operand, str):
            return operand
        name = next(self._names)
        self._graph.initializer.append(numpy_helper.from_array(np.asarray(operand), name))
        return name

    def apply_for(
        self, results: int, operator: str, *operands: Any, **attributes: Any
    ) -> list[str]:
        """An operand is a value's name or a constant. An attribute that is an array is a tensor."""
        names = [next(self._names) for _ in range(results)]
        attributes = {
            key: numpy_helper.from_array(own) if isinstance(own, np.ndarray) else own
            for key, own in attributes.items()
        }
        inputs, domain = map(self._value, operands), ML_DOMAIN * (operator in ML_OPERATORS)
        self._graph.node.append(
            helper.make_node(operator, list(inputs), names, domain=domain, **attributes)
        )
        return names

    def apply(self, operator: str, *operands: Any, **attributes: Any) -> str:
        return self.apply_for(1, operator, *operands, **attributes)[0]

    def to_bytes(self, metadata: dict[str, str]) -> bytes:
        helper.set_model_props(self._model, metadata)
        content: bytes = self._model.SerializeToString()
        return content
