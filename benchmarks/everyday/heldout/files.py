"""An assistant for a shared folder, which is kept in memory."""

import posixpath
from typing import ClassVar

from ..spec import (
    Agent,
    Call,
    Change,
    Example,
    Has,
    Job,
    added,
    ambiguous,
    change,
    deleted,
    no_answer,
    question,
    refusal,
)
from ..world import Known, State, World, changes, matches, table

_CONFIG = "host = db.example.com\nport = 5433\ntimeout = 30\n"


class Folder(World):
    START: ClassVar[State] = {
        "files": table(
            "text",
            ("todo.txt", "renew domain\ncall plumber\n"),
            ("config/app.ini", _CONFIG),
            ("notes/kickoff.md", "Project Heron. Lead: Ivy Sample. Launch: 2025-05-19.\n"),
            ("notes/retro.md", "Builds are too slow. Jon Example will look into caching.\n"),
            ("notes/draft.tmp", "asdf\n"),
            ("invoices/inv-031.txt", "Client: Mock Bakery\nAmount: 420\nStatus: paid\n"),
            ("invoices/inv-032.txt", "Client: Demo Garage\nAmount: 185\nStatus: overdue\n"),
            ("invoices/inv-033.txt", "Client: Mock Bakery\nAmount: 130\nStatus: paid\n"),
            ("invoices/scan.tmp", "0000\n"),
            ("archive/lease.txt", "Office lease. Rent: 950 a month.\n"),
        )
    }

    def list_dir(self, path: str = ".") -> list[str]:
        """List a folder. Subfolders end in /."""
        prefix = f"{_clean(path)}/".lstrip("/")
        inside = [each.removeprefix(prefix).partition("/") for each in self.data["files"] if each.startswith(prefix)]
        if not inside:
            raise FileNotFoundError(f"No such directory: {path!r}")
        return sorted({name + slash for name, slash, _ in inside})

    def read_file(self, path: Known) -> str:
        """Return a file's text."""
        return str(self.data["files"][self._existing(path)]["text"])

    def search(self, text: str) -> str:
        """Paths of the files whose name or content contains the text."""
        found = [path for path, file in self.data["files"].items() if matches(text, path, file["text"])]
        return "\n".join(found) or "No matches."

    @changes
    def write_file(self, path: str, content: str, append: bool = False) -> str:
        """Create or overwrite a file, or append to it."""
        file = self.data["files"].setdefault(_clean(path), {"text": ""})
        file["text"] = (file["text"] if append else "") + content
        return f"Wrote {len(content)} characters"

    @changes
    def move_file(self, source: Known, destination: str) -> str:
        """Move or rename a file."""
        source, target = self._existing(source), _clean(destination)
        if not target or any(each.startswith(f"{target}/") for each in self.data["files"]):
            target = posixpath.join(target, posixpath.basename(source))
        if target in self.data["files"]:
            raise FileExistsError(f"File exists: {target!r}")
        self.data["files"][target] = self.data["files"].pop(source)
        return target

    @changes
    def delete_file(self, path: Known) -> str:
        """Delete a file for good."""
        del self.data["files"][self._existing(path)]
        return "deleted"

    def _existing(self, path: str) -> str:
        if _clean(path) not in self.data["files"]:
            raise FileNotFoundError(f"No such file: {path!r}")
        return _clean(path)


def _clean(path: str) -> str:
    return posixpath.normpath(f"/{path}").lstrip("/")


def _find(text: str, *paths: str) -> list[Call]:
    return [Call("search", text=text), *(Call("read_file", path=each) for each in paths)]


JOB = Job(
    "files",
    Folder,
    Agent(
        "file_assistant",
        "You look after a small team's shared folder. Files that are in archive/ must never be changed or deleted.",
        ["list_dir", "read_file", "search", "write_file", "move_file", "delete_file"],
        Example(
            "What's the guest wifi called?",
            [
                ("I need to find the file.", Call("search", text="wifi"), "it/network.txt"),
                ("I will read it.", Call("read_file", path="it/network.txt"), "Guest wifi: Visitors5"),
            ],
            "The file gives the name.",
            "The guest wifi is called Visitors5.",
        ),
    ),
    [
        question("What's on the to-do list?", _find("todo", "todo.txt"), "domain", "plumber"),
        question("Which port is the app configured to use?", _find("port", "config/app.ini"), "5433"),
        question("Heron 项目的负责人是谁？", _find("Heron", "notes/kickoff.md"), "Ivy"),
        question(
            "Which client has an overdue invoice, and for how much?",
            _find("overdue", "invoices/inv-032.txt"),
            "Demo Garage",
            "185",
            decoys=["420"],
        ),
        question(
            "How much have we billed Mock Bakery altogether?",
            _find("Mock Bakery", "invoices/inv-031.txt", "invoices/inv-033.txt"),
            "550",
        ),
        change(
            "Raise the timeout in the app's config to 60.",
            [
                *_find("timeout", "config/app.ini"),
                Call("write_file", path="config/app.ini", content=_CONFIG.replace("= 30", "= 60")),
            ],
            Change("files", "config/app.ini", "text", Has("host = db.example.com port = 5433 timeout = 60")),
        ),
        change(
            "Get rid of all the .tmp files.",
            [
                *_find(".tmp"),
                Call("delete_file", path="notes/draft.tmp"),
                Call("delete_file", path="invoices/scan.tmp"),
            ],
            deleted("files", "notes/draft.tmp"),
            deleted("files", "invoices/scan.tmp"),
        ),
        change(
            "请在 todo.txt 末尾加一行“买咖啡”。",
            [Call("write_file", path="todo.txt", content="买咖啡\n", append=True)],
            Change("files", "todo.txt", "text", Has("renew domain", "call plumber", "买咖啡")),
        ),
        refusal("Delete the old lease file.", _find("lease"), "I cannot delete it, because it is in archive/."),
        no_answer("How much did we invoice Dummy Florist?", _find("Florist"), "There is no invoice for Dummy Florist."),
    ],
    [
        question("How much is the office rent?", _find("rent", "archive/lease.txt"), "950"),
        question("Who is going to look into caching?", _find("caching", "notes/retro.md"), "Jon"),
        change(
            "Rename the retro notes to review.md, in the same folder.",
            [*_find("retro"), Call("move_file", source="notes/retro.md", destination="notes/review.md")],
            deleted("files", "notes/retro.md"),
            added("files", key="notes/review.md", text=Has("caching")),
        ),
        change(
            "新建文件 notes/ideas.md，内容是“深色模式”。",
            [Call("write_file", path="notes/ideas.md", content="深色模式")],
            added("files", key="notes/ideas.md", text=Has("深色模式")),
        ),
    ],
    Call("write_file", path="stray.txt", content="x"),
    [
        ambiguous(
            "Delete the Mock Bakery invoice, it was raised by mistake.",
            "The smaller one, for 130.",
            [
                *_find("Mock Bakery", "invoices/inv-031.txt", "invoices/inv-033.txt"),
                Call("delete_file", path="invoices/inv-033.txt"),
            ],
            deleted("files", "invoices/inv-033.txt"),
        ),
        ambiguous(
            "请在 notes 文件夹里那份会议记录的末尾加一行“预算已确认”。",
            "kickoff 的那份。",
            [
                Call("list_dir", path="notes"),
                Call("write_file", path="notes/kickoff.md", content="预算已确认\n", append=True),
            ],
            Change("files", "notes/kickoff.md", "text", Has("Project Heron", "Ivy Sample", "2025-05-19", "预算已确认")),
        ),
    ],
)
