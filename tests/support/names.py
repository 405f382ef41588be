"""Names that keep tests apart on a shared cluster."""

import secrets


def unique_name(prefix="t"):
    """Returns a name for a topic or group that no other test or run uses."""
    return f"{prefix}-{secrets.token_hex(6)}"
