"""The real `nextok` command, with the fake engine for its child."""

import os
import sys
from functools import partial
from ipaddress import ip_address
from types import SimpleNamespace

from nextok.cli import main

if __name__ == "__main__":
    main.EngineClient = partial(main.EngineClient, [sys.executable, "-m", "tests.operations.fake_engine"])
    if os.environ.get("AS_IF_EXPOSED"):  # no test listens beyond loopback
        main.ipaddress = SimpleNamespace(ip_address=lambda _: ip_address("0.0.0.0"))
    main.main()
