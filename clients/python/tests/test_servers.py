import asyncio
import json
import random
import socket
import threading
from datetime import timedelta

import pytest
from stub import LAYOUT, PATIENCE, problem, settle

import firn
from firn import _replies


@pytest.mark.parametrize(
    ("servers", "shown"),
    [
        ("ids:1", "http://ids:1"),
        ("ids", "http://ids:6707"),
        ("\ufeff HTTP://Ids:1/ ,https://b ,\r\n", "http://ids:1, https://b:443"),
        (["[::1]:2", "http://a/firn/", "[::1]:2"], "http://[::1]:2, http://a:80/firn"),
        (iter(["a_b:1 c:2"]), "http://a_b:1, http://c:2"),
    ],
)
def test_servers_as_people_type_them(servers, shown):
    assert repr(firn.connect(servers, token="secret")) == f"<firn.Client of {shown}>"


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"servers": " , "}, "1 to 64"),
        ({"servers": [f"a:{port}" for port in range(1, 66)]}, "1 to 64"),
        ({"servers": None}, "must be a str"),
        ({"servers": b"a:1"}, "must be a str"),
        *(({"servers": url}, "must look like") for url in ("grpc://a:1", "a:0", "a:70000", "http://", "::1", "'a:1'", "a..b")),
        *(({"servers": url}, "token=") for url in ("http://me:secret@a", "http://me:secret,x@a", "a:1?token=secret")),
        ({"token": "secret\nsecret"}, "one line"),
        ({"token": b"secret"}, "must be a str"),
        ({"timeout": 0}, "timeout"),
        ({"timeout": "5"}, "timeout"),
        ({"max_age": float("nan")}, "max_age"),
        ({"max_age": timedelta(hours=2)}, "max_age"),
        ({"ca": "absent.pem"}, "absent.pem"),
        ({"ca": __file__}, "PEM"),
        ({"ca": "-----BEGIN secret"}, "path"),
    ],
)
def test_bad_settings_name_their_cause_and_no_secret(settings, cause):
    with pytest.raises(firn.InvalidError, match=cause) as raised:
        firn.connect(**{"servers": "a:1", **settings})
    assert "secret" not in str(raised.value)


def test_what_is_sent(connect, stub, new_stub, monkeypatch):
    proxy = new_stub()
    monkeypatch.setenv("http_proxy", proxy.url)
    ids = connect(stub.url + "/behind/", token="\ufeffa token\r\n", space=" OURS\n")
    ids.key("a?b#c% +/订单").next()
    assert ids.check() == "ours"
    first, second = stub.requests
    assert (first["path"], first["key"], first["token"]) == ("/behind/v1/runs/segment", "a?b#c% +/订单", "Bearer a token")
    assert first["port"] == second["port"]
    assert proxy.requests == []


def test_a_connection_that_the_server_closed_is_no_failure(connect, stub, new_stub):
    stub.hangs_up, spare = True, new_stub()
    stream = connect([stub.url, spare.url], max_age=0).snowflake
    assert [stream.next() for _ in range(5)] == [1, 2, 3, 4, 5]
    assert spare.requests == []


@pytest.mark.parametrize(
    "failure",
    [
        *(problem(*each) for each in ((503, "unavailable"), (404, "no_route"), (404, "off"), (401, "no_token"), (307, ""))),
        (502, "Bad Gateway"),
        (200, {"space": "ours", "runs": []}),
    ],
)
def test_moves_on_and_stays_with_the_server_that_answered(connect, stub, new_stub, failure):
    stub.failure = failure
    stream = connect([stub.url, new_stub().url], max_age=0).snowflake
    assert [stream.next(), stream.next()] == [1, 2]
    assert len(stub.requests) == 1


@pytest.mark.parametrize(
    ("failure", "error"),
    [
        (problem(401, "wrong_token"), firn.UnauthorizedError),
        (problem(403, "forbidden"), firn.UnauthorizedError),
        ((403, "a proxy's page"), firn.UnauthorizedError),
        (problem(404, "off"), firn.InvalidError),
        ((200, {"space": "theirs"}), firn.MismatchError),
    ],
)
def test_fails_after_one_round_if_all_refuse(connect, stub, new_stub, failure, error):
    other = new_stub()
    stub.failure = other.failure = failure
    with pytest.raises(error) as raised:
        connect([stub.url, other.url], space="ours").snowflake.next()
    assert raised.type is error
    assert stub.url in str(raised.value)
    assert (len(stub.requests), len(other.requests)) == (1, 1)


@pytest.mark.parametrize(
    "failure",
    [
        *(problem(*each, detail="got Bearer s3cr3t") for each in ((403, ""), (400, "invalid"), (404, "off"), (502, "proxy"))),
        problem(400, "invalid", detail="x" * 496 + "s3cr3t"),
        problem(502, "s3cr3t"),
        (200, {"space": "s3cr3t"}),
    ],
)
def test_an_echoed_token_reaches_no_error(connect, stub, failure):
    stub.script, stub.failure = [failure] * 2, problem(401, "wrong_token")
    ids, texts = connect(stub.url, token="s3cr3t", space="ours"), []
    answer = stub.answer
    stub.answer = lambda request: texts.append(str(ids._servers._overdue())) or answer(request)  # what a timeout would say
    with pytest.raises(firn.Error) as raised:
        ids.snowflake.next()
    text = " ".join([*texts, str(raised.value)])
    assert "[tok" in text
    assert "s3c" not in text


def test_goes_on_for_more_rounds(ids, stub):
    stub.script = [problem(503, "unavailable")] * 3
    assert ids.snowflake.next() == 1


@pytest.mark.parametrize("call", [lambda ids: ids.snowflake.next(), lambda ids: asyncio.run(ids.acheck())])
def test_a_timeout_names_the_server(connect, stub, call):
    stub.gate.clear()
    with pytest.raises(firn.UnavailableError, match=stub.url):
        call(connect(stub.url, timeout=0.05))


def test_a_name_lookup_that_hangs_is_given_up(connect, stub, monkeypatch):
    look_up, over = socket.getaddrinfo, threading.Event()

    def hang(host, *rest):
        if host == "hanging.invalid":
            over.wait(2 * PATIENCE)
            raise socket.gaierror
        return look_up(host, *rest)

    monkeypatch.setattr(socket, "getaddrinfo", hang)
    monkeypatch.setattr("firn._servers._FIRST_ATTEMPT_SECONDS", 0.05)
    assert connect(["hanging.invalid:1", stub.url], timeout=PATIENCE).check() == "ours"
    over.set()


def test_check_passes_over_a_server_that_is_not_ready(connect, stub, new_stub):
    stub.members, other = {"ready": False}, new_stub()
    assert connect([stub.url, other.url]).check() == "ours"
    assert len(other.requests) == 1


def test_layout_and_format_are_asked_for_once(connect, stub, new_stub):
    stub.failure, other = (200, {"space": "ours", "ready": True}), new_stub()
    other.members = {"settings": {"format": "A{n}"}}
    ids = connect([stub.url, other.url])
    assert [ids.snowflake.decode(n).sequence for n in (1, 2)] == [1, 2]
    assert [ids.key("a").label(n) for n in (1, 2)] == ["A1", "A2"]
    assert len(other.requests) == 2
    other.members = {"settings": {"format": "B{n}"}}
    assert ids.key("a").label(ids.key("a").next()) == "B1"


def test_a_range_below_the_last_is_not_used(ids, stub):
    ids.key("a").take(1000)
    settle(ids.key("a"))
    stub.script = [(200, {"space": "ours", "runs": [{"first": "1000", "count": 10, "stride": "1"}]})]
    assert ids.key("a").next() == 1001


def mutated(chance, value):
    if chance.random() < 0.04:
        return chance.choice([None, True, 0, -1, 1, 1.5, 2**63, 10**30, "", "0", "1", "-1", "٣", " 7", str(2**63 - 1), [], {}])
    if isinstance(value, dict):
        return {name: mutated(chance, item) for name, item in value.items() if chance.random() > 0.02}
    if isinstance(value, list):
        return [mutated(chance, item) for item in (chance.choices(value, k=3) if chance.random() < 0.1 else value)]
    return value


def test_fuzzed_replies_are_refused_or_sound():
    chance, accepted = random.Random(1), 0
    runs = [{"first": "100", "count": 3, "stride": "2"}, {"first": "200", "count": 2, "stride": "1"}]
    good = {"space": "s", "runs": runs, "fresh_for_ms": 5, "settings": {"step": 9, "format": "{n}"}, "layout": LAYOUT}
    for _ in range(5000):
        body = bytearray(json.dumps(mutated(chance, good)).encode())
        if chance.random() < 0.2:
            body[chance.randrange(len(body))] = chance.randrange(256)
        try:
            document = _replies.read_document(bytes(body))
            taken = [id for run in _replies.read_grant(document, 2, 6, 50).runs for id in run]
            assert taken == sorted(set(taken))
            assert 2 <= len(taken) <= 6
            assert 50 <= taken[0] <= taken[-1] < 2**63
            _replies.read_layout(document).decode(2**63)
            accepted += 1
        except _replies.BadReplyError:
            pass
    assert 100 < accepted < 4000
    with pytest.raises(_replies.BadReplyError):
        _replies.read_document(b"[" * 500_000)


def test_fuzzed_addresses_are_refused_or_read_back_the_same():
    chance, accepted = random.Random(1), 0
    pieces = ["http://", "a", "b.c", ":", "1", "/", "[", "]", "::1", "%", "é", " ", ",", "\0", "\\", "\ud800", "-", "."]
    for _ in range(5000):
        try:
            shown = str(firn.connect("".join(chance.choices(pieces, k=chance.randrange(6))))._servers)
        except firn.InvalidError:
            continue
        assert str(firn.connect(shown)._servers) == shown
        accepted += 1
    assert accepted > 100
