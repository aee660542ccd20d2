"""`python -m boostcore`."""

import sys

from boostcore.cli import main

sys.exit(main())
