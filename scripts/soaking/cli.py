"""Runs kt-broker, two tiers of kt-agent and the tools together, through reloads, rotation,
retention and churn. Fails if a record is lost, or if memory, descriptors or threads grow."""

import argparse
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

from ktdev.errors import DevError
from soaking.run import Soak
from soaking.usage import early_and_late, growth

_ROOT = Path(__file__).resolve().parents[2]
# In a shorter run, the warm-up does not reach every reload and the start of retention.
_JUDGED_MINUTES = 10


def _parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/soak", description=__doc__)
    parser.add_argument("--minutes", type=float, default=20, help="how long (default: 20)")
    parser.add_argument("--rate", type=int, default=1400, help="records a second (default: 1400)")
    parser.add_argument("--keep", action="store_true", help="keep the logs of a run that passes")
    args = parser.parse_args()
    if args.minutes <= 0 or args.rate <= 0:
        parser.error("--minutes and --rate must be above 0")
    args.programs = Path(os.environ.get("KT_BUILD_DIR", _ROOT / "build")).resolve() / "bin"
    if not (args.programs / "kt-agent").exists():
        parser.error(f"no kt-agent in {args.programs}; build first, or set KT_BUILD_DIR")
    return args


def _progress(soak: Soak, seconds: float) -> None:
    sizes = ", ".join(f"{name} {rows[-1].resident_mb:.1f}" for name, rows in soak.samples.items())
    print(
        f"{seconds / 60:3.0f} min, {soak.ledger.issued.total():,} records; MB: {sizes}", flush=True
    )


def _report(soak: Soak, *, judged: bool) -> list[str]:
    """Prints the figures and returns the faults."""
    faults = soak.ledger.faults()
    print(f"\n{'Early, then late':20}{'Resident MB':>14}{'Descriptors':>14}{'Threads':>14}   CPU s")
    for name, samples in soak.samples.items():
        early, late = early_and_late(samples)
        pairs = "".join(f"{a:8.3g}{b:6.3g}" for a, b in zip(early, late, strict=True))
        print(f"{name:20}{pairs}{soak.cpu[name]:8.1f}")
        if judged:
            faults += [f"{name}: {fault}" for fault in growth(early, late)]
    reloads = sum(agent.reloads for agent in soak.agents)
    repeats = ", ".join(f"{name} {count}" for name, count in soak.ledger.repeated.items())
    print(
        f"\n{soak.ledger.issued.total():,} records, {reloads} reloads, {soak.rounds} brief topics"
    )
    print(f"Repeated: {repeats}")
    if not judged:
        print(f"Growth is not judged in under {_JUDGED_MINUTES} minutes.")
    return faults


def _soak(args: argparse.Namespace, folder: Path) -> list[str]:
    try:
        with ExitStack() as stack:
            soak = Soak(args.programs, folder, args.minutes * 60, stack)
            soak.run(args.rate, lambda seconds: _progress(soak, seconds))
            soak.finish()
    except (DevError, OSError, subprocess.TimeoutExpired) as error:
        return [str(error)]
    except KeyboardInterrupt:
        return ["interrupted"]
    return _report(soak, judged=args.minutes >= _JUDGED_MINUTES)


def main() -> None:
    """Exits with 1 if the soak found a fault."""
    args = _parse_arguments()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    folder = Path(tempfile.mkdtemp(prefix="kt-soak-"))
    print(f"Soaking for {args.minutes:g} minutes in {folder}", flush=True)
    faults = _soak(args, folder)
    for fault in faults:
        print(f"FAILED: {fault}")
    if faults or args.keep:
        print(f"The logs and data stay in {folder}")
    else:
        shutil.rmtree(folder)
    if faults:
        sys.exit(1)
    print("Passed: every record reached every destination.")
