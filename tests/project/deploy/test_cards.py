from support.factories import orchard, yolo_set
from support.fake_runs import add_run

from workbench.domain.classes import ClassKind, ClassRole
from workbench.project.deploy import cards
from workbench.project.labels import classes
from workbench.project.store.folder import Project
from workbench.project.store.undo import History
from workbench.project.train import runs


def test_a_card_has_the_roles_that_hold_at_export(tmp_path):
    orchard("import", tmp_path / "p", yolo_set(tmp_path / "in", 4, names=("rot", "clean")))
    with Project(tmp_path / "p") as project:
        run = runs.get(project, add_run(project, own=0.5))
        roles = {1: ClassRole(ClassKind.LESION, "leaf"), 2: ClassRole(ClassKind.HEALTHY, "leaf")}
        classes.set_roles(History(project), roles)
        card, _ = cards.card_of(project, run)
    assert (card.roles, card.healthy) == (tuple(roles.values()), ("clean",))
