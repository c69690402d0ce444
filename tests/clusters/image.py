"""The Dockerfile's steps without Docker, in a virtual environment that stands in for the base image."""

import os
import shlex
import shutil
import site
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[2]


class Image(NamedTuple):
    root: Path
    environment: dict[str, str]

    @property
    def python(self):
        return self.root / "bin" / "python"

    @property
    def packages(self):
        (folder,) = self.root.glob("lib/python*/site-packages")
        return folder

    def path(self, inside):
        return self.root / "files" / inside.lstrip("/")

    def start(self, *arguments, program=("-m", "medlode")):
        """The installed program, in a folder far from any checkout."""
        command = [self.python, *program, *map(str, arguments)]
        return subprocess.Popen(
            command, cwd=self.root, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        )

    def run(self, *arguments, status=0, **options):
        process = self.start(*arguments, **options)
        try:
            output, _ = process.communicate()
        finally:
            process.kill()
        assert process.returncode == status, output
        assert "Traceback" not in output, output
        return output


def instructions():
    lines = (ROOT / "deploy" / "Dockerfile").read_text().replace("\\\n", " ").splitlines()
    return [line.split(None, 1) for line in lines if line and not line.startswith("#")]


def base_image(root):
    """Like Beam's image, it has Python, pip and Beam: this environment's libraries, but not its Medlode."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", root], check=True)
    image = Image(root, {})
    (image.packages / "base.pth").write_text("\n".join(site.getsitepackages()))
    (root / "bin" / "pip").write_text(f'#!/bin/sh\nexec {shlex.quote(str(image.python))} -m pip "$@"\n')
    (root / "bin" / "pip").chmod(0o755)
    return image


def build_image(root):
    image, folder = base_image(root), None
    for instruction, rest in instructions():
        if instruction == "ENV":
            image.environment.update([rest.split("=", 1)])
        elif instruction == "WORKDIR":
            (folder := image.path(rest)).mkdir(parents=True)
        elif instruction == "COPY" and not rest.startswith("--from"):
            *sources, target = rest.split()
            (folder / target).mkdir(parents=True, exist_ok=True)
            for source in (ROOT / name for name in sources):
                if source.is_dir():
                    litter = shutil.ignore_patterns("__pycache__", "*.egg-info")
                    shutil.copytree(source, folder / target, symlinks=True, ignore=litter, dirs_exist_ok=True)
                else:
                    shutil.copy(source, folder / target)
        elif instruction == "RUN":
            path = {"PATH": f"{root / 'bin'}{os.pathsep}{os.environ['PATH']}"}
            subprocess.run(
                rest, shell=True, check=True, cwd=folder, env=os.environ | image.environment | path
            )
        else:
            assert instruction in ("FROM", "COPY"), f"teach this file to run {instruction}"
    return image
