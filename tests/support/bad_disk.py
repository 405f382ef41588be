"""A kt-broker whose disk a test controls, through tests/drivers/bad_disk.c."""

import os
from contextlib import contextmanager

from support.broker import KtBroker
from support.commands import command_path


class BadDiskBroker(KtBroker):
    """Its disk is sound until told otherwise. Only the syncs of segments are affected."""

    def start(self, wrapper=()):
        variables = {
            "LD_PRELOAD": command_path("bad_disk.so"),
            "BAD_DISK": self.folder,
            "BAD_DISK_DATA": self.data,
            "ASAN_OPTIONS": os.environ["ASAN_OPTIONS"] + ":verify_asan_link_order=0",
        }
        super().start([*wrapper, "env", *(f"{name}={value}" for name, value in variables.items())])

    @property
    def syncs(self):
        """How many have begun, over all its runs."""
        counter = self.folder / "syncs"
        return counter.stat().st_size if counter.exists() else 0

    def syncs_held(self):
        """Within the block, no sync ends."""
        return self._control("hold")

    def syncs_failing(self):
        """Within the block, every sync fails with EIO."""
        return self._control("fail")

    def room_for(self, size):
        """Within the block, the disk holds what it does now and `size` bytes more."""
        used = sum(path.stat().st_size for path in self.data.rglob("*") if path.is_file())
        return self._control("capacity", str(used + size))

    @contextmanager
    def _control(self, name, text=""):
        draft = self.folder / "draft"
        draft.write_text(text)
        path = draft.rename(self.folder / name)
        try:
            yield
        finally:
            path.unlink()
