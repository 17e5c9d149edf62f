"""The `orchard` command. Each command imports what it needs, so that none pays for another."""

import json
import sys
import time
from collections.abc import Sequence

from workbench.cli.arguments import parse
from workbench.domain.errors import Cancelled, UserError, explained


def main(argv: Sequence[str] | None = None) -> int:
    started = time.time()
    given = list(sys.argv[1:] if argv is None else argv)
    try:
        arguments = parse(given)
        arguments.started = started
        text, fields = arguments.command(arguments)
    except (UserError, OSError) as error:
        print(explained(error), file=sys.stderr)
        if "--json" in given:
            print(json.dumps({"error": explained(error)}))
        return 2
    except (Cancelled, KeyboardInterrupt):
        print("Stopped.", file=sys.stderr)
        return 130
    if arguments.json:
        print(json.dumps(fields))
    elif text:
        encoding = sys.stdout.encoding  # A pipe on Windows has no room for most file names.
        print(text.encode(encoding, "backslashreplace").decode(encoding))
    return 0
