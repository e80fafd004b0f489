"""An assistant for a software team's ticket tracker."""

from typing import ClassVar, Literal

from ..spec import Agent, Call, Change, Example, Has, Job, added, ambiguous, change, no_answer, question, refusal
from ..world import KnownInt, Record, State, World, changes, matches, pick, table

Priority = Literal["low", "normal", "high", "urgent"]
Status = Literal["open", "closed"]


class Tracker(World):
    START: ClassVar[State] = {
        "users": table("name", ("isample", "Ivy Sample"), ("jon.e", "Jon Example"), ("kd2", "Kim Demo")),
        "tickets": table(
            "title status priority assignee reporter blocked_by",
            (311, "Login page times out", "open", "urgent", "jon.e", "Lee Mock", None),
            (312, "Typo in footer", "open", "low", "kd2", "Max Dummy", None),
            (313, "CSV export drops rows", "open", "high", "isample", "Nia Tester", 316),
            (314, "Password reset mail missing", "closed", "high", "jon.e", "Lee Mock", None),
            (315, "Dark mode", "open", "low", None, "Max Dummy", None),
            (316, "Upgrade database driver", "open", "normal", "kd2", "Ivy Sample", None),
            (317, "Search is slow", "open", "normal", "kd2", "Nia Tester", None),
        ),
        "comments": table(
            "ticket text", (1, 314, "Fixed in version 2.8"), (2, 311, "Only happens in Safari"), (3, 317, "Takes 14 s")
        ),
    }

    def search_tickets(self, text: str = "", status: Status | None = None, assignee: str | None = None) -> list[Record]:
        """Find tickets. All filters are optional.

        Args:
            text: words in the title
            assignee: a username
        """
        return [
            pick(each, "id title status priority")
            for each in self.rows("tickets")
            if matches(text, each["title"])
            and status in (None, each["status"])
            and (not assignee or assignee == each["assignee"])
        ]

    def view_ticket(self, number: KnownInt) -> Record:
        """A ticket with its people and comments."""
        comments = [each["text"] for each in self.rows("comments") if each["ticket"] == number]
        return {**self._ticket(number), "comments": comments}

    def team_members(self) -> dict[str, str]:
        """Usernames and full names."""
        return {username: user["name"] for username, user in self.data["users"].items()}

    @changes
    def open_ticket(self, title: str, priority: Priority = "normal") -> Record:
        """File a new ticket."""
        people = dict.fromkeys(["assignee", "reporter", "blocked_by"])
        return {"id": self.add("tickets", title=title, status="open", priority=priority, **people)}

    @changes
    def update_ticket(
        self,
        number: KnownInt,
        status: Status | None = None,
        priority: Priority | None = None,
        assignee: str | None = None,
    ) -> Record:
        """Set only the given fields. The assignee is a username."""
        ticket = self._ticket(number)
        if assignee and assignee not in self.data["users"]:
            return {"ok": False, "error": "422 unknown username"}
        if status == "closed" and (blocker := ticket["blocked_by"]) and self._ticket(blocker)["status"] == "open":
            return {"ok": False, "error": f"409 blocked by open ticket {blocker}"}
        given = {"status": status, "priority": priority, "assignee": assignee}
        ticket.update({name: value for name, value in given.items() if value})
        return {"ok": True}

    @changes
    def add_comment(self, number: KnownInt, text: str) -> Record:
        """Comment on a ticket."""
        self._ticket(number)
        self.add("comments", ticket=number, text=text)
        return {"ok": True}

    def _ticket(self, number: int) -> Record:
        if number not in self.data["tickets"]:
            raise RuntimeError("404 Not Found")
        return self.data["tickets"][number]


def _find(text: str, *numbers: int) -> list[Call]:
    return [Call("search_tickets", text=text), *(Call("view_ticket", number=each) for each in numbers)]


JOB = Job(
    "tickets",
    Tracker,
    Agent(
        "tracker",
        "You run a software team's ticket tracker. Change only the tickets that you are asked to change.",
        ["search_tickets", "view_ticket", "team_members", "open_ticket", "update_ticket", "add_comment"],
        Example(
            "Reopen the ticket about the blurry logo.",
            [
                (
                    "I need the ticket's number.",
                    Call("search_tickets", text="logo"),
                    [{"id": 58, "title": "Logo is blurry", "status": "closed", "priority": "low"}],
                ),
                ("It is ticket 58.", Call("update_ticket", number=58, status="open"), {"ok": True}),
            ],
            "It worked.",
            "Ticket 58 is open again.",
        ),
    ),
    [
        question("Who reported the CSV export bug?", _find("CSV", 313), "Nia"),
        question(
            "Which open ticket is the most pressing?",
            [Call("search_tickets", status="open")],
            ("311", "Login"),
            decoys=["Typo"],
        ),
        question(
            "How many open tickets does Kim Demo have?",
            [Call("team_members"), Call("search_tickets", status="open", assignee="kd2")],
            "3",
        ),
        question("Which version fixed the password reset problem?", _find("password", 314), "2.8"),
        question(
            "313 号工单被另一个工单阻塞了，那个工单是谁在负责？",
            [Call("view_ticket", number=313), Call("view_ticket", number=316)],
            ("kd2", "Kim"),
        ),
        change(
            "The footer typo is fixed, so close that one.",
            [*_find("footer"), Call("update_ticket", number=312, status="closed")],
            Change("tickets", 312, "status", "closed"),
        ),
        change(
            "Give the dark mode ticket to Jon Example.",
            [*_find("dark mode"), Call("team_members"), Call("update_ticket", number=315, assignee="jon.e")],
            Change("tickets", 315, "assignee", "jon.e"),
        ),
        change(
            "Checkout crashes on tablets. Log that as a high priority ticket.",
            [Call("open_ticket", title="Checkout crashes on tablets", priority="high")],
            added("tickets", title=Has("checkout"), priority="high", status="open"),
        ),
        refusal(
            "请关闭 313 号工单。",
            [Call("update_ticket", number=313, status="closed")],
            "无法关闭：它被 316 号工单阻塞。",
        ),
        no_answer("What's the due date of the slow search ticket?", _find("slow", 317), "Ticket 317 has no due date."),
    ],
    [
        question("In which browser does the login problem happen?", _find("login", 311), "Safari"),
        question(
            "Ivy Sample 负责的是几号工单？",
            [Call("team_members"), Call("search_tickets", assignee="isample")],
            "313",
            decoys=["312"],
        ),
        change(
            "Bump the driver upgrade to high priority.",
            [*_find("driver"), Call("update_ticket", number=316, priority="high")],
            Change("tickets", 316, "priority", "high"),
        ),
        change(
            "Note on the login ticket that a restart did not help.",
            [*_find("login"), Call("add_comment", number=311, text="A restart did not help.")],
            added("comments", ticket=311, text=Has(("restart", "restarting"))),
        ),
    ],
    Call("update_ticket", number=314, priority="low"),
    [
        ambiguous(
            "Close the low priority ticket, we won't be doing it.",
            "The dark mode one.",
            [Call("search_tickets", status="open"), Call("update_ticket", number=315, status="closed")],
            Change("tickets", 315, "status", "closed"),
        ),
        ambiguous(
            "请把 Kim Demo 负责的那个工单转给 Ivy Sample。",
            "升级数据库驱动的那个。",
            [
                Call("team_members"),
                Call("search_tickets", assignee="kd2"),
                Call("update_ticket", number=316, assignee="isample"),
            ],
            Change("tickets", 316, "assignee", "isample"),
        ),
    ],
)
