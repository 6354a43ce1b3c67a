#!/usr/bin/env python3
"""Stands in for deqp-vk: the last part of a case's name says how it ends."""

import os
import signal
import sys
import time
from pathlib import Path


def main() -> None:
    options = dict(argument.split("=", 1) for argument in sys.argv[1:])
    if options.get("--deqp-runmode") == "stdout-caselist":
        print("GROUP: dEQP-VK.a\nTEST: dEQP-VK.a.1.Pass\nTEST: dEQP-VK.a.2.Pass")
        return
    for case in Path(options["--deqp-caselist-file"]).read_text(encoding="utf-8").split():
        print(f"Test case '{case}'..", flush=True)
        ending = case.rsplit(".", 1)[1]
        if ending == "dies":
            os.kill(os.getpid(), signal.SIGKILL)
        if ending == "hangs":
            time.sleep(60)
        print(f"  {ending} (as named)", flush=True)


if __name__ == "__main__":
    main()
