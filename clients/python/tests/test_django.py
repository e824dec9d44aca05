"""Runs a copy of django_project through Django's own commands."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from stub import PATIENCE


def test_migrations_need_no_server_and_the_projects_tests_pass(servers, postgres, stub, tmp_path):
    project = shutil.copytree(Path(__file__).parent / "django_project", tmp_path / "project")

    def manage(servers, *arguments):
        command = [sys.executable, "-m", "django", *arguments, "--settings=settings"]
        environment = os.environ | {"FIRN_SERVERS": servers}
        done = subprocess.run(
            command, cwd=project, env=environment, capture_output=True, text=True, timeout=PATIENCE, check=False
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout + done.stderr

    manage(stub.url, "makemigrations", "--no-input")
    migration = (project / "shop" / "migrations" / "0001_initial.py").read_text()
    assert "firn.django.IDField(primary_key=True, serialize=False)" in migration
    assert "firn.django.IDField(key='ticket', unique=True)" in migration.replace('"', "'")
    assert "No changes detected" in manage(stub.url, "makemigrations", "--check")
    manage(stub.url, "migrate")
    assert stub.requests == []

    assert "Ran 14 tests" in manage(servers, "test", "--no-input")
