"""Streams simulated robots through Mosquitto to `jointdx watch` in real time, and reports loss, delay and memory.

The broker, the publisher and the service all run on this computer. A delay runs from the stamp of a period's last
sample to the moment that its verdict is read from the service, so it includes the wait for that block to fill.
"""

import argparse
import base64
import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import httpx
import numpy as np
from paho.mqtt.client import CallbackAPIVersion, Client
from prometheus_client import ProcessCollector
from prometheus_client.parser import text_string_to_metric_families

import jointdx
from jointdx.simulation import RIGS, simulate_recording

RIG = replace(RIGS["fusion"], signals=("vibration", "current", "position"))
BLOCK_ROWS = 100
BLOCK_S = BLOCK_ROWS / RIG.sample_rate
BLOCKS_APART = 7
STAGGER_S = 10
WARM_UP_S = 60


def train(path, *, healthy_only=False):
    labels = ["healthy"] * 60 if healthy_only else ["healthy", "j2:sun_pitting", "j3:planet_crack"] * 20
    runs = [simulate_recording({label: 0.7}, rig=RIG, seed=seed) for seed, label in enumerate(labels)]
    jointdx.train(runs, labels=labels, sample_rate=RIG.sample_rate).save(path)


def encoded_blocks(count):
    """Of one long run, since an angle would leap where a loop begins again."""
    run = simulate_recording(rig=replace(RIG, samples=count * BLOCK_ROWS), seed=1000)
    return [
        json.dumps({name: base64.b64encode(values[rows].astype("<f4")).decode() for name, values in run.items()})
        for rows in np.arange(count * BLOCK_ROWS).reshape(count, -1)
    ]


def publish(port, blocks, *, robots, seconds, in_step):
    """Gives the rows sent, and how far behind the publisher itself ever was."""
    client = Client(CallbackAPIVersion.VERSION2)
    client.max_inflight_messages_set(1000)
    client.connect("127.0.0.1", port)
    client.socket().setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    client.loop_start()
    began_s, sent, behind_s = time.time(), 0, 0.0
    for tick in range(round(seconds / BLOCK_S)):
        for robot in range(robots):
            share = 0 if in_step else robot / robots
            if tick >= share * STAGGER_S / BLOCK_S:
                start_s = began_s + (tick + share) * BLOCK_S
                behind_s = max(behind_s, time.time() - start_s - BLOCK_S)
                time.sleep(max(0, start_s + BLOCK_S - time.time()))
                block = blocks[tick + BLOCKS_APART * robot]
                payload = f'{{"start": {start_s}, "sample_rate": {RIG.sample_rate}, "channels": {block}}}'
                last = client.publish(f"line/{robot}", payload, qos=1)
                sent += BLOCK_ROWS
    last.wait_for_publish()
    client.disconnect()
    return sent, behind_s


def metrics(url):
    totals = Counter()
    for family in text_string_to_metric_families(httpx.get(f"{url}/metrics", timeout=60).text):
        for sample in family.samples:
            totals[sample.name] += sample.value
    return totals


def usage(process):
    """Megabytes resident and processor seconds, of the service and the processes that it started. Linux only."""
    children = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
    readings = Counter()
    for pid in process.pid, *children:
        for family in ProcessCollector(pid=lambda pid=pid: pid, registry=None).collect():
            readings[family.name] += family.samples[0].value
    return readings["process_resident_memory_bytes"] / 1e6, readings["process_cpu_seconds"]


def start(stack, command, **options):
    process = stack.enter_context(subprocess.Popen(command, text=True, **options))
    stack.callback(process.terminate)
    return process


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--robots", type=int, default=100)
    parser.add_argument("--seconds", type=float, default=300)
    parser.add_argument("--healthy-only", action="store_true", help="a model that knows no faults")
    parser.add_argument("--in-step", action="store_true", help="all robots end their periods at the same instant")
    options = parser.parse_args()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        train(folder / "arm.jdx", healthy_only=options.healthy_only)
        blocks = encoded_blocks(round(options.seconds / BLOCK_S) + BLOCKS_APART * options.robots)
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        (folder / "broker.conf").write_text(f"listener {port} 127.0.0.1\nallow_anonymous true\nset_tcp_nodelay true\n")
        mosquitto = shutil.which("mosquitto", path=f"{os.environ['PATH']}:/usr/sbin")
        start(stack, [mosquitto, "-c", folder / "broker.conf"], stderr=subprocess.DEVNULL)
        tables = [f"[robots.r{n}]\nmqtt = 'mqtt://127.0.0.1:{port}/line/{n}'" for n in range(options.robots)]
        (folder / "fleet.toml").write_text("\n".join(["model = 'arm.jdx'", *tables]))
        command = [sys.executable, "-m", "jointdx", "watch", folder / "fleet.toml", "--port", "0", "--json"]
        as_under_systemd = os.environ | {"OMP_NUM_THREADS": "1"}
        service = start(stack, command, env=as_under_systemd, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        url = next(line for line in service.stderr if "dashboard is at" in line).split()[-1]
        while "t answered yet" in (page := httpx.get(url, timeout=60).text) or "t be reached" in page:
            time.sleep(0.2)

        delays_s, statuses, readings, done = [], Counter(), [], threading.Event()

        def read_verdicts():
            for event in map(json.loads, service.stdout):
                if event["event"] == "verdict":
                    delays_s.append(time.time() - event["stop_s"] + 1 / RIG.sample_rate)
                    statuses[event["status"]] += 1

        def scrape():
            while not done.wait(15):
                metrics(url)
                readings.append((time.monotonic() - began_s, usage(service)[0]))

        began_s, (_, busy_before_s) = time.monotonic(), usage(service)
        for job in read_verdicts, scrape, lambda: sys.stderr.writelines(service.stderr):
            threading.Thread(target=job, daemon=True).start()
        sent, behind_s = publish(port, blocks, robots=options.robots, seconds=options.seconds, in_step=options.in_step)
        done.set()
        time.sleep(3)
        after, busy_s = metrics(url), usage(service)[1] - busy_before_s

    print(f"{options.robots} simulated robots × {len(json.loads(blocks[0]))} channels × {RIG.sample_rate} Hz")
    print(f"rows: {sent} sent, {after['jointdx_rows_total']:.0f} taken")
    print(f"messages dropped: {after['jointdx_dropped_messages_total']:.0f}")
    print(f"the publisher lagged {behind_s:.3f} s at most")
    median, p99, worst = 1000 * np.percentile(delays_s, [50, 99, 100])
    print(f"verdicts: {dict(statuses)}; delay: median {median:.0f} ms, 99% {p99:.0f} ms, worst {worst:.0f} ms")
    inside_ms = 1000 * after["jointdx_verdict_delay_seconds_sum"] / after["jointdx_verdict_delay_seconds_count"]
    print(f"of that, {inside_ms:.0f} ms on average lay inside the service; a block takes {1000 * BLOCK_S:.0f} ms")
    print(f"the service used {busy_s / options.seconds:.2f} cores")
    print("memory, MB, every 15 s:", *(f"{megabytes:.0f}" for _, megabytes in readings))
    if len(warm := [reading for reading in readings if reading[0] > WARM_UP_S]) > 2:
        print(f"memory grew {60 * np.polyfit(*np.transpose(warm), 1)[0]:.2f} MB a minute after the first minute")


if __name__ == "__main__":
    main()
