"""Following asyncua's server."""

import sys
import time
from contextlib import contextmanager
from datetime import UTC, datetime

import pytest
from asyncua import ua
from asyncua.common.utils import ServiceError

from brinell.errors import InputError
from brinell_edge.sources.opcua import subscriber
from brinell_edge.sources.opcua.servers import stop_all, subscribers
from brinell_edge.sources.tags import Tags

import plants
from plants import NAMESPACE, opcua_tag
from servers import Relay, eventually

SPEED = f"[points.p]\nspeed_tag = {opcua_tag('Speed')}\n"
PLAIN = 'security = "none"\n'
ANY_SERVER = '[opcua.plc]\nurl = "opc.tcp://plc.invalid:4840"\n'


@pytest.fixture(scope="module")
def plc(tmp_path_factory):
    with plants.plc(tmp_path_factory.mktemp("plc")) as own:
        yield own


@pytest.fixture
def following(plc, tmp_path, monkeypatch):
    plc.write("Speed", 1800.0)
    for name, seconds in {"_WATCH_SECONDS": 0.1, "_MAX_PAUSE": 0.2, "_FIRST_PAUSE": 0.1, "_SAMPLING": 50}.items():
        monkeypatch.setattr(subscriber, name, seconds)

    @contextmanager
    def follow(text, url=plc.url):
        config = plants.settings(tmp_path, f'[opcua.plc]\nurl = "{url}"\n{text}')
        tags = Tags(config)
        [server] = subscribers(config, tags)
        server.start()
        try:
            yield Followed(server, tags)
        finally:
            stop_all([server])

    return follow


class Followed:
    def __init__(self, server, tags):
        self.server, self.tags = server, tags

    def has(self, *values):
        eventually(lambda: tuple(self.tags.latest(tag, time.time()) for tag in self.tags.values) == values, 20)

    def says(self, words):
        eventually(lambda: words in " ".join([self.server.problem or "", *self.tags.problems(time.time())]), 20)


def test_a_bad_uncertain_or_old_value_is_unknown(plc, following):
    with following(PLAIN + SPEED.replace(" }", ", max_age = 600 }")) as client:
        for value, more, words in [
            (0.0, {"status": "BadSensorFailure"}, "BadSensorFailure"),
            (900.0, {"status": "UncertainLastUsableValue"}, "UncertainLastUsableValue"),
            (float("nan"), {}, "not a number"),
            (900.0, {"SourceTimestamp": datetime(2020, 1, 1, tzinfo=UTC)}, "dates from 2020"),
        ]:
            client.has(1800)
            plc.write("Speed", value, **more)
            client.says(words)
            client.has(None)
            plc.write("Speed", 1800.0)


def test_a_missing_node_or_namespace_is_named_costs_no_other_and_is_looked_for_again(plc, following, monkeypatch):
    monkeypatch.setattr(subscriber, "RETRY_SECONDS", 0.1)
    more = f"load_tag = {opcua_tag('Later;1')}\ntemperature_tag = {opcua_tag('T').replace('line1', 'line2')}"
    with following(PLAIN + SPEED + more) as client:
        client.says("BadNodeIdUnknown")
        client.says(f"no such namespace, but urn:plc, {NAMESPACE}")
        plc.add("Later;1", -7)
        client.has(1800, -7, None)


def test_no_password_goes_to_a_server_that_is_not_trusted(plc, following):
    plc.logins.clear()
    for trust, words in (("", "not trusted yet"), (f'server_fingerprint = "{"0" * 64}"\n', "not the trusted one")):
        with following(f'username = "ann"\npassword = "hush"\n{trust}{SPEED}') as client:
            client.says(words)
            client.says(plc.fingerprint)
    assert not plc.logins


@pytest.mark.parametrize(("security", "mode"), [("", "SignAndEncrypt"), ('security = "sign"', "Sign")])
def test_a_trusted_server_is_followed_securely(security, mode, plc, following, monkeypatch):
    monkeypatch.setenv("BRINELL_OPCUA_PASSWORD", "hush")
    login = f'username = "ann"\nserver_cert_file = "{plc.cert_file}"\n' + "allow_plain_password = true\n" * bool(
        security
    )
    with following(f"{login}{security}\n{SPEED}") as client:
        client.has(1800)
        channel = plc.server.bserver.clients[-1].processor._connection
        assert (plc.logins[-1], channel.security_policy.Mode.name) == ("ann", mode)


def test_refusals_are_named_and_the_gateway_keeps_its_certificate(plc, following, tmp_path, monkeypatch):
    shown = []

    async def distrust(certificate, _):
        shown.append(certificate)
        raise ServiceError(ua.StatusCodes.BadCertificateUntrusted)

    trusted = f'server_fingerprint = "{plc.fingerprint.upper()}"\n'
    with following(f'{trusted}username = "ann"\npassword = "wrong"\n{SPEED}') as client:
        client.says("BadUserAccessDenied")
    made = (tmp_path / "brinell-data/edge/opcua/gateway.der").read_bytes()
    monkeypatch.setattr(plc.server.iserver, "certificate_validator", distrust)
    with following(trusted + SPEED) as client:
        client.says("have it trust")
        monkeypatch.setattr(plc.server.iserver, "certificate_validator", None)
        client.has(1800)
    assert shown[0].signature in made


def test_a_cut_link_and_a_server_that_is_not_running_are_unknown(plc, following):
    relay, state = Relay(), plc.server.nodes.server_state
    relay.target = plc.port
    with following(PLAIN + SPEED, relay.url.replace("http", "opc.tcp")) as client:
        client.has(1800)
        relay.cut()
        client.has(None)
        relay.is_cut = False
        client.has(1800)
        plc.run(state.write_value(ua.ServerState.Suspended, ua.VariantType.Int32))
        client.says("its state is Suspended")
        client.has(None)
        plc.run(state.write_value(ua.ServerState.Running, ua.VariantType.Int32))
        client.has(1800)


def test_a_server_that_hangs_is_unknown(plc, following, monkeypatch):
    async def hang():
        time.sleep(1.5)

    monkeypatch.setattr(subscriber, "ANSWER_SECONDS", 0.5)
    with following(PLAIN + SPEED) as client:
        client.has(1800)
        losses = []
        monkeypatch.setattr(next(iter(client.tags.values.values())), "lose", lambda _, why: losses.append(why))
        plc.run(hang())
        eventually(lambda: losses, 10)


def test_a_restarted_server_may_number_its_namespaces_anew(plc, following):
    with following(f'server_fingerprint = "{plc.fingerprint}"\n{SPEED}') as client:
        client.has(1800)
        plc.stop()
        client.has(None)
        client.says("Cannot follow the OPC UA server plc")
        plc.start(1200.0, ("urn:newcomer", NAMESPACE))
        client.has(1200)
        assert eventually(lambda: not client.server.problem, 10)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (ANY_SERVER + PLAIN + 'username = "ann"\npassword = "hush"', "allow_plain_password"),
        (ANY_SERVER + 'security = "sign"\nusername = "ann"\npassword = "hush"', "allow_plain_password"),
        (ANY_SERVER + 'username = "ann"', "BRINELL_OPCUA_PASSWORD"),
        (ANY_SERVER.replace("//", "//ann:hush@"), "with no password"),
        (ANY_SERVER + 'server_cert_file = "lost.der"', "no such file"),
        (ANY_SERVER + 'server_cert_file = "edge.toml"\n' + SPEED, "is no certificate"),
        (ANY_SERVER + SPEED.replace("nsu=", ""), "line 4: points.p.speed_tag: write the node as"),
        (SPEED, "there is no section [opcua.plc]"),
    ],
)
def test_mistakes_in_the_settings(text, words, tmp_path):
    with pytest.raises(InputError) as caught:
        config = plants.settings(tmp_path, text)
        subscribers(config, Tags(config))
    assert words in str(caught.value) and "hush" not in str(caught.value)


def test_without_the_extra_only_its_users_are_stopped(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "asyncua", None)
    monkeypatch.delitem(sys.modules, subscriber.__name__)
    unused, used = plants.settings(tmp_path, ANY_SERVER), plants.settings(tmp_path, ANY_SERVER + SPEED)
    assert subscribers(unused, Tags(unused)) == []
    with pytest.raises(InputError, match=r"pip install 'brinell\[opcua\]'"):
        subscribers(used, Tags(used))
