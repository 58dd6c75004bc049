"""Sets up the hub of docs/jupyterhub.md, and takes it away again when its input is closed.

It is a process of its own so that it can tidy up after a test run that is killed.
"""

import json
import os
import re
import secrets
import signal
import socket
import subprocess
import sys
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path

import psutil

REPOSITORY = Path(__file__).parents[2]
GROUP_OF = {"lecturer": "markers", "marker": "markers", "ada": "students", "ben": "students"}
FOR_THE_TEST = """
c.JupyterHub.bind_url = "http://127.0.0.1:{0}"
c.JupyterHub.hub_bind_url = "http://127.0.0.1:{1}"
c.ConfigurableHTTPProxy.api_url = "http://127.0.0.1:{2}"
c.JupyterHub.services = [{{"name": "test", "api_token": {token!r}}}]
scopes = ["admin:users", "admin:servers", "tokens"]
c.JupyterHub.load_roles = [{{"name": "test", "services": ["test"], "scopes": scopes}}]
c.Spawner.http_timeout = c.Spawner.start_timeout = 600
"""


def made_up(root, name):
    return f"madeup-{name}-{root.name.rpartition('-')[2]}"


def documented(root):
    """The page's blocks, for this run's folder and groups."""
    page = (REPOSITORY / "docs" / "jupyterhub.md").read_text().replace("/srv/hub", str(root))
    page = re.sub(r"\b(markers|students)\b", lambda group: made_up(root, group[0]), page)
    return re.findall(r"```\w+\n(.*?)```", page, re.S)


def run(*command, **options):
    subprocess.run(command, check=True, stdout=sys.stderr, **options)


def make_accounts(root, undo):
    """Each command refuses a name that is taken, and only what it made is noted for removal."""
    (root / "home").mkdir()
    for group in {made_up(root, group) for group in GROUP_OF.values()}:
        run("groupadd", group)
        undo.callback(run, "groupdel", group)
    for person, group in GROUP_OF.items():
        options = ["--create-home", "--base-dir", root / "home", "--key", "HOME_MODE=0700"]
        options += ["--user-group", "--groups", made_up(root, group), "--key", "UID_MIN=50000"]
        options += ["--no-log-init", "--shell", "/usr/sbin/nologin"]
        run("useradd", *options, made_up(root, person))
        undo.callback(run, "userdel", "--force", made_up(root, person))


def free_ports(count):
    with ExitStack() as held:
        sockets = [held.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [each.getsockname()[1] for each in sockets]


def stop_descendants():
    started = psutil.Process().children(recursive=True)
    for stop in psutil.Process.terminate, psutil.Process.kill:
        for process in started:
            with suppress(psutil.NoSuchProcess):
                stop(process)
        started = psutil.wait_procs(started, timeout=20)[1]


def start_hub(root):
    install, settings, start, _ = documented(root)
    run("sh", "-ec", install, cwd=REPOSITORY)
    ports, token = free_ports(3), secrets.token_hex()
    settings += FOR_THE_TEST.format(*ports, token=token)
    (root / "private" / "jupyterhub_config.py").write_text(settings)
    environment = {"PATH": os.environ["PATH"], "LANG": "C.UTF-8"}
    subprocess.Popen(
        ["sh", "-ec", start], env=environment, stdin=subprocess.DEVNULL, stdout=sys.stderr
    )
    return {"root": str(root), "url": f"http://127.0.0.1:{ports[0]}", "token": token}


def main():
    os.umask(0o022)
    stops = signal.SIGTERM, signal.SIGHUP, signal.SIGINT
    for number in stops:
        signal.signal(number, signal.default_int_handler)
    with ExitStack() as undo:
        root = Path(tempfile.gettempdir(), f"bayeslabs-hub-{secrets.token_hex(3)}")
        root.mkdir()
        undo.callback(run, "rm", "-rf", "--one-file-system", root)
        try:
            make_accounts(root, undo)
            undo.callback(stop_descendants)
            print(json.dumps(start_hub(root)), flush=True)
            sys.stdin.read()
        finally:
            for number in stops:
                signal.signal(number, signal.SIG_IGN)


if __name__ == "__main__":
    main()
