"""Usage: test_scoria_run.py BUILD  scoria-run as a user meets it: in a build, in a wheel and in an npm package."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import tap

BUILD = Path(sys.argv[1]).resolve()
RUN = BUILD / "scoria-run"
SCENE: list[str | Path] = [BUILD / "bench/vkbench", "startup"]
AWKWARD = 'it\'s a "b" $(c) \\n'
CLEAN = {name: value for name, value in os.environ.items() if not name.startswith(("VK_", "SCORIA_"))}
CLEAN |= {"SCORIA_CACHE": "off", "VK_LOADER_LAYERS_DISABLE": "~implicit~"}


def run(
    *words: str | Path, cwd: Path | None = None, stdin: str = "", **variables: str
) -> "subprocess.CompletedProcess[str]":
    return subprocess.run(
        words, cwd=cwd, env=CLEAN | variables, input=stdin, capture_output=True, text=True, check=False
    )


def output(*words: str | Path, cwd: Path | None = None) -> str:
    result = run(*words, cwd=cwd)
    assert result.returncode == 0, result
    return result.stdout


def test_arguments_streams_and_the_status_pass_unchanged(_: Path) -> None:
    result = run(
        RUN, "sh", "-c", 'printf "%s|" "$@"; cat; echo warned >&2; exit 42', "sh", AWKWARD, "", "--help", stdin="in"
    )
    assert (result.returncode, result.stdout) == (42, f"{AWKWARD}||--help|in"), result
    assert result.stderr.startswith("warned\n")
    assert run(RUN, "--require", "sh", "-c", "kill -USR1 $$").returncode == -signal.SIGUSR1
    masks = ["grep", "^Sig[BI]", "/proc/self/status"]
    assert output("nohup", RUN, *masks) == output("nohup", *masks)


def test_signals_reach_the_command_and_nothing_is_left(folder: Path) -> None:
    script = "import signal, sys, time; signal.signal(15, lambda *_: sys.exit(7)); print(flush=True); time.sleep(200)"
    command: list[str | Path] = [RUN, sys.executable, "-c", script]
    for number, status in ((signal.SIGTERM, 7), (signal.SIGUSR2, -signal.SIGUSR2), (signal.SIGKILL, -signal.SIGKILL)):
        assert not any(folder.iterdir())
        environment = CLEAN | {"TMPDIR": str(folder)}
        with subprocess.Popen(
            command,
            env=environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        ) as process:
            assert process.stdout and process.stdout.readline()
            process.send_signal(number)
            process.communicate(timeout=100)
        assert process.returncode == status


def test_a_command_that_made_no_device_is_pointed_out(_: Path) -> None:
    unused = run(RUN, "true")
    assert unused.returncode == 0 and "no process of true made a Vulkan device" in unused.stderr
    assert run(RUN, "--require", "true").returncode == 1
    used = run(
        RUN,
        "--require",
        RUN,
        "sh",
        "-c",
        '"$@" && true',
        "sh",
        *SCENE,
        VK_DRIVER_FILES="/absent",
        VK_LOADER_DRIVERS_SELECT="other*",
    )
    assert (used.returncode, used.stderr, json.loads(used.stdout)["device"]) == (0, "", "Scoria"), used


def test_mistakes_are_named(folder: Path) -> None:
    mistakes: dict[tuple[str, ...], tuple[int, str]] = {
        ("--frobnicate", "true"): (2, "--as-gpu, --require, --timeout TIME"),
        ("--timeout", "soon", "true"): (2, "milliseconds"),
        ("--check=perhaps", "true"): (2, "0, 1, fatal"),
        ("--require=no", "true"): (2, "takes no value"),
        ("--cache",): (2, "lacks its FOLDER"),
        ("--env", "true"): (2, "runs nothing"),
        ("--trace", "absent/trace.json", "true"): (125, "absent/trace.json"),
        (str(folder),): (126, "Permission denied"),
        ("--require", "no such command"): (127, "no such command: command not found"),
        (): (127, "no command"),
    }
    for words, (status, cause) in mistakes.items():
        result = run(RUN, *words, cwd=folder, PATH="/usr/bin:/bin")
        assert result.returncode == status and cause in result.stderr and "no process" not in result.stderr, result
    assert "--summary" in output(RUN, "--help") and output(RUN, "--version").startswith("scoria-run ")


def test_a_shell_gets_the_same_variables_as_a_command(folder: Path) -> None:
    options = ["--As-GPU", "--timeout=90s", "--check", "fatal", "--cache", AWKWARD]
    exported = output(RUN, *options, "--env", cwd=folder)
    for listing in (output("sh", "-c", f"{exported}env -0"), output(RUN, *options, "env", "-0", cwd=folder)):
        variables = dict(entry.split("=", 1) for entry in listing.split("\0") if entry)
        assert variables["VK_DRIVER_FILES"] == variables["VK_ICD_FILENAMES"] == str(BUILD / "scoria_icd.json")
        assert variables["SCORIA_CACHE"] == str(folder.resolve() / AWKWARD)
        assert (variables["SCORIA_TIMEOUT_MS"], variables["SCORIA_CHECK"]) == ("90s", "fatal")
        assert (variables["SCORIA_DEVICE_TYPE"], variables["SCORIA_CONFORMANCE_VERSION"]) == ("integrated", "1.4.0.0")
    assert run(RUN, "--as-gpu", "printenv", "SCORIA_DEVICE_TYPE", SCORIA_DEVICE_TYPE="discrete").stdout == "discrete\n"


def test_as_gpu_sends_opengl_through_zink_unless_another_driver_is_asked_for(_: Path) -> None:
    exported = run(RUN, "--as-gpu", "--env", GALLIUM_DRIVER="", LIBGL_ALWAYS_SOFTWARE="1").stdout
    assert "GALLIUM_DRIVER='zink'" in exported and "unset LIBGL_ALWAYS_SOFTWARE" in exported, exported
    assert "GL" not in run(RUN, "--as-gpu", "--env", GALLIUM_DRIVER="llvmpipe", LIBGL_ALWAYS_SOFTWARE="1").stdout


def test_the_trace_and_the_summary_cover_all_processes(folder: Path) -> None:
    twice: list[str | Path] = ["sh", "-c", 'cd / && "$@" && "$@"', "sh", *SCENE]
    result = run(RUN, "--summary", "--trace", AWKWARD, *twice, cwd=folder, SCORIA_TIER="interp")
    events = json.loads((folder / AWKWARD).read_text())
    assert len({event["pid"] for event in events if event.get("cat") == "queue"}) == 2
    assert result.returncode == 0 and "in 2 processes" in result.stderr, result
    rows = [
        [float(cell) for cell in row.split()]
        for row in re.findall(r"^((?: +\d+\.\d){5})  \S", result.stderr, re.MULTILINE)
    ]
    interpreted_us = sum(event["args"]["interp"] for event in events if event.get("cat") == "shader")
    assert (
        rows and interpreted_us > 0 and abs(sum(row[1] for row in rows) - interpreted_us / 1000) <= 0.1 * len(rows)
    ), result
    assert all(row[2] == row[3] == 0 for row in rows), result


def make_packages(folder: Path) -> tuple[Path, Path]:
    """From this build, and without LLVM, which would take long to compress."""
    top = folder / "top"
    (top / "lib").mkdir(parents=True)
    for built in (
        RUN,
        BUILD / "tools/shader/scoria-shader",
        BUILD / "icd/libvulkan_scoria.so",
        BUILD / "icd/scoria_icd.json",
    ):
        shutil.copy(built, top / "lib")
    (top / "scoria_icd.json").write_text((top / "lib/scoria_icd.json").read_text().replace('"./', '"./lib/'))
    wheel, npm = output(
        sys.executable, tap.SOURCE / "tools/packages/make.py", top, "1.2.3", "2.28", folder
    ).splitlines()
    shutil.rmtree(top)
    return Path(wheel), Path(npm)


def expect_working_package(programs: Path, manifest: str, folder: Path) -> None:
    picture = folder / "picture.png"
    output(programs / "scoria-run", "--require", *SCENE, "--out", picture)
    assert picture.read_bytes().startswith(b"\x89PNG")
    assert Path(manifest).is_relative_to(folder.resolve())
    assert json.loads(run(*SCENE, VK_ICD_FILENAMES=manifest).stdout)["device"] == "Scoria"
    assert output(programs / "scoria-shader", "--version").startswith("scoria-shader ")
    inherited = ["sh", "-c", "grep ^SigIgn /proc/self/status; echo $LC_CTYPE"]
    assert run(programs / "scoria-run", *inherited, LANG="C").stdout == run(*inherited, LANG="C").stdout


def test_the_wheel_works_in_a_new_virtual_environment(folder: Path) -> None:
    environment = folder / "new environment"
    if run(sys.executable, "-m", "pip", "--python", sys.executable, "--version").returncode != 0:
        tap.skip("pip 22.3 or later is not installed")
    output(sys.executable, "-m", "venv", "--without-pip", environment)
    python = environment / "bin/python"
    output(
        sys.executable,
        "-m",
        "pip",
        "--python",
        python,
        "install",
        "--no-index",
        "--disable-pip-version-check",
        make_packages(folder)[0],
    )
    expect_working_package(
        python.parent, output(python, "-c", "import scoria; print(scoria.manifest_path(), end='')"), folder
    )


def test_the_npm_package_works_in_a_new_project(folder: Path) -> None:
    if not shutil.which("npm"):
        tap.skip("npm is not installed")
    project = folder / "new project"
    project.mkdir()
    (project / "package.json").write_text("{}")
    output(
        "npm",
        "install",
        "--offline",
        "--no-audit",
        "--no-update-notifier",
        "--cache",
        folder / "cache",
        make_packages(folder)[1],
        cwd=project,
    )
    script = "import { manifestPath } from 'scoria'; process.stdout.write(manifestPath())"
    expect_working_package(
        project / "node_modules/.bin", output("node", "--input-type=module", "-e", script, cwd=project), folder
    )


if __name__ == "__main__":
    tap.run_module()
