"""Opens the window, or says why that cannot be done here."""

import os
import signal
import sys
from argparse import Namespace

from workbench.cli.terminal import CommandOutput
from workbench.domain.errors import UserError
from workbench.domain.i18n import tr

_SAMPLE_COMMANDS = """\
  {orchard} sample vines
  {orchard} train vines --detector gfcd-yoloxs --minutes 2
  {orchard} evaluate vines 1
  {orchard} export vines 1 vines.onnx
  {orchard} detect vines.onnx vines/photos --out found
"""


def open_window(arguments: Namespace) -> CommandOutput:
    screens = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    if sys.platform == "linux" and not any(map(os.environ.get, screens)):
        from_source = sys.argv[0].endswith("main.py")
        orchard = "uv run main.py" if from_source else "orchard"  # not translated
        advice = tr(
            "There is no display here, so the window cannot open. "
            "These commands run the whole loop on a sample:"
        )
        return f"{advice}\n\n{_SAMPLE_COMMANDS.format(orchard=orchard)}", {}
    try:
        from workbench.ui.app import run
    except ImportError as error:
        raise UserError(
            tr(
                "The window cannot open ({detail}); "
                "install the system libraries that the README lists.",
                detail=error,
            )
        ) from error
    signal.signal(signal.SIGTERM, signal.SIG_DFL)  # Qt's event loop runs no handler in Python.
    run(arguments.project)
    return "", {}
