import pytest
from PySide6.QtCore import QSettings
from support.user import User

from workbench.ui import theme
from workbench.ui.window import Window


@pytest.fixture(scope="session")
def themed(qapp):
    theme.follow_system(qapp)


@pytest.fixture
def user(qtbot, themed, tmp_path):
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(tmp_path / "home"))
    window = Window()
    window.resize(1366, 700)
    window.show()
    person = User(qtbot, window)
    person.focus()
    yield person
    if window.bench is not None:
        window.bench.shut_down()
        window.bench = None
    window.close()
    window.deleteLater()
