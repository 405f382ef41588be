"""bench/publish: the verdicts that it draws from saved results, and what it writes."""

import json
import subprocess
from pathlib import Path
from xml.etree import ElementTree

ROOT = Path(__file__).resolve().parents[2]
PAGE = "above\n<!-- bench/publish writes from here -->\nstale\n<!-- to here -->\nbelow\n"
# Million records a second, and ns of CPU a record.
FIGURES = {
    "bare": (20, 50),
    "producev": (1, 600),
    "produce_batch": (2, 400),
    "java": (4, 800),
    "franz": (3, 500),
    "single": (7, 120),
    "batch": (10, 110),
}


def save(path, figures):
    runs = {
        name: [{"records": 10**6, "seconds": 1 / rate, "cpu_seconds": cpu / 1000}]
        for name, (rate, cpu) in figures.items()
    }
    case = {"part": "small", "broker": "kt-broker", "contenders": list(figures)}
    outcomes = [{"case": case, "runs": runs}]
    path.write_text(json.dumps({"version": 1, "setting": "Here.", "outcomes": outcomes}))
    return path


def publish(folder, *files):
    (page := folder / "page.md").write_text(PAGE)
    command = [ROOT / "bench/publish", "--page", page, *files]
    return subprocess.run(command, capture_output=True, text=True, check=False), page.read_text()


def test_targets_are_judged_against_the_best_rival(tmp_path):
    done, page = publish(tmp_path, save(tmp_path / "a.json", FIGURES))
    assert done.returncode == 0, done.stderr
    assert "2 of 4 targets" in page
    assert "0.200 (0.20-0.20) | **2.20** (2.20-2.20) | **1.75** (1.75-1.75) | 2.50 (" in page
    assert page.startswith("above\n")
    assert page.endswith("below\n")
    assert "stale" not in page
    assert "franz-go" in ElementTree.parse(tmp_path / "engine-speed.svg").getroot().itertext()


def test_a_later_file_wins_and_an_absent_rival_gives_no_verdict(tmp_path):
    without_java = {name: figures for name, figures in FIGURES.items() if name != "java"}
    files = save(tmp_path / "a.json", FIGURES), save(tmp_path / "b.json", without_java)
    _, page = publish(tmp_path, *files)
    assert "1 of 2 targets" in page
    assert "| not run | not run |" in page


def test_other_json_leaves_the_page_alone(tmp_path):
    (file := tmp_path / "a.json").write_text("{}")
    done, page = publish(tmp_path, file)
    assert (done.returncode, page) == (1, PAGE)
    assert "does not hold results" in done.stderr
