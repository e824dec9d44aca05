import asyncio
import random
from datetime import UTC, datetime, timedelta

import pytest

import firn
from firn import _labels, _replies

ERRORS = {"invalid": firn.InvalidError, "exhausted": firn.ExhaustedError}
KEY = "0f" * 32


def at(unix_ms):
    return datetime(1970, 1, 1, tzinfo=UTC) + timedelta(milliseconds=unix_ms)


def test_public_ids(vectors):
    cases = vectors["public_ids"]
    for case in cases["encode"]:
        assert firn.PublicIDs(case["prefix"], case["keys"]).encode(int(case["id"])) == case["text"]
    for case in cases["encode"] + cases["decode_only"]:
        assert firn.PublicIDs(case["prefix"], case["keys"]).decode(case["text"]) == int(case["id"])
    for case in cases["refused"]:
        with pytest.raises(firn.InvalidError):
            firn.PublicIDs(case["prefix"], case["keys"]).decode(case["text"])
    for prefix in [*cases["bad_prefixes"], KEY, "ord\n", None]:
        with pytest.raises(firn.InvalidError, match="prefix") as raised:
            firn.PublicIDs(prefix, KEY)
        assert KEY not in str(raised.value)
    for keys in [*cases["bad_keys"], *([key] for key in cases["bad_keys"]), [], [KEY] * 17, b"short", None]:
        with pytest.raises(firn.InvalidError, match="key") as raised:
            firn.PublicIDs("ord", keys)
        assert "0a0b" not in str(raised.value)


@pytest.mark.parametrize("keys", [f"\ufeff{KEY.upper()}\r\n", f"{KEY}, {'1' * 64}", bytes.fromhex(KEY), [KEY + "\n"]])
def test_public_id_keys_as_people_type_them(keys):
    public = firn.PublicIDs("ord", keys)
    assert public.encode(7) == firn.PublicIDs("ord", KEY).encode(7)
    assert repr(public) == "<firn.PublicIDs ord_>"


def test_public_ids_come_back_and_no_changed_text_does():
    chance, public = random.Random(1), firn.PublicIDs("ord", KEY)
    for _ in range(1000):
        id = chance.getrandbits(chance.randrange(1, 64))
        text = public.encode(id)
        assert public.decode(text) == id
        place = chance.randrange(len(text))
        changed = text[:place] + chance.choice(["", "00", "z", "A", "_", "\n", "٣", "\ud800"]) + text[place + 1 :]
        if changed != text:
            with pytest.raises(firn.InvalidError):
                public.decode(changed)
    for id in (-1, 2**63, "1", 1.0):
        with pytest.raises(firn.InvalidError):
            public.encode(id)


def test_labels(vectors):
    for case in vectors["labels"]:
        settings, id = _replies.read_settings(case), int(case["id"])
        if "error" in case:
            with pytest.raises(ERRORS[case["error"]]):
                _labels.make_label(settings, id)
        else:
            assert _labels.make_label(settings, id) == case["label"]


def test_fuzzed_formats_are_refused_or_keep_ids_apart():
    chance, accepted = random.Random(1), 0
    pieces = ["{n}", "{n:3}", "{n:20}", "{yyyy}", "{DD}", "{yy}", "{{", "}}", "{", "}", "A", "\\1", "{0}"]
    for _ in range(2000):
        settings = _replies.KeySettings(period="year", digits=4, format="{n}" + "".join(chance.choices(pieces, k=3)))
        try:
            assert len({_labels.make_label(settings, id) for id in (20260001, 20260010, 20261000)}) == 3
            accepted += 1
        except firn.InvalidError:
            pass
    assert 100 < accepted < 1900


def test_layouts(vectors):
    for cases in vectors["layouts"]:
        layout = _replies.read_layout(cases)
        for case in cases["decode"]:
            parts = layout.decode(int(case["id"]))
            assert parts == firn.Parts(**{name: value for name, value in case.items() if name != "id"})
            assert parts.time == at(case["unix_ms"])
        for case in cases["bounds"]:
            span = at(case["from_ms"]), at(case["to_ms"])
            if "error" in case:
                with pytest.raises(ERRORS[case["error"]]):
                    layout.bounds(*span)
            else:
                assert layout.bounds(*span) == (int(case["lowest"]), int(case["highest"]))


def test_bounds_need_a_time_zone():
    with pytest.raises(firn.InvalidError, match="time zone"):
        firn.Fake().snowflake.bounds(at(0).replace(tzinfo=None), at(1))


def test_the_fake_gives_the_same_ids_on_every_run(vectors):
    fake = firn.Fake()
    for name, stream in (("snowflake", fake.snowflake), ("key", fake.key("a")), ("key", fake.key("b"))):
        taken = [stream.next(), asyncio.run(stream.anext()), *asyncio.run(stream.atake(1))]
        assert taken == list(map(int, vectors["fake"][name]))
    id = fake.snowflake.next()
    time = fake.snowflake.decode(id).time
    assert time == datetime(2025, 1, 1, 0, 0, 0, 3000, tzinfo=UTC)
    assert asyncio.run(fake.snowflake.abounds(time, time)) == (id, id + 2**22 - 1)


def test_the_fake_has_starts_formats_and_failures():
    with firn.Fake() as fake:
        key = fake.key("order")
        fake.define("order", start=20261225000123, format="ORD-{yyyy}{mm}{dd}-{n}")
        fake.fail(firn.UnavailableError("down"))
        for call in (key.next, fake.snowflake.next, fake.check):
            with pytest.raises(firn.UnavailableError, match="down"):
                call()
        fake.fail(firn.HaltedError)
        with pytest.raises(firn.HaltedError):
            key.take(2)
        fake.fail(None)
        assert key.label(key.next()) == "ORD-20261225-000123"
        fake.define("last", start=2**63 - 1)
        with pytest.raises(firn.ExhaustedError):
            fake.key("last").take(2)
        for format in ("{yyyy}-{n}", "{x}{n}"):
            with pytest.raises(firn.InvalidError, match="format"):
                fake.define("bad", format=format)
    with pytest.raises(firn.ClosedError):
        key.next()


def test_the_fake_is_safe_between_threads(pool):
    fake = firn.Fake()
    lists = pool.map(lambda _: [fake.key("a").next() for _ in range(1000)], range(8))
    assert sorted(id for some in lists for id in some) == list(range(1, 8001))
