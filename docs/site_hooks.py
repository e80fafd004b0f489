"""MkDocs hooks that add the files from outside this folder to the site, so that the same links work in both places."""

import re
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files

ROOT = Path(__file__).resolve().parent.parent
_OUTSIDE = "README*.md", "CHANGELOG.md", "CONTRIBUTING.md", "LICENSE", "benchmarks/README.md", "examples/**/*.py"


def on_files(files: Files, config: MkDocsConfig) -> Files:
    for path in sorted(each for pattern in _OUTSIDE for each in ROOT.glob(pattern)):
        files.append(File.generated(config, path.relative_to(ROOT).as_posix(), abs_src_path=str(path)))
    return files


def on_page_markdown(markdown: str, **_: object) -> str:
    """On the site, this folder and the one above it are the same."""
    markdown = markdown.replace("](../docs/", "](..//").replace("](docs/", "](")
    return re.sub(r"\]\(\.\./(/?)", lambda link: "](../" if link[1] else "](", markdown)
