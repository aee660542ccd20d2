"""One of our models as an ONNX graph in doubles: inputs, trees, then the link."""

import json

import numpy as np

from boostcore._exchange.onnx_graph import Graph, Shape
from boostcore._exchange.onnx_inputs import (
    OFFSET,
    PREDICTION,
    RAW_SCORE,
    ROWS,
    add_inputs,
    input_names,
)
from boostcore._exchange.onnx_trees import ensemble_attributes
from boostcore._exchange.plain_trees import link_of, sorts_outputs
from boostcore._model.model import Model
from boostcore._types import Floats

OPERATORS = {"identity": "Identity", "exp": "Exp", "softmax": "Softmax"}


def _sorted(graph: Graph, values: str, width: int) -> list[str]:
    """Each row in rising order, and where its values came from."""
    return graph.apply_for(2, "TopK", values, [width], largest=0)


def _weighted_median(graph: Graph, values: str, weights: Floats) -> str:
    rising, order = _sorted(graph, values, len(weights))
    below = graph.apply("CumSum", graph.apply("Gather", weights, order), 1)
    half = graph.apply("Div", graph.apply("Gather", below, [len(weights) - 1], axis=1), 2.0)
    is_short = graph.apply("CastLike", graph.apply("Less", below, half), 0)
    return graph.apply("GatherElements", rising, graph.apply("ReduceSum", is_short, [1]), axis=1)


def _softplus(graph: Graph, scores: str) -> str:
    """In a form that cannot overflow."""
    small = graph.apply("Exp", graph.apply("Neg", graph.apply("Abs", scores)))
    rest = graph.apply("Log", graph.apply("Add", small, 1.0))
    return graph.apply("Add", graph.apply("Max", scores, 0.0), rest)


def _linked(graph: Graph, model: Model, scores: str) -> str:
    if sorts_outputs(model):
        ranks = np.argsort(model.params["quantiles"]).argsort()
        return graph.apply("Gather", _sorted(graph, scores, len(ranks))[0], ranks, axis=1)
    link = link_of(model)
    if (scale := link.scale(model.rounds)) != 1:
        scores = graph.apply("Mul", scores, scale)
    match link.function:
        case "sigmoid":
            odds_against = graph.apply("Exp", graph.apply("Neg", scores))
            return graph.apply("Reciprocal", graph.apply("Add", odds_against, 1.0))
        case "signed square":
            return graph.apply("Mul", scores, graph.apply("Abs", scores))
        case "softplus":
            return _softplus(graph, scores)
    return graph.apply(OPERATORS[link.function], scores)


def to_onnx(model: Model) -> bytes:
    graph = Graph(input_names(model))
    matrix, columns = add_inputs(graph, model)
    scores = graph.apply("TreeEnsemble", matrix, **ensemble_attributes(model, columns))
    if model.combination.kind == "median":
        scores = _weighted_median(graph, scores, model.combination.weights)
    if model.has_offset:
        offsets = graph.input(OFFSET, np.float64, [ROWS])
        scores = graph.apply("Add", scores, graph.apply("Unsqueeze", offsets, [1]))
    shape: Shape = [ROWS, *model.loss.by_row(np.empty((model.loss.outputs, 0))).shape[1:]]
    for name, value in {PREDICTION: _linked(graph, model, scores), RAW_SCORE: scores}.items():
        graph.output(name, value if shape[1:] else graph.apply("Squeeze", value, [1]), shape)
    return graph.to_bytes(
        {} if model.classes is None else {"classes": json.dumps(model.output_labels)}
    )
