import codecs

import pytest

from incident_env.files import read_text, replacing, write_whole


def test_a_file_is_replaced_only_by_a_whole_one(tmp_path):
    path = tmp_path / "new" / "file"
    write_whole(path, "first")
    with pytest.raises(KeyboardInterrupt), replacing(path) as file:  # noqa: PT012
        file.write("half")
        raise KeyboardInterrupt
    with replacing(path, unless_empty=True):
        pass
    assert (list(path.parent.iterdir()), path.read_text()) == ([path], "first")


def test_two_writers_at_once_do_not_mix(tmp_path):
    with replacing(tmp_path / "file") as slow:
        slow.write("slow")
        write_whole(tmp_path / "file", "the quick one")
    assert (tmp_path / "file").read_text() == "slow"


def test_a_replaced_file_keeps_its_permissions_and_may_be_emptied(tmp_path):
    write_whole(path := tmp_path / "file", "secret")
    path.chmod(0o600)
    write_whole(path, "")
    assert (path.stat().st_mode & 0o777, path.read_text()) == (0o600, "")


@pytest.mark.parametrize(
    ("mark", "encoding"),
    [
        (b"", "utf-8"),
        (codecs.BOM_UTF8, "utf-8"),
        (codecs.BOM_UTF16_LE, "utf-16-le"),
        (codecs.BOM_UTF16_BE, "utf-16-be"),
        (b"", "cp1252"),
    ],
)
def test_text_is_read_whole_however_it_was_saved(tmp_path, mark, encoding):
    text = "caf\xe9 \u201cno\xebl\u201d costs 5\xa0\u20ac\r\n"
    (tmp_path / "file").write_bytes(mark + text.encode(encoding))
    assert read_text(tmp_path / "file") == text
