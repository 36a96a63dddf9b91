"""Accidents and hostile files. Each ends in the right result or a clear message, with nothing lost."""

import contextlib
import errno
import json
import os
import resource as limits
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from typer.testing import CliRunner

import inkshield
from inkshield import DocumentError, InkShieldError, checksums
from inkshield.cli import app
from inkshield.documents.naming import save_copy
from inkshield.files import resource
from inkshield.mimicry.encoder import StyleEncoder
from inkshield.protection import pipeline
from inkshield_desktop.protect.scratch import Scratch


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)))


@contextlib.contextmanager
def room_for(size):
    """The system refuses to let any file grow past this, as it would on a full disk."""
    before, handler = limits.getrlimit(limits.RLIMIT_FSIZE), signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    limits.setrlimit(limits.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        limits.setrlimit(limits.RLIMIT_FSIZE, before)
        signal.signal(signal.SIGXFSZ, handler)


@pytest.fixture
def line_file(note, tmp_path):
    Image.fromarray(note[:130]).save(path := tmp_path / "line.png")
    return path


@pytest.mark.parametrize("name", ["copy.png", "copy.jpg", "copy.tif", "copy.pdf"])
def test_a_full_disk_keeps_the_earlier_copy(line_file, tmp_path, name):
    inkshield.protect_file(line_file, target := tmp_path / name, "light")
    earlier = target.read_bytes()
    with pytest.raises(DocumentError, match="can't write"), room_for(3000):
        inkshield.protect_file(line_file, target, "light", seed=1)
    assert target.read_bytes() == earlier
    assert set(tmp_path.iterdir()) == {line_file, target}


def test_a_full_disk_keeps_the_library_whole(library, hands, tmp_path):
    before = library.writers()
    with (
        pytest.raises(DocumentError, match="unchanged"),
        room_for((tmp_path / "writers.sqlite").stat().st_size),
    ):
        library.enrol("New", hands["Stranger"])
    for room in (3000, 100_000):
        with pytest.raises(DocumentError, match=r"export\.sqlite: can't be written"), room_for(room):
            library.export_to(tmp_path / "export.sqlite")
    assert library.writers() == before
    assert [path.name for path in tmp_path.iterdir()] == ["writers.sqlite"]


def test_a_read_only_folder_is_named_before_any_work(line_file, tmp_path, monkeypatch):
    opening = Path.open

    def refusing(path, mode="r", *rest, **more):  # permissions don't bind root, who may be running this
        if "x" in mode:
            raise OSError(errno.EROFS, os.strerror(errno.EROFS))
        return opening(path, mode, *rest, **more)

    monkeypatch.setattr(Path, "open", refusing)
    seen = []
    with pytest.raises(DocumentError, match="Read-only file system"):
        inkshield.protect_file(line_file, tmp_path / "copy.png", progress=seen.append)
    with pytest.raises(DocumentError, match="Read-only file system"):
        save_copy([line_file], line_file, tmp_path / "copy.png")
    assert not seen


def test_a_kill_while_saving_keeps_the_earlier_copy(line_file, tmp_path):
    inkshield.protect_file(line_file, target := tmp_path / "out" / "copy.png", "light")
    earlier = target.read_bytes()
    script = """
import os, pathlib, sys
from inkshield.documents.naming import save_copy
os.fsync = lambda _: os.kill(os.getpid(), 9)
save_copy([], *map(pathlib.Path, sys.argv[1:]))
"""
    assert subprocess.run([sys.executable, "-c", script, line_file, target]).returncode == -9
    assert target.read_bytes() == earlier
    skipped = []
    assert not inkshield.documents.find_documents([target.parent], lambda path, _: skipped.append(path))
    assert skipped == [target]


def test_ctrl_c_at_any_stage_leaves_nothing(line_file, tmp_path):
    stages = []
    inkshield.protect_file(
        line_file, tmp_path / "whole.png", "light", progress=lambda p: stages.append(p.stage)
    )
    assert len(set(stages)) >= 5
    for stage in set(stages):

        def interrupt(progress, stage=stage):
            if progress.stage == stage:
                raise KeyboardInterrupt

        with pytest.raises(KeyboardInterrupt):
            inkshield.protect_file(line_file, tmp_path / "copy.png", "light", progress=interrupt)
        assert {path.name for path in tmp_path.iterdir()} == {"line.png", "whole.png"}


def test_the_same_command_finishes_an_interrupted_batch(note, tmp_path, monkeypatch):
    for n in range(3):
        Image.fromarray(note[:130, 10 * n :]).save(tmp_path / f"{n}.png")
    command, protect = (
        ["protect", tmp_path, "-o", tmp_path, "--strength", "light", "--json"],
        pipeline.Batch.protect_into,
    )

    def interrupted(batch, source, *rest):
        if source.path.name == "2.png":
            raise KeyboardInterrupt
        return reports.append(protect(batch, source, *rest)) or reports[-1]

    reports = []
    with monkeypatch.context() as patch:
        patch.setattr(pipeline.Batch, "protect_into", interrupted)
        stopped = run(*command)
    assert stopped.exit_code == 130 and "finishes the rest" in stopped.stderr
    cut = tmp_path / "1.protected.png"
    cut.write_bytes(cut.read_bytes()[:5000])

    files = json.loads(run(*command).stdout)["files"]
    assert [entry["kept"] for entry in files] == [True, False, False]
    assert files[0]["pages"] == reports[0].to_json()["pages"]
    assert len(list(tmp_path.iterdir())) == 6
    assert not any(entry["kept"] for entry in json.loads(run(*command, "--seed", 1).stdout)["files"])


@pytest.mark.parametrize("name", ["renamed.png", "renamed.jpg", "renamed.tif", "renamed.pdf"])
def test_a_protected_copy_is_not_protected_again(line_file, tmp_path, name):
    inkshield.protect_file(line_file, tmp_path / name, "light")
    result = run("protect", tmp_path / name, "-o", tmp_path / "out")
    assert result.exit_code == 1 and "use the original" in result.stderr
    assert not (tmp_path / "out").exists()


def test_a_corrupt_library_is_reported_and_left_alone(library, hands, tmp_path):
    library.close()
    path = tmp_path / "writers.sqlite"
    path.write_bytes(damaged := path.read_bytes()[:4096] + bytes(range(256)) * 400)
    with pytest.raises(DocumentError, match="damaged"), inkshield.WriterLibrary(path) as opened:
        opened.enrol("New", hands["Stranger"])
    assert path.read_bytes() == damaged


def laughs():
    levels = "".join(f'<!ENTITY e{n} "{f"&e{n - 1};" * 10}">' for n in range(1, 10))
    return f'<!DOCTYPE ink [<!ENTITY e0 "1 2,">{levels}]><ink><trace>&e9;</trace></ink>'


def write_oversized(path, kind):
    if kind == "entities":
        path.write_text(laughs())
    elif kind == "nesting":
        path.write_text("<ink>" + "<traceGroup>" * 200_000 + "</traceGroup>" * 200_000 + "</ink>")
    elif kind == "bytes":
        with path.open("wb") as file:
            file.truncate(10**10)
    elif kind == "points":
        path.write_text("<ink><trace>" + "1 2," * 2_100_000 + "1 2</trace></ink>")
    elif kind == "pixels":
        Image.new("1", (20_000, 20_000)).save(path, "PNG")
    else:
        Image.new("1", (1, 1)).save(path, "PDF", save_all=True, append_images=[Image.new("1", (1, 1))] * 2000)


@pytest.mark.parametrize("kind", ["entities", "nesting", "bytes", "points", "pixels", "pages"])
def test_input_past_a_limit_is_refused_under_a_memory_cap(tmp_path, kind):
    write_oversized(path := tmp_path / "large", kind)
    job = ["protect", path, "-o", tmp_path] if kind in ("pixels", "pages") else ["writers", "identify", path]

    def cap():
        limits.setrlimit(limits.RLIMIT_DATA, (10**9, 10**9))
        limits.setrlimit(limits.RLIMIT_CPU, (20, 20))

    one_thread = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    command = [sys.executable, "-m", "inkshield", *job]
    result = subprocess.run(command, preexec_fn=cap, env=one_thread, capture_output=True, text=True)
    assert result.returncode == 1
    assert "large: " in result.stderr and "Traceback" not in result.stderr and "memory" not in result.stderr


OPENINGS = [
    b"",
    b"<ink><trace>",
    b"<a><StrokeSet><Stroke>",
    b".VERSION 1\n.COORD X Y\n.PEN_DOWN\n",
    b"x,y\n",
    b"2\n",
]


@given(
    st.sampled_from(OPENINGS), st.binary() | st.text("0123456789 ,.;-e'\"\n\t").map(str.encode), st.booleans()
)
def test_any_bytes_give_samples_or_our_own_error(tmp_path, opening, body, closed):
    (path := tmp_path / "ink").write_bytes(opening + body + b"</trace></ink>" * closed)
    with contextlib.suppress(DocumentError):
        assert all(len(sample.points) for sample in inkshield.read_ink(path))


def test_the_checksums_are_those_of_the_weights():
    names = {path.name for path in resource("weights").iterdir() if path.suffix in (".safetensors", ".json")}
    assert set(checksums.shipped_hashes()) == names
    assert all(map(checksums.is_whole, names))


def test_the_doctor_finds_a_flipped_bit_and_nothing_loads_it(tmp_path, monkeypatch):
    healthy = run("doctor")
    assert healthy.exit_code == 0
    assert all(
        fact in healthy.stdout for fact in ("torch 2.", "surrogate-a", os.environ["INKSHIELD_HOME"], "Pens")
    )

    path = Path(shutil.copytree(resource("weights"), tmp_path / "weights")) / "surrogate-a.safetensors"
    data = bytearray(path.read_bytes())
    data[-100] ^= 1
    path.write_bytes(data)
    monkeypatch.setattr(checksums, "resource", lambda name: tmp_path / name)
    damaged = run("doctor")
    assert damaged.exit_code == 1 and "surrogate-a.safetensors: missing or damaged" in damaged.stdout
    with pytest.raises(InkShieldError, match="Reinstall InkShield"):
        StyleEncoder.load(path)


def test_a_killed_windows_pasted_images_are_erased_but_not_a_running_ones(tmp_path, monkeypatch):
    script = f"import os, {Scratch.__module__} as own; kept = own.Scratch(); os.kill(os.getpid(), 9)"
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    running = Scratch()
    subprocess.run([sys.executable, "-c", script], env=os.environ | {"TMPDIR": str(tmp_path)})
    assert len(list(tmp_path.iterdir())) == 2
    later = Scratch()
    assert set(tmp_path.iterdir()) == {running.path, later.path}
