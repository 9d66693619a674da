"""Compiling LaTeX for real, where a program for that is installed."""

import shutil
import subprocess

import pytest


def faults_of(files, folder):
    """The errors, and what runs off the page, when the files are set in a plain article."""
    if not shutil.which("pdflatex"):
        pytest.skip("pdflatex is not installed")
    body = "\n".join(f"{path.read_text()}\n\\clearpage" for path in files)
    start = r"\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}"
    (folder / "paper.tex").write_text(f"{start}\n{body}\n\\end{{document}}\n")
    command = ["pdflatex", "-interaction=nonstopmode", "-no-shell-escape", "paper.tex"]
    subprocess.run(command, cwd=folder, capture_output=True, check=False)
    assert (folder / "paper.pdf").exists()
    log = (folder / "paper.log").read_text(errors="replace").splitlines()
    marks = ("! ", "Overfull", "Missing character", "LaTeX Warning: Float too large")
    return [line for line in log if line.startswith(marks)]
