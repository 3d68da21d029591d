"""The real `nextok` command, with the fake engine for its child."""

import os
import sys
from functools import partial

from nextok.cli import main

if __name__ == "__main__":
    main.EngineClient = partial(main.EngineClient, [sys.executable, "-m", "tests.operations.fake_engine"])
    if os.environ.get("AS_IF_EXPOSED"):  # no test listens beyond loopback
        main._is_loopback = lambda address: False
    main.main()
