import pytest

from edge.unit.settings import read_settings
from hal.errors import InputError

TEXT = """# Tür
[camera]
source = "csi:0"
rate_hz = 25

[matcher]
address = "matcher.example:9000"
"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_files_as_windows_saves_them(tmp_path, encoding):
    path = tmp_path / "unit.toml"
    path.write_text(TEXT, encoding, newline="\r\n")
    settings = read_settings(path)
    assert (settings.camera.source, settings.camera.rate_hz) == ("csi:0", 25.0)
    assert str(settings.matcher.address) == "matcher.example:9000"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[camera]\nwidth = 3", "camera.width: unknown key"),
        ("[camra]", "camra: unknown key"),
        ("camera = 'csi:0'", "camera: expected a [section], got `str`"),
        ("[camera]\nrate_hz = 500", "camera.rate_hz: expected `float` <= 120.0"),
        ("[camera]\npose_runs_per_s = nan", "camera.pose_runs_per_s: expected `float` >= 1.0"),
        ("[camera]\nsource = 0", "camera.source: expected `str`, got `int`"),
        ("[matcher]\naddress = 7420", "matcher.address: expected text in quotes"),
        ("[matcher]\naddress = 'a b'", "matcher.address: 'a b' is not HOST or HOST:PORT"),
        ("board = 'pi9'", "board: no board is named 'pi9'"),
        ("[door]\nmode = 'kiosk'", "door: set `board`"),
        ("board = 'pi4'\n[door]\nmode = 'open'", "door.mode: invalid enum value 'open'"),
        ("[board]\nversion = 1\n[board.door]\nchip = 'x'", "board: with neither a relay"),
        ("[threshold]\nport = 'x'", "threshold: the board's profile must say"),
        ("[matcher]\nembedded = true\naddress = 'a'", "matcher: an embedded matcher has no"),
        ("version = 2", "version: invalid enum value 2"),
        ("[camera\n", "not valid TOML: Expected ']' at the end of a table declaration (at line 1"),
        ("a = " + "[" * 5000, "not valid TOML"),
        ("#" * 70_000, "larger than the limit"),
        ("\n# T\udcfcr", "line 2 is not UTF-8"),
    ],
    ids=lambda value: ascii(value[:30]),
)
def test_a_fault_is_one_line_with_file_key_and_cause(tmp_path, text, message):
    path = tmp_path / "unit.toml"
    path.write_text(text, "utf-8", "surrogateescape")
    with pytest.raises(InputError) as caught:
        read_settings(path)
    assert str(caught.value).startswith(f"{path}: {message}")
