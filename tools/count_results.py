"""Usage: count_results.py TESTLOG.json  Counts the tests in Meson's log, where Meson itself counts programs."""

import json
import re
import sys
from pathlib import Path


def main() -> int:
    passed = failed = skipped = 0
    for line in Path(sys.argv[1]).read_text(encoding="utf-8").splitlines():
        program = json.loads(line)
        results = re.findall(r"^(?:not )?ok\b.*", program.get("stdout", ""), re.MULTILINE)
        if not results:
            results = [{"OK": "ok", "SKIP": "ok # SKIP"}.get(program["result"], "not ok")]
        failures = [result for result in results if result.startswith("not")]
        skips = [result for result in results if "# SKIP" in result]
        passed += len(results) - len(failures) - len(skips)
        skipped += len(skips)
        if not failures and program["result"] not in ("OK", "SKIP"):
            failures = [f"the program ended with {program['result']}"]
        failed += len(failures)
        for result in failures + skips:
            print(f"{program['name']}: {result}")
    print(f"{passed} passed, {failed} failed" + (f", {skipped} skipped" if skipped else ""))
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main())
