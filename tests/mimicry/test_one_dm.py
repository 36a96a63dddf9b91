import csv
import zlib
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest
import torch
from diffusers import AutoencoderKL

from inkshield import STRENGTHS, InkShieldError, protect_file
from inkshield.devices import CPU
from inkshield.downloads import Download
from inkshield.files import user_folder
from inkshield.mimicry.one_dm import binary_laplace_map, bitmaps, load_one_dm, load_vae, network_on
from inkshield.mimicry.one_dm_network import OneDmNetwork, checkpoint_key, load_network
from tests.benchmarks.one_dm import step_gradients

SHARED = Path(__file__).parents[3] / "shared" / "one-dm"


def made_up(key, shape):
    """The rule by which the reference outputs' weights were made."""
    if key.endswith((".pe", "num_batches_tracked")):
        return torch.zeros(()).expand(shape)
    values = np.random.RandomState(zlib.crc32(key.encode())).standard_normal(shape).astype(np.float32)
    if len(shape) > 1:
        return torch.from_numpy(values / np.float32(np.prod(shape[1:]) ** 0.5))
    spread = 0.1 * (abs(values) if key.endswith("running_var") else values)
    return torch.from_numpy(spread + key.endswith(("running_var", ".weight")))


@pytest.fixture(scope="module")
def checkpoint(tmp_path_factory):
    if SHARED.exists():
        with (SHARED / "state-dict.tsv").open() as file:
            rows = list(csv.DictReader(file, delimiter="\t"))
        shapes = {row["key"]: [int(n) for n in row["shape"].split("x") if n.isdigit()] for row in rows}
    else:
        with torch.device("meta"):
            shapes = {checkpoint_key(key): t.shape for key, t in OneDmNetwork().state_dict().items()}
    path = tmp_path_factory.mktemp("one-dm") / "One-DM-ckpt.pt"
    torch.save({key: made_up(key, shape) for key, shape in shapes.items()}, path)
    yield path
    network_on.cache_clear()
    path.unlink()


@pytest.fixture(scope="module")
def vae(tmp_path_factory):
    """Stable Diffusion's layout, in miniature and untrained."""
    folder = tmp_path_factory.mktemp("vae")
    blocks = {"down_block_types": ["DownEncoderBlock2D"] * 4, "up_block_types": ["UpDecoderBlock2D"] * 4}
    AutoencoderKL(block_out_channels=[8] * 4, norm_num_groups=4, **blocks).save_pretrained(folder)
    return folder


@pytest.mark.skipif(not SHARED.exists(), reason="needs ../shared/one-dm")
def test_the_network_gives_the_authors_outputs_and_gradients(checkpoint, vae):
    network = load_one_dm(checkpoint, vae, CPU).network
    known = {name: torch.from_numpy(array) for name, array in np.load(SHARED / "vectors.npz").items()}
    style, laplace = known["style"].requires_grad_(), known["laplace"].requires_grad_()
    tokens = network.tokens(style, laplace)
    embeddings = network.embeddings(tokens)
    context = network.context(network.spell(known["content"]), tokens)
    noise = network(known["latent"], known["timestep"], context)
    noise.square().mean().backward()
    ours = {
        "low_tokens": tokens[:, 0],
        "high_tokens": tokens[:, 1],
        "low_embedding": embeddings[:, 0],
        "high_embedding": embeddings[:, 1],
        "context": context,
        "noise": noise,
        "style_gradient": style.grad,
        "laplace_gradient": laplace.grad,
    }
    errors = {name: float((t.detach() - known[name]).norm() / known[name].norm()) for name, t in ours.items()}
    assert max(errors.values()) < 1e-4, errors


def test_our_step_has_the_plain_steps_gradient(checkpoint, vae):
    plain, ours = (way() for way in step_gradients(load_one_dm(checkpoint, vae, CPU)).values())
    assert (ours - plain).norm() < 1e-2 * plain.norm()


def test_the_laplace_map_is_otsus_and_passes_a_gradient(note):
    grey = cv2.cvtColor(note[60:124, 100:300], cv2.COLOR_RGB2GRAY)
    laplace = cv2.Laplacian(grey, cv2.CV_8U, borderType=cv2.BORDER_CONSTANT)
    words = (torch.from_numpy(grey)[None, None] / 255).requires_grad_()
    ours = binary_laplace_map(words)
    assert np.array_equal(ours.detach()[0, 0], cv2.threshold(laplace, 0, 1, cv2.THRESH_OTSU)[1])
    assert torch.autograd.grad(ours.sum(), words)[0].abs().max() > 0


def test_glyphs_are_dark_on_light_and_all_differ():
    glyphs = bitmaps("abcdefghijklmnopqrstuvwxyz")
    assert glyphs.shape == (26, 16, 16) and 0.8 < glyphs.mean() < 1
    assert len(glyphs.unique(dim=0)) == 26


def test_a_page_is_protected_against_it_after_a_forecast(checkpoint, vae, note, tmp_path):
    cv2.imwrite(str(source := tmp_path / "word.png"), note[40:130, 60:300])
    settings = replace(
        STRENGTHS["paper"].with_shield(steps=2, texts=1, sampling=0, lpips=False), one_dm=checkpoint, vae=vae
    )
    seen = []
    protect_file(source, tmp_path / "copy.png", settings, progress=seen.append)
    first = next(progress for progress in seen if progress.step or progress.expected)
    assert first.expected > 0 and not first.step
    change = cv2.absdiff(cv2.imread(str(source)), cv2.imread(str(tmp_path / "copy.png")))
    assert 0 < change.max() <= 16


def test_a_missing_autoencoder_is_named(tmp_path):
    with pytest.raises(InkShieldError, match="needs Stable Diffusion's autoencoder"):
        load_vae(tmp_path / "absent", CPU)


def test_the_autoencoders_download_can_be_cancelled_and_leaves_nothing(checkpoint, monkeypatch):
    def stop(done):
        if done:
            raise KeyboardInterrupt

    monkeypatch.setattr(Download, "_chunks", lambda _: iter([b"{"] * 100))
    with pytest.raises(KeyboardInterrupt):
        load_one_dm(checkpoint, None, CPU, stop)
    assert not list((user_folder("cache") / "sd-vae").iterdir())


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


@pytest.mark.parametrize("kind", ["cut", "text", "empty", "other model", "list", "code", "absent"])
def test_a_wrong_file_gets_a_message(kind, checkpoint, tmp_path):
    path = tmp_path / "wrong.pt"
    with checkpoint.open("rb") as file:
        contents = {"cut": file.read(1 << 20), "text": b"<html>", "empty": b""}
    objects = {"other model": {"weight": torch.ones(3)}, "list": [1], "code": Trap(tmp_path / "ran")}
    if kind in contents:
        path.write_bytes(contents[kind])
    elif kind in objects:
        torch.save(objects[kind], path)
    with pytest.raises(InkShieldError, match=r"wrong\.pt.*One-DM-ckpt"):
        load_network(path)
    assert not (tmp_path / "ran").exists()
