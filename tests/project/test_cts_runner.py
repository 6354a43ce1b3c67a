"""tools/cts, with a stand-in for the suite."""

import subprocess
import sys
from pathlib import Path

import tap


def run_cts(folder: Path, rows: list[str], *options: str) -> tuple[subprocess.CompletedProcess[str], dict[str, str]]:
    """Returns the process, and each case's status."""
    manifest, listing, out = folder / "icd.json", folder / "cases.txt", folder / "out.tsv"
    manifest.touch()
    out.touch()
    listing.write_text("".join(f"dEQP-VK.{row}\n" for row in rows))
    command = [sys.executable, str(tap.SOURCE / "tools/cts"), str(manifest), "--out", str(out), *options]
    command += ["--deqp-vk", str(Path(__file__).with_name("fake_deqp.py")), *(["--list", str(listing)] if rows else [])]
    process = subprocess.run(command, capture_output=True, text=True, check=False)
    results = (line.split("\t") for line in out.read_text().splitlines())
    return process, {case.removeprefix("dEQP-VK."): status for case, status, *_ in results}


def test_crash_or_hang_costs_one_case(folder: Path) -> None:
    expected = {"a.1.dies": "Crash", "a.2.Pass": "Pass", "a.3.hangs": "Timeout", "a.4.NotSupported": "NotSupported"}
    process, statuses = run_cts(folder, list(expected), "--timeout", "2")
    assert statuses == expected
    assert process.returncode == 1
    assert "1 pass, 2 bad, 1 unsupported" in process.stdout


def test_shards_cover_the_list_once(folder: Path) -> None:
    cases = [f"a.{number}.Pass" for number in range(8)]
    shards = [list(run_cts(folder, cases, "--shard", f"{index}/3")[1]) for index in (1, 2, 3)]
    assert sorted(case for shard in shards for case in shard) == cases
    assert [len(shard) for shard in shards] == [3, 3, 2]


def test_bad_shard_is_refused(folder: Path) -> None:
    process, statuses = run_cts(folder, ["a.1.Pass"], "--shard", "0/3")
    assert process.returncode == 2
    assert "I from 1 to N" in process.stderr
    assert not statuses


def test_share_counts_only_what_lavapipe_passes(folder: Path) -> None:
    rows = ["a.1.Pass\tPass", "a.2.NotSupported\tPass", "a.3.Pass\tNotSupported"]
    assert run_cts(folder, rows, "--min-share", "0.5")[0].returncode == 0
    assert run_cts(folder, rows, "--min-share", "0.6")[0].returncode == 1


def test_resume_keeps_earlier_results(folder: Path) -> None:
    (folder / "out.tsv").write_text("dEQP-VK.a.1.Fail\tPass\t0.1\tearlier\n")
    process, statuses = run_cts(folder, ["a.1.Fail", "a.2.Pass"], "--resume")
    assert statuses == {"a.1.Fail": "Pass", "a.2.Pass": "Pass"}
    assert process.returncode == 0


def test_suite_is_asked_for_its_cases(folder: Path) -> None:
    assert list(run_cts(folder, [], "--cases", "dEQP-VK.a.*")[1]) == ["a.1.Pass", "a.2.Pass"]


if __name__ == "__main__":
    tap.run_module()
