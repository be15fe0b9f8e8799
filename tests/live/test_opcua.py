import math
from contextlib import contextmanager
from datetime import UTC, datetime

import numpy as np
import pytest
from asyncua import ua
from asyncua.crypto.permission_rules import User, UserRole
from asyncua.sync import Server

from jointdx import InputError
from jointdx.live.sources import opcua
from jointdx.live.sources.rows import RowBuilder
from jointdx.robot import Robot
from tests.live.certificates import write_certificate
from tests.live.servers import HOST, free_port, until
from tests.live.watching import AN_HOUR_AGO, assert_as_diagnosed, state_of, watching
from tests.signals import RATE, in_a_row


async def write(server, frame):
    for _, row in frame.iterrows():
        stamp = datetime.fromtimestamp(AN_HOUR_AGO + row["time"], UTC)
        for name, value in row.drop("time").items():
            reading = ua.DataValue(ua.Variant(value, ua.VariantType.Double), SourceTimestamp=stamp)
            await server.aio_obj.write_attribute_value(ua.NodeId(name, 2), reading)


@pytest.fixture(scope="module")
def server(model, tmp_path_factory):
    """Building the standard address space takes seconds, so one server is stopped and started again."""
    server = Server()
    server.url = f"opc.tcp://{HOST}:{free_port()}/arm"
    server.set_endpoint(server.url)
    certificate, key = write_certificate(tmp_path_factory.mktemp("server") / "server")
    server.load_certificate(certificate)
    server.certificate_file = certificate
    server.load_private_key(key)
    server.set_security_policy([ua.SecurityPolicyType.NoSecurity, ua.SecurityPolicyType.Basic256Sha256_SignAndEncrypt])
    server.register_namespace("urn:arm")
    for channel in model.channels:
        server.nodes.objects.add_variable(ua.NodeId(channel, 2), channel, 0.0)
    yield server
    server.tloop.stop()


@contextmanager
def running(server):
    server.tloop.post(server.aio_obj.start())
    try:
        yield
    finally:
        server.tloop.post(server.aio_obj.stop())


def robot_file(folder, model, **others):
    Robot(RATE, nodes={channel: f"ns=2;s={channel}" for channel in model.channels} | others).save(folder / "robot.toml")
    return "robot.toml"


def test_a_server_that_restarts_gets_the_verdicts_of_diagnose(model, model_file, server, tmp_path):
    frame = in_a_row(("healthy", 1.28), ("j2:crack", 2.56))
    frame.to_csv(tmp_path / "log.csv", index=False)
    server.tloop.post(write(server, frame[:1]))
    with watching(model_file, tmp_path, opcua=server.url, robot=robot_file(tmp_path, model), period_s=1.28) as service:
        with running(server):
            until(lambda: service.source_state.rows == 1)
            server.tloop.post(write(server, frame[1:1024]))
            until(lambda: len(service.verdicts) == 2)
        until(lambda: service.source_state.trouble)
        assert state_of(service) == "waiting"
        with running(server):
            until(lambda: not service.source_state.trouble)
            server.tloop.post(write(server, frame[1024:]))
            until(lambda: len(service.verdicts) == 3)
    assert_as_diagnosed(service.verdicts, model, tmp_path / "log.csv", periods=3, period_s=1.28)


@pytest.mark.parametrize("pinned", [False, True])
def test_over_an_encrypted_channel_a_wrong_node_is_named(model, model_file, server, tmp_path, pinned):
    security = "Basic256Sha256,SignAndEncrypt,{},{}".format(*write_certificate(tmp_path / "client"))
    security += f",{server.certificate_file}" * pinned
    robot = robot_file(tmp_path, model, **{"j2.current": "ns=2;s=Gone"})
    with running(server), watching(model_file, tmp_path, opcua=server.url, robot=robot, security=security) as service:
        until(lambda: service.verdicts)
        assert state_of(service) == "unjudged"
    assert "ns=2;s=Gone, the node of j2.current" in service.verdicts[0].diagnosis.reason


def test_a_quiet_channel_keeps_its_value_and_a_gap_stays_a_gap():
    rows = RowBuilder(2, sample_rate=10)
    rows.add(1, 3.0, 40.0)
    for stamp_s, value in (100.0, 1.0), (100.1, 2.0), (100.5, 3.0):
        rows.add(0, stamp_s, value)
    assert rows.take(0.0) is None
    values, time_s = rows.take(2.5)
    assert (values.tolist(), time_s.tolist()) == ([[1, 2, 3], [40, 40, 40]], [100.0, 100.1, 100.5])


def test_values_lost_to_an_overflow_are_missing_and_not_held():
    rows = RowBuilder(2, sample_rate=10)
    for n in range(6):
        rows.add(0, n / 10, n)
    rows.add(1, 0.0, 7.0)
    rows.add(1, 0.5, 9.0, after_loss=True)
    np.testing.assert_array_equal(rows.take(0.0).values[1], [7, math.nan, math.nan, math.nan, math.nan, 9])


def test_a_password_from_the_environment_logs_in_and_a_wrong_one_is_neither_shown_nor_hammered(
    model, model_file, server, tmp_path, monkeypatch, caplog
):
    tries = []

    def get_user(_server, username=None, password=None, certificate=None):
        tries.append(password)
        return User(UserRole.User) if (username, password) == ("line", "right-word") else None

    monkeypatch.setattr(server.aio_obj.iserver.user_manager, "get_user", get_user)
    monkeypatch.setattr(opcua, "_RETRY_S", 0.0)
    robot = {"opcua": server.url.replace("//", "//line@"), "robot": robot_file(tmp_path, model)}
    server.tloop.post(write(server, in_a_row(("healthy", 0.01))))
    with running(server):
        monkeypatch.setenv("JOINTDX_OPCUA_PASSWORD", "wrong-word")
        with watching(model_file, tmp_path, **robot, silent_s=0.5) as service:
            until(lambda: service.notices and service.source_state.trouble)
            assert "Check the user and the password" in service.source_state.trouble
        assert tries == ["wrong-word"]
        shown = caplog.text + repr(service.fleet) + (tmp_path / "history.sqlite").read_text("latin-1")
        assert "wrong-word" not in shown
        monkeypatch.setenv("JOINTDX_OPCUA_PASSWORD", "right-word")
        with watching(model_file, tmp_path, **robot) as service:
            until(lambda: service.source_state.rows)


@pytest.mark.parametrize(
    ("security", "cause"),
    [
        ("Basic256Sha256", "wrong security"),
        ("Basic256Sha256,None_,a.pem,b.pem", "wrong security"),
        ("Basic256Sha256,Sign,a.pem,b.pem", "a.pem in security"),
        ("Basic256Sha256,Sign,a.pem,b.pem::hunter2", "a key's password"),
    ],
)
def test_wrong_security_is_refused_at_the_start(model, model_file, tmp_path, security, cause):
    robot = {"opcua": f"opc.tcp://{HOST}:{free_port()}", "robot": robot_file(tmp_path, model)}
    with pytest.raises(InputError, match=cause):
        watching(model_file, tmp_path, **robot, security=security).__enter__()
