"""Damage anywhere in weights, a checkpoint or a model file is noticed."""

import re
from dataclasses import replace

import onnx
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from safetensors.torch import load_file
from support.colour_model import CARD, write_model
from support.painted_photos import GFCD, train_job
from support.paths import ROOT

from workbench.domain.checksums import check_weights, copy_with_checksum
from workbench.domain.errors import UserError
from workbench.inference.model_checksum import is_damaged, serialise_model
from workbench.inference.model_file import ModelFile
from workbench.worker.train.checkpoint import Checkpoint
from workbench.worker.train.initial_weights import initialise_network, read_tensors
from workbench.worker.weights import fitness_of, load_network, save_weights

STORED = ROOT / "tests" / "stored" / "0002"
RELEASED_WEIGHTS = STORED / "project" / "runs" / "1" / "best.safetensors"


def flipped(content, at, bits):
    return content[:at] + bytes([content[at] ^ bits]) + content[at + 1 :]


def zeroed(content, at):
    return (content[:at] + bytes(512) + content[at + 512 :])[: len(content)]


def damaged(content, bits=1):
    """A flipped byte at every place. At some, 512 zeroed ones and an early end."""
    for at in range(len(content)):
        every = [flipped(content, at, bits)]
        if at % 7 == 0:
            every += [zeroed(content, at), content[:at]]
        yield from (each for each in every if each != content)


@pytest.fixture
def weights(tmp_path):
    torch.manual_seed(0)
    save_weights(torch.nn.Linear(16, 8), tmp_path / "best.safetensors", 0.5)
    return tmp_path / "best.safetensors"


def test_weights_stay_ordinary_safetensors_and_no_damage_passes(weights):
    assert (fitness_of(weights), load_file(weights).keys()) == (0.5, {"weight", "bias"})
    check_weights(weights)
    for content in damaged(weights.read_bytes()):
        weights.write_bytes(content)
        with pytest.raises(UserError, match="damaged or cut short"):
            check_weights(weights)


@pytest.mark.slow
def test_every_reader_of_weights_checks_them(weights, tmp_path):
    weights.write_bytes(flipped(weights.read_bytes(), 500, 1))
    assert fitness_of(weights) == -torch.inf
    with pytest.raises(UserError, match="damaged or cut short"):
        load_network(GFCD.module, GFCD.recipe, 2, weights)
    with pytest.raises(UserError, match="damaged or cut short"):
        initialise_network(replace(train_job(GFCD, [], tmp_path), earlier=weights))


def test_released_weights_pass_unless_they_are_cut_short(tmp_path):
    check_weights(RELEASED_WEIGHTS)
    (tmp_path / "cut").write_bytes(RELEASED_WEIGHTS.read_bytes()[:-1])
    with pytest.raises(UserError, match="cut short"):
        check_weights(tmp_path / "cut")


def test_a_packs_start_weights_are_checked(tmp_path):
    copy = copy_with_checksum(RELEASED_WEIGHTS, tmp_path / "model.safetensors")
    assert read_tensors(copy)
    copy.write_bytes(zeroed(copy.read_bytes(), 10_000))
    with pytest.raises(UserError, match="copy its folder again"):
        read_tensors(copy)


def test_a_damaged_checkpoint_is_refused_unless_only_padding_changed(tmp_path):
    file, values = tmp_path / "checkpoint.pt", torch.arange(1.0, 40.0)
    checkpoint = Checkpoint(file, print)
    checkpoint.save({"values": values, "step": 7})
    assert checkpoint.load()["step"] == 7
    for content in damaged(file.read_bytes(), bits=0xFF):
        file.write_bytes(content)
        try:
            state = checkpoint.load()
        except UserError as error:
            assert "damaged" in str(error)
        else:
            assert state["step"] == 7 and torch.equal(state["values"], values)


def test_no_damage_to_a_model_file_passes_in_its_graph_card_or_checksum(tmp_path):
    file = write_model(tmp_path / "m.onnx", CARD.to_metadata())
    onnx.checker.check_model(file)
    assert ModelFile(file).card == CARD
    for content in damaged(file.read_bytes()):
        if not is_damaged(content):  # Too little is left to tell, and so too little to open.
            assert len(content) < 64
            file.write_bytes(content)
            with pytest.raises(UserError):
                ModelFile(file)


@pytest.fixture(scope="module")
def trained_model():
    model = onnx.load(STORED / "model.onnx")
    return serialise_model(model, {each.key: each.value for each in model.metadata_props})


@given(st.data())
def test_a_trained_model_file_is_refused_wherever_it_is_damaged(
    trained_model, tmp_path_factory, data
):
    at = data.draw(st.integers(0, len(trained_model) - 1))
    file = tmp_path_factory.getbasetemp() / "damaged.onnx"
    bits = data.draw(st.integers(1, 255))
    for content in {zeroed(trained_model, at), flipped(trained_model, at, bits)} - {trained_model}:
        file.write_bytes(content)
        with pytest.raises(UserError, match=re.escape("damaged.onnx is damaged")):
            ModelFile(file)


def test_a_model_file_whose_checksum_was_taken_out_is_no_released_one(trained_model, tmp_path):
    model = onnx.load_from_string(trained_model)
    del model.metadata_props[-1]
    onnx.save(model, tmp_path / "m.onnx")
    with pytest.raises(UserError, match="changed after"):
        ModelFile(tmp_path / "m.onnx")
