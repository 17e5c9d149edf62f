from dataclasses import replace
from importlib.metadata import EntryPoint

import pytest

from workbench.api import API_VERSION, discovery
from workbench.api.detector import Detector, Role
from workbench.domain.errors import UserError
from workbench.domain.recipe import Recipe

PLAIN = Detector("plain", "Plain", "nowhere", (), Recipe("plain"))
FUTURE = replace(PLAIN, name="future", api_version=API_VERSION + 1)


@pytest.fixture
def install(monkeypatch):
    def only(*names):
        entries = [EntryPoint(name.lower(), f"{__name__}:{name}", "") for name in names]
        monkeypatch.setattr(discovery, "entry_points", lambda group: entries)
        monkeypatch.setattr(discovery, "detectors", discovery.detectors.__wrapped__)

    return only


def test_the_built_in_detectors_take_their_roles_in_order():
    assert {role: [each.name for each in discovery.detectors_with(role)] for role in Role} == {
        Role.FAST_START: ["quick"],
        Role.GIVEN_TIME: ["gfcd-yoloxs", "ftr-yolo"],
        Role.SUGGESTS: ["quick"],
        Role.LAST_RESORT: ["gfcd-yoloxs"],
        Role.BASELINE: ["faster-rcnn", "retinanet", "ssd"],
    }


def test_a_role_that_nobody_declares_goes_to_any_detector_that_loads(install):
    install("FUTURE", "PLAIN")
    assert discovery.detectors_with(Role.FAST_START) == []
    assert discovery.detector_for(Role.FAST_START) is PLAIN


def test_a_plugin_for_a_later_api_is_reported_as_broken(install):
    install("FUTURE")
    (sentence,) = discovery.detectors().broken
    assert f"“future” needs version {API_VERSION + 1}" in sentence
    with pytest.raises(UserError, match="No detector is installed"):
        discovery.detector_for(Role.FAST_START)
