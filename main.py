"""Run Orchard Workbench from a checkout; the same as the `orchard` command."""

import sys

from workbench.cli import main

if __name__ == "__main__":
    sys.exit(main())
