import io
import os
import stat
import tarfile
import zipfile
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nbexact.errors import InputError, LimitError
from nbexact.runner import archives
from nbexact.runner.archives import Unpacker


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def tarred(files, links=()):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        for name, kind, target in links:
            member = tarfile.TarInfo(name)
            member.type, member.linkname = kind, target
            archive.addfile(member)
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


def unpacked(tmp_path, name, content):
    """Return every file that appeared anywhere under tmp_path, relative to the target folder."""
    (tmp_path / name).write_bytes(content)
    before = set(tmp_path.rglob("*"))
    folder = tmp_path / "deep/inside"
    Unpacker().add(tmp_path / name, folder)
    new = set(tmp_path.rglob("*")) - before
    assert not any(path.is_symlink() for path in new)
    return {os.path.relpath(path, folder): path.read_bytes() for path in new if path.is_file()}


@pytest.mark.parametrize("pack", [zipped, tarred])
def test_no_name_leads_outside_the_folder(tmp_path, pack):
    names = ["../up", "a/../../up", "..\\up", f"{tmp_path}/absolute", "a\\windows", "x" * 300]
    files = unpacked(tmp_path, "work.zip", pack(dict.fromkeys(names, b"")))
    assert set(files) == {f"{tmp_path}/absolute"[1:], "a/windows"}


def test_links_and_devices_are_left_out(tmp_path):
    links = [
        ("folder", tarfile.SYMTYPE, str(tmp_path)),
        ("hard", tarfile.LNKTYPE, str(tmp_path / "work.tgz")),
        ("pipe", tarfile.FIFOTYPE, ""),
    ]
    assert unpacked(tmp_path, "work.tgz", tarred({"folder/a": b"1"}, links)) == {"folder/a": b"1"}
    link = zipfile.ZipInfo("link")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    assert unpacked(tmp_path, "work.zip", zipped({link: "../../work.zip"})) == {}


def test_links_and_pipes_in_a_folder_are_left_out(tmp_path):
    work = tmp_path / "work"
    work.mkdir()
    (tmp_path / "answers").write_text("secret")
    (work / "kept").write_text("")
    (work / "file").symlink_to(tmp_path / "answers")
    (work / "folder").symlink_to(tmp_path)
    os.mkfifo(work / "pipe")
    Unpacker().add(work, tmp_path / "out")
    assert os.listdir(tmp_path / "out") == ["kept"]


def test_inner_archives_are_opened_and_a_damaged_one_is_kept(tmp_path):
    content = zipped({"a.TAR.GZ": tarred({"b.zip": zipped({"c": "1"})}), "bad.zip": "?"})
    assert unpacked(tmp_path, "work.zip", content) == {"a/b/c": b"1", "bad.zip": b"?"}


def test_no_file_replaces_another(tmp_path):
    files = unpacked(tmp_path, "work.zip", zipped({"a.py": "1", "./a.py": "2"}))
    assert files == {"a.py": b"1", "a (2).py": b"2"}


def nested(depth):
    return zipped({"a.zip": nested(depth - 1)} if depth else {"a": ""})


@pytest.mark.parametrize(
    "content",
    [
        zipped({"a": bytes(6000), "b.zip": zipped({"c": bytes(6000)})}),
        tarred({"__MACOSX/skipped": bytes(30_000)}),
        zipped({str(number): "" for number in range(51)}),
        zipped({"a/" * 32 + "b": ""}),
        nested(5),
    ],
    ids=["size", "skipped size", "count", "depth", "nesting"],
)
def test_each_limit_stops_the_unpacking(tmp_path, monkeypatch, content):
    monkeypatch.setattr(archives, "MAX_BYTES", 10_000)
    monkeypatch.setattr(archives, "MAX_ENTRIES", 50)
    with pytest.raises(LimitError):
        unpacked(tmp_path, "work.zip", content)


@settings(max_examples=150)
@given(st.sampled_from([zipped, tarred]), st.integers(0, 999), st.binary(max_size=2))
def test_a_damaged_archive_gives_a_message(tmp_path_factory, pack, place, patch):
    content = pack({"a/b.py": b"print()" * 9, "c": b""})
    place %= len(content)
    damaged = content[:place] + patch + (content[place + len(patch) :] if patch else b"")
    with suppress(InputError, LimitError):
        files = unpacked(tmp_path_factory.mktemp("damaged"), "work.zip", damaged)
        assert not any(name.startswith("../") for name in files)
