"""What run.py installs on each kind of machine, and which processor is then used. All of it is mocked."""

import importlib.util
import io
import subprocess
import threading
from pathlib import Path
from unittest.mock import Mock
from urllib.error import URLError

import pytest
import torch

from inkshield import InkShieldError, devices
from inkshield.diagnosis import diagnose


@pytest.fixture
def run(tmp_path, monkeypatch):
    """run.py on a Linux machine with no card, where every command succeeds and is noted in `commands`."""
    spec = importlib.util.spec_from_file_location("run", Path(__file__).parents[2] / "run.py")
    spec.loader.exec_module(run := importlib.util.module_from_spec(spec))
    run.ENVIRONMENT, run.commands, run.install_qt_libraries = tmp_path, [], Mock()
    monkeypatch.setattr(run.venv, "create", Mock())
    monkeypatch.setattr(run.platform, "system", lambda: "Linux")
    monkeypatch.setattr(subprocess, "check_output", Mock(side_effect=FileNotFoundError))
    monkeypatch.setattr(subprocess, "call", lambda words, **_: run.commands.append(" ".join(words[3:])) or 0)
    monkeypatch.setattr(run.urllib.request, "urlopen", lambda *_, **__: io.BytesIO(b"torch-2.11.0.whl"))
    return run


def builds(run):
    return [command.split()[2].rpartition("/")[2] for command in run.commands if "--index-url" in command]


@pytest.mark.parametrize(
    ("system", "card", "expected"),
    [
        ("Linux", None, ["cpu"]),
        ("Linux", "8.6, 580.65.06", []),
        ("Linux", "8.6, 550.54", ["cu126"]),
        ("Linux", "3.5, 470.1", ["cpu"]),
        ("Linux", "[N/A], 390.1", ["cpu"]),
        ("Windows", None, []),
        ("Windows", "8.9, 581.29", ["cu130"]),
        ("Windows", "6.1, 581.29", ["cu126"]),
        ("Windows", "12.0, 576.02", ["cu128"]),
        ("Darwin", None, []),
    ],
)
def test_each_machine_gets_its_own_torch(run, monkeypatch, system, card, expected):
    monkeypatch.setattr(run.platform, "system", lambda: system)
    if card:
        monkeypatch.setattr(subprocess, "check_output", Mock(return_value=card + "\n"))
    run.install_packages(for_development=False)
    run.install_packages(for_development=True)
    assert builds(run) == expected
    assert run.commands[-2:] == ["install --editable .", "install --editable .[dev]"]
    assert all("torch>=" in command for command in run.commands if "--index-url" in command)


@pytest.mark.parametrize("trouble", ["refused", "silent", "a proxy's page"])
def test_an_index_out_of_reach_leaves_the_default(run, monkeypatch, capsys, trouble):
    over = threading.Event()

    def urlopen(*_, **__):
        if trouble == "refused":
            raise URLError("no route")
        over.wait(30 * (trouble == "silent"))
        return io.BytesIO(b"Please sign in")

    monkeypatch.setattr(run.urllib.request, "urlopen", urlopen)
    run.PROBE_SECONDS = 0.1
    run.install_packages(for_development=False)
    over.set()
    assert run.commands == ["install --editable ."]
    assert "default index" in capsys.readouterr().out


def test_a_failed_download_leaves_the_default(run, monkeypatch):
    monkeypatch.setattr(subprocess, "call", call := Mock(side_effect=[0, 1, 0]))
    run.install_packages(for_development=False)
    assert "--editable" in call.call_args.args[0]
    assert not (run.ENVIRONMENT / "torch-build").exists()


@pytest.mark.parametrize(
    ("system", "machine", "python", "words"),
    [("Darwin", "x86_64", "macosx-14-x86_64", "Intel Mac"), ("Windows", "ARM64", "win-arm64", "x64")],
)
def test_an_unsupported_machine_is_told_before_anything_is_installed(
    run, monkeypatch, system, machine, python, words
):
    monkeypatch.setattr(run.platform, "system", lambda: system)
    monkeypatch.setattr(run.platform, "machine", lambda: machine)
    monkeypatch.setattr(run.sysconfig, "get_platform", lambda: python)
    with pytest.raises(SystemExit, match=words):
        run.main([])
    assert not run.commands and not run.venv.create.called


@pytest.fixture
def card(monkeypatch):
    def fit(capability, kernels):
        answers = {"is_available": True, "get_device_capability": capability, "get_device_name": "GTX 1060"}
        for name, answer in (answers | {"get_arch_list": kernels.split()}).items():
            monkeypatch.setattr(torch.cuda, name, Mock(return_value=answer))
        monkeypatch.setattr(torch.backends.cuda, "is_built", lambda: True)
        monkeypatch.setattr(torch.backends.mps, "is_available", lambda: False)
        monkeypatch.setattr(devices, "sys", Mock(platform="linux"))

    return fit


@pytest.mark.parametrize(
    ("capability", "kernels", "expected"),
    [
        ((6, 1), "sm_75 sm_80 sm_120 compute_120", "cpu"),
        ((6, 1), "sm_50 sm_60 sm_90", "cuda"),
        ((8, 9), "sm_75 sm_86 sm_90a", "cuda"),
        ((12, 0), "sm_50 sm_90", "cpu"),
        ((13, 0), "sm_120 compute_120", "cuda"),
        ((11, 0), "gfx1100", "cuda"),
    ],
)
def test_a_card_is_used_only_if_the_build_has_kernels_for_it(card, capability, kernels, expected):
    card(capability, kernels)
    assert devices.pick_device().type == expected


def test_doctor_says_why_an_old_card_is_not_used(card):
    card((6, 1), "sm_75 sm_80")
    assert "GTX 1060 (compute capability 6.1) is older than this build" in str(diagnose([]))
    with pytest.raises(InkShieldError, match="older than this build"):
        devices.pick_device("cuda")
