"""Makes every sanitizer report fail a test, whatever the test expects of the program.

Reports go to files, which also catches a process whose stderr and status nobody looks at. GCC's
UBSan writes to stderr regardless when ASan is present, hence the reserved exit status as well.
"""

import os
from pathlib import Path

EXIT_STATUS = 86
_FOLDER_VARIABLE = "KT_SANITIZER_REPORTS"


def environment(folder):
    """Returns the variables that send reports to `folder`, keeping the developer's options."""
    ours = f"halt_on_error=1:exitcode={EXIT_STATUS}:log_path={folder}/report"
    defaults = {"ASAN_OPTIONS": "", "TSAN_OPTIONS": "", "UBSAN_OPTIONS": "print_stacktrace=1"}
    options = {name: f"{os.environ.get(name, value)}:{ours}" for name, value in defaults.items()}
    return options | {_FOLDER_VARIABLE: str(folder)}


def take_reports():
    """Returns the text of the reports written since the last call."""
    text = ""
    for report in sorted(Path(os.environ[_FOLDER_VARIABLE]).iterdir()):
        text += report.read_text(errors="replace")
        report.unlink()
    return text
