"""Where the proxy keeps its state."""

import os
from pathlib import Path


def home() -> Path:
    """GCF_PROXY_HOME, or the platform's data folder. It may not exist yet."""
    if chosen := os.environ.get("GCF_PROXY_HOME"):
        return Path(chosen).expanduser()
    import platformdirs

    return platformdirs.user_data_path("gcf-proxy", appauthor=False)
