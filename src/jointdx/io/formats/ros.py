"""``JointState`` messages in ROS 1 and ROS 2 bags. Joints go by name, whatever their order in a message."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import cache, partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_typestore

from jointdx.arrays import FloatArray
from jointdx.io.table import TIME_S, Table

_JOINT_STATE = "sensor_msgs/msg/JointState"
_FIELDS = ("position", "velocity", "effort")
_STAMP = "header.stamp [s]"
_SURVEYED_MESSAGES = 500
_BLOCK_MESSAGES = 4096
_typestore = cache(get_typestore)


def open_tables(path: Path) -> list[Table]:
    """One table for each publisher: an arm and its gripper share a topic, but not a clock."""
    with closing(_opened(path)) as bag:
        topics = dict(bag.topics)
    ignored = {topic: "not JointState" for topic, about in topics.items() if about.msgtype != _JOINT_STATE}
    states = sorted(set(topics) - set(ignored), key=lambda t: (not t.endswith("joint_states"), -topics[t].msgcount, t))
    problems: dict[str, str] = {}
    read_from: dict[str, str] = {}
    tables = []
    for topic in states:
        for message in islice(_messages(path, topic), _SURVEYED_MESSAGES):
            columns = [name for name, value in message.items() if "/" in name and np.isfinite(value)]
            if other := next((read_from[name] for name in columns if read_from.get(name, topic) != topic), None):
                problems["topics"] = f"{topic} names the same joints as {other}, so only {other} is read."
                break
            if new := [name for name in columns if name not in read_from]:
                read_from |= dict.fromkeys(new, topic)
                blocks = partial(_blocks, path, topic, new)
                tables.append(Table([_STAMP, TIME_S, *new], blocks, ignored=ignored, problems=problems))
    if not tables:
        raise ValueError(f"it holds no JointState messages (its topics: {', '.join(topics) or 'none'})")
    return tables


def _opened(path: Path) -> Any:
    bag = rosbag1.Reader(path) if _is_ros1(path) else rosbag2.Reader(path)
    try:
        bag.open()
    except (rosbag1.ReaderError, rosbag2.ReaderError) as error:
        repair = "rosbag reindex" if _is_ros1(path) else "ros2 bag reindex, or mcap recover,"
        raise ValueError(f"{str(error).rstrip('.')} ({repair} repairs a bag that was cut short)") from error
    return bag


def _is_ros1(path: Path) -> bool:
    return path.suffix.lower() == ".bag" and path.is_file()


def _messages(path: Path, topic: str) -> Iterator[dict[str, float]]:
    # JointState has never changed, so the standard definition also reads bags whose own is old or missing.
    store = _typestore(Stores.ROS1_NOETIC if _is_ros1(path) else Stores.ROS2_HUMBLE)
    decode = store.deserialize_ros1 if _is_ros1(path) else store.deserialize_cdr
    with closing(_opened(path)) as bag:
        for _, received_ns, raw in bag.messages([c for c in bag.connections if c.topic == topic]):
            state: Any = decode(raw, _JOINT_STATE)
            cells = {_STAMP: state.header.stamp.sec + state.header.stamp.nanosec / 1e9, TIME_S: received_ns / 1e9}
            for field in _FIELDS:
                if len(values := getattr(state, field)) == len(state.name):
                    cells.update(zip([f"{joint}/{field}" for joint in state.name], values.tolist(), strict=True))
            yield cells


def _blocks(path: Path, topic: str, own: Sequence[str], columns: Sequence[str]) -> Iterator[list[FloatArray]]:
    messages = (cells for cells in _messages(path, topic) if any(name in cells for name in own))
    rows = ([cells.get(column, np.nan) for column in columns] for cells in messages)
    while block := list(islice(rows, _BLOCK_MESSAGES)):
        yield list(np.array(block).T)
