# SPDX-License-Identifier: MIT
"""A clone of the project, and a private view of this machine in which it can be installed."""

from . import paths

BUILD_SECONDS = 900
NAME, ADDRESS = "coretally tests", "tests@example.invalid"
ENVIRONMENT = {"PATH": "/usr/local/bin:/usr/bin:/usr/sbin", "HOME": "/nonexistent", "LC_ALL": "C"}

# Writes go to memory, and an empty /run keeps this machine's own services out of reach.
MOUNTS = f"""
set -e
mount -t tmpfs scratch "$1"
for folder in usr etc var; do
    mkdir "$1/$folder" "$1/$folder.work"
    mount -t overlay -o "lowerdir=/$folder,upperdir=$1/$folder,workdir=$1/$folder.work" \
        private "/$folder"
done
mount -t tmpfs private /run
# Or dpkg would have every manual page indexed again, which takes a long time.
rm -f /var/lib/man-db/auto-update
echo mounted
exec sleep {BUILD_SECONDS}
"""


def clone(processes, folder):
    """Commits the working tree to a repository of its own, and clones that from its URL."""
    origin, copy = folder / "origin.git", folder / "clone"
    git = ["git", f"--git-dir={origin}", f"--work-tree={paths.ROOT}", "-c", f"user.name={NAME}",
           "-c", f"user.email={ADDRESS}"]
    for argv in (["git", "init", "--bare", origin], [*git, "add", "--all"],
                 [*git, "commit", "-m", "The working tree"],
                 ["git", "clone", origin.as_uri(), copy]):
        processes.run(*argv, cwd=paths.ROOT, env=ENVIRONMENT)
    return copy


class Sandbox:
    def __init__(self, processes, folder):
        scratch = folder / "sandbox"
        scratch.mkdir()
        self.processes = processes
        self.holder = processes.start("unshare", "--mount", "--propagation", "private",
                                      "sh", "-c", MOUNTS, "sh", scratch).wait_for_text("mounted")

    def argv(self, *argv):
        # Once the holder is reaped, its pid could lead into the machine's own mounts.
        assert self.holder.popen.poll() is None, "the sandbox is gone"
        return ["nsenter", f"--mount=/proc/{self.holder.pid}/ns/mnt", *argv]

    def run(self, *argv, **options):
        return self.processes.run(*self.argv(*argv), env=ENVIRONMENT, **options)

    def start(self, *argv):
        return self.processes.start(*self.argv(*argv), env=ENVIRONMENT)

    def shell(self, script, **options):
        return self.run("sh", "-ec", script, **options).stdout

    def has(self, path):
        return self.run("ls", "-d", path, status=None).status == 0

    def hide(self, *folders):
        for folder in folders:
            self.run("mount", "-t", "tmpfs", "hidden", folder)


def check_counts(sandbox, folder):
    """The installed tool counts a known number of page faults."""
    done = sandbox.run("coretally", "watch", "--json", "-e", "page-faults", "--",
                       folder / "pages", 5000)
    assert 5000 <= done.report.raw("page-faults", pid=done.facts[0]["pid"]) < 5400


def check_library(sandbox, folder):
    """A program builds with pkg-config's flags alone, and finds the library when it runs."""
    (folder / "version.c").write_text(
        "#include <coretally.h>\nint main(void) { puts(coretally_version()); }\n")
    version = sandbox.shell(f"cd {folder}; clang version.c $(pkg-config --cflags --libs coretally)"
                            "; ./a.out")
    assert sandbox.shell("coretally --version") == f"coretally {version}"
    assert sandbox.shell("pkg-config --modversion coretally") == version
