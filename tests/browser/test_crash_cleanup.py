import socket
import tempfile
from pathlib import Path

import pytest

from chrome_agent.browser import crash_cleanup


@pytest.mark.parametrize("running", [True, False])
def test_a_socket_folder_goes_unless_its_browser_is_running(tmp_path, running):
    # A socket's path must be short.
    with tempfile.TemporaryDirectory(dir="/tmp") as short, socket.socket(socket.AF_UNIX) as server:
        folder = Path(short, "run")
        folder.mkdir()
        server.bind(str(folder / "SingletonSocket"))
        server.listen()
        (folder / "SingletonCookie").symlink_to("1")
        (tmp_path / "SingletonSocket").symlink_to(folder / "SingletonSocket")
        if not running:
            server.close()
        crash_cleanup.remove_stale_files(tmp_path)
        assert folder.exists() == running and not list(tmp_path.iterdir())
