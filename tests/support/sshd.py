"""A real sshd on loopback, with throw-away keys, whose logins land in a home folder of their own."""

import getpass
import os
import shlex
import socket

from tests.support.machine import INDEX_SETTINGS, needs, wait_for

# All that a bare machine has on its PATH, which is no Python and no installer.
BARE_TOOLS = [
    *("sh", "base64", "cat", "grep", "id", "ln", "mkdir", "mktemp", "mv", "ps"),
    *("readlink", "rm", "rmdir", "sleep", "tail", "uname"),
]


class Pool:
    """Each host name logs in to `worker`, with WORKER set to that name, after `login` if there is one."""

    def __init__(self, laptop, worker):
        self.laptop, self.worker = laptop, worker
        ssh, keygen = needs("ssh"), needs("ssh-keygen")
        for name in ("host_key", "key"):
            laptop.run(keygen, "-q", "-t", "ed25519", "-N", "", "-f", laptop.home / name)
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        (worker.home / "bin").mkdir(exist_ok=True)
        for tool in BARE_TOOLS:
            (worker.home / "bin" / tool).symlink_to(needs(tool))
        env = shlex.join(f"{name}={value}" for name, value in {**INDEX_SETTINGS, "HOME": worker.home}.items())
        shell = worker.write(
            "shell",
            f"export {env} PATH={worker.home}/bin; cd; "
            '[ ! -e login ] || . ./login; eval "$SSH_ORIGINAL_COMMAND"',
        )
        server = laptop.write(
            "sshd_config",
            f"ListenAddress 127.0.0.1:{port}\nHostKey {laptop.home}/host_key\nPidFile none\nUsePAM no\n"
            f"AuthorizedKeysFile {laptop.home}/key.pub\nStrictModes no\nPermitUserRC no\nMaxStartups 100\n"
            f"PasswordAuthentication no\nKexAlgorithms curve25519-sha256\nAcceptEnv WORKER\n"
            f"SetEnv HOME={worker.home}\nForceCommand /bin/sh {shell}\n",
        )
        if os.geteuid() == 0:
            os.makedirs("/run/sshd", exist_ok=True)
        laptop.start(needs("sshd"), "-D", "-f", server, "-E", laptop.home / "sshd.log")
        self._client = (
            # It hangs up after ssh's greeting: any sooner, and ssh may exit without a word.
            "Host down\n  ProxyCommand sh -c 'read greeting'\n"
            f"Host *\n  HostName 127.0.0.1\n  Port {port}\n"
            f"  User {getpass.getuser()}\n  IdentityFile {laptop.home}/key\n  IdentitiesOnly yes\n"
            f"  StrictHostKeyChecking no\n  UserKnownHostsFile /dev/null\n  LogLevel ERROR\n"
        )
        # ssh finds its config by the password file, not by HOME.
        laptop.program("ssh", f'exec {ssh} -F {laptop.home}/ssh_config "$@"')
        self.configure("mini")
        wait_for(lambda: laptop.run("ssh", "mini", "true").returncode == 0)

    def configure(self, *names, herdr=True):
        tables = [
            f'[[workers]]\nname = "{n}"\nssh = "{n}"\nslots = 1\nherdr = {str(herdr).lower()}\n'
            for n in names
        ]
        self.laptop.write(
            "ssh_config", "".join(f"Host {n}\n  SetEnv WORKER={n}\n" for n in names) + self._client
        )
        return self.laptop.write(".config/mac-worker/config.toml", "version = 1\n" + "".join(tables))

    def give(self, name, target):
        (self.worker.home / "bin" / name).symlink_to(target)
