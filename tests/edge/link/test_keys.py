from concurrent.futures import ThreadPoolExecutor

import pytest

from edge.link.keys import BadKeyError, load_or_create, parse_public_key
from edge.link.sockets import Address, BadAddressError
from hal.errors import InputError


def test_racing_creators_share_one_private_file(tmp_path):
    path = tmp_path / "unit.key"
    with ThreadPoolExecutor(8) as pool:
        (pair,) = set(pool.map(load_or_create, [path] * 8))
    assert list(tmp_path.iterdir()) == [path]
    assert path.stat().st_mode & 0o777 == 0o600
    assert pair.secret not in repr(pair)


@pytest.mark.parametrize("content", [b"", b"\xff", b'{"version": 2, "secret": "%s"}' % (b"a" * 64)])
def test_a_bad_key_file_is_named_and_kept(tmp_path, content):
    path = tmp_path / "unit.key"
    path.write_bytes(content)
    with pytest.raises(InputError, match=r"unit\.key: not a key file"):
        load_or_create(path)
    assert path.read_bytes() == content


def test_a_pasted_key_is_tidied_and_a_short_one_refused():
    assert parse_public_key(f" {'AB' * 16}\n{'cd' * 16} ") == "ab" * 16 + "cd" * 16
    with pytest.raises(BadKeyError):
        parse_public_key("ab" * 31)


@pytest.mark.parametrize(
    ("text", "meant", "loopback"),
    [
        ("localhost", "127.0.0.1:7420", True),
        ("tcp://127.0.0.1:9", "127.0.0.1:9", True),
        ("[::1]:9", "[::1]:9", True),
        (" Matcher.Example ", "matcher.example:7420", False),
    ],
)
def test_addresses(text, meant, loopback):
    address = Address.parse(text)
    assert (str(address), address.is_loopback) == (meant, loopback)


@pytest.mark.parametrize("text", ["", "ipc:///run/x", "host:70000", "a;b:1", "host:"])
def test_bad_addresses(text):
    with pytest.raises(BadAddressError):
        Address.parse(text)
