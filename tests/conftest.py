import os
import shutil
from pathlib import Path

# pytest rewrites it on import, which on Python 3.11 can fail in one of the window's threads.
import huggingface_hub.file_download  # noqa: F401
import pytest
from hypothesis import Phase, settings

from workbench.api.pretrained import DINOV2, MOBILENET, RESNET18, SAM

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
os.environ.setdefault("OMP_NUM_THREADS", "1")  # Two tests run at once, and each gets a core.
settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=50,
    database=None,
    phases=[Phase.explicit, Phase.generate],
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_photos():
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the real photos are not in ../shared/data")
    return folder


@pytest.fixture(scope="session", autouse=True)
def offline():
    """No test downloads anything by the way."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
        yield


@pytest.fixture
def short_background_jobs(monkeypatch, start_weights):
    """A brown spot on green is soon learned."""
    monkeypatch.setattr("workbench.project.assist.background_jobs.STEPS", 50)


@pytest.fixture(scope="session")
def start_weights():
    return downloaded(DINOV2, MOBILENET, RESNET18)


@pytest.fixture(scope="session")
def sam_weights():
    return downloaded(SAM)


def downloaded(*wanted):
    """Files by source. They are downloaded once, as for a user."""
    from workbench.project.train.pretrained import Unavailable, fetch

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            "huggingface_hub.constants.HF_HUB_OFFLINE", bool(os.environ.get("HF_HUB_OFFLINE"))
        )
        try:
            return {each.source: fetch(each) for each in wanted}
        except Unavailable as error:
            if os.environ.get("CI"):
                raise
            pytest.skip(str(error))


@pytest.fixture(scope="session")
def _trained_once(tmp_path_factory):
    from support.factories import orchard, yolo_set

    folder = tmp_path_factory.mktemp("trained")
    orchard("import", folder / "p", yolo_set(folder / "in", 14))
    brief = "--size", 64, "--epochs", 1
    orchard("train", folder / "p", "--detector", "gfcd-yoloxs", "--as-published", *brief)
    return folder / "p"


@pytest.fixture
def trained(_trained_once, tmp_path):
    """A project of 14 photos, with one run that has learned nothing and is not yet scored."""
    return shutil.copytree(_trained_once, tmp_path / "p")
