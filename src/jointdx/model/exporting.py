"""A model's network as an ONNX file, with what it takes and gives as metadata."""

import json
from importlib.metadata import version
from pathlib import Path

from jointdx.channels import signal_channels
from jointdx.errors import InputError
from jointdx.files import check_replaceable, replacing
from jointdx.methods.interface import Fitted
from jointdx.methods.registry import get_method, needing_networks
from jointdx.model.card import Card

_PRODUCER = "jointdx"


def write_onnx(path: Path, card: Card, fitted: Fitted, *, name: str) -> None:
    kind = getattr(get_method(card.method), "NETWORK", None) if card.method else None
    if kind is None:
        why = f"its method, {card.method}, is not a network" if card.method else "it knows healthy recordings alone"
        raise InputError(
            f"{name} can't be exported, since {why}. Train on labelled faults with a network such as --method "
            "md-ca-cnn, or run the .jdx file with jointdx."
        )
    check_replaceable(path, suffixes=[".onnx"], mark=_PRODUCER, kind="an ONNX file from jointdx")

    with needing_networks("Export"):
        from jointdx.methods.networks.graph import onnx_graph

    channels = signal_channels(card.ranges.channels)
    graph = onnx_graph(kind.restore(fitted), channels=len(channels), window=fitted.window, **card.calibration._asdict())
    graph.producer_name, graph.producer_version = _PRODUCER, version("jointdx")
    metadata = {
        "channels": channels,
        "sample_rate": card.sample_rate,
        "window": fitted.window,
        "labels": card.labels,
        "method": card.method,
        "simulated": card.simulated,
    }
    for key, value in metadata.items():
        graph.metadata_props.add(key=key, value=json.dumps(value))
    with replacing(path) as file:
        file.write(graph.SerializeToString())
