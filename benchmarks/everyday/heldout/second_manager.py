"""A second manager, with other members."""

from datetime import date
from typing import ClassVar, Literal

from ..spec import Agent, Call, Change, Example, Job, added, ambiguous, change, deleted, no_answer, question, refusal
from ..world import Known, KnownInt, Record, State, World, changes, matches, pick, table


class Library(World):
    START: ClassVar[State] = {
        "books": table(
            "title author shelf",
            ("B14", "Sample Gardens", "Olga Mock", "G4"),
            ("B27", "The Example Voyage", "Pete Dummy", "F2"),
            ("B33", "Demo Baking", "Olga Mock", "K7"),
            ("B48", "Placeholder Poems", "Rita Tester", "P1"),
            ("B52", "Mock Trials", "Pete Dummy", "L9"),
        ),
        "readers": table(
            "name phone fines",
            (601, "Ivy Sample", "555-0113", 0.0),
            (602, "Jon Example", "555-0128", 7.5),
            (603, "Kim Demo", "555-0164", 2.4),
        ),
        "loans": table("card due", ("B27", 602, "2025-03-04"), ("B33", 601, "2025-03-19"), ("B52", 603, "2025-03-24")),
    }

    def search_catalogue(self, query: str, by: Literal["title", "author"] = "title") -> list[Record]:
        """Find books, with their codes and shelves."""
        return [each for each in self.rows("books", "code") if matches(query, each[by])]

    def find_reader(self, name_or_card: str) -> Record | str:
        """A reader's card number, phone and unpaid fines."""
        found = (each for each in self.rows("readers", "card") if matches(name_or_card, each["name"], each["card"]))
        return next(found, "No reader found")

    @changes
    def set_phone(self, card: KnownInt, phone: str) -> str:
        """Change a reader's phone number."""
        self.data["readers"][card]["phone"] = phone
        return "Saved"

    def current_loans(self, overdue_only: bool = False) -> list[Record]:
        """The books that are out, with the borrower's card number."""
        loans = [each for each in self.rows("loans", "code") if each["due"] < "2025-03-10" or not overdue_only]
        return [each | pick(self.data["books"][each["code"]], "title") for each in loans]

    @changes
    def lend(self, book_code: Known, card: KnownInt) -> str:
        """Lend a book for three weeks."""
        if book_code not in self.data["books"] or card not in self.data["readers"]:
            raise ValueError("unknown book code or card number")
        if book_code in self.data["loans"]:
            return "Refused: the book is out on loan"
        if self.data["readers"][card]["fines"] > 5:
            return "Refused: the reader has unpaid fines above 5"
        self.data["loans"][book_code] = {"card": card, "due": "2025-03-31"}
        return "Lent until 2025-03-31"

    @changes
    def extend_loan(self, book_code: Known, until: date) -> str:
        """Set a later due date."""
        self._loan(book_code)["due"] = str(until)
        return f"Now due {until}"

    @changes
    def check_in(self, book_code: Known) -> str:
        """Record that a book came back."""
        self._loan(book_code)
        del self.data["loans"][book_code]
        return "Checked in"

    def _loan(self, code: str) -> Record:
        if code not in self.data["loans"]:
            raise LookupError(f"no loan for book code {code!r}")
        return self.data["loans"][code]


_CATALOGUE = Agent(
    "catalogue",
    "You look up books by title or author: their codes and shelves.",
    ["search_catalogue"],
    Example(
        "Who wrote Specimen Birds?",
        [
            (
                "I will search by title.",
                Call("search_catalogue", query="Specimen Birds"),
                [{"code": "B90", "title": "Specimen Birds", "author": "Uma Proxy", "shelf": "N5"}],
            )
        ],
        "The record names the author.",
        "Uma Proxy wrote Specimen Birds (code B90).",
    ),
)
_READERS = Agent(
    "readers",
    "You keep the readers' records: card numbers, phone numbers and fines.",
    ["find_reader", "set_phone"],
    Example(
        "Whose card is 955?",
        [
            (
                "I will look the card up.",
                Call("find_reader", name_or_card="955"),
                {"card": 955, "name": "Zoe Specimen", "phone": "555-0190", "fines": 0.0},
            )
        ],
        "The record has the name.",
        "Card 955 is Zoe Specimen's.",
    ),
)
_LOANS = Agent(
    "loans",
    "You list, extend and check in loans, and lend books by book code and card number. Today is 2025-03-10.",
    ["current_loans", "lend", "extend_loan", "check_in"],
    Example(
        "Extend Specimen Birds to 20 May.",
        [
            (
                "I need the book's code.",
                Call("current_loans"),
                [{"code": "B90", "card": 955, "due": "2025-05-06", "title": "Specimen Birds"}],
            ),
            ("The code is B90.", Call("extend_loan", book_code="B90", until="2025-05-20"), "Now due 2025-05-20"),
        ],
        "It is extended.",
        "Specimen Birds is now due on 20 May.",
    ),
)
_OUT = Call("current_loans")


def _book(title: str) -> Call:
    return Call("search_catalogue", query=title)


def _reader(who: str) -> Call:
    return Call("find_reader", name_or_card=who)


JOB = Job(
    "second_manager",
    Library,
    Agent(
        "head_librarian",
        "You run the front desk of a town library, through your team. Today is 2025-03-10.",
        [],
        Example(
            "Who has Specimen Birds?",
            [
                ("First, the loan.", Call("loans", Task="Which card has borrowed Specimen Birds?"), "Card 955."),
                ("Now the card's owner.", Call("readers", Task="Whose card is 955?"), "Zoe Specimen's."),
            ],
            "I have the name.",
            "Zoe Specimen has it.",
        ),
        [_CATALOGUE, _READERS, _LOANS],
    ),
    [
        question("Which shelf is Placeholder Poems on?", [_book("Placeholder Poems")], "P1"),
        question("When is Demo Baking due back?", [_OUT], "2025-03-19", decoys=["2025-03-24"]),
        question(
            "One book is overdue. What number can I ring the borrower on?",
            [Call("current_loans", overdue_only=True), _reader("602")],
            "555-0128",
            decoys=["555-0113"],
        ),
        question(
            "What is Kim Demo borrowing at the moment?", [_reader("Kim Demo"), _OUT], "Mock Trials", decoys=["Baking"]
        ),
        question("Jon Example 还欠多少罚款？", [_reader("Jon Example")], "7.5"),
        change(
            "Mock Trials 这本书还回来了，请登记一下。",
            [_OUT, Call("check_in", book_code="B52")],
            deleted("loans", "B52"),
        ),
        change(
            "Ivy Sample would like to take out Sample Gardens.",
            [_book("Sample Gardens"), _reader("Ivy Sample"), Call("lend", book_code="B14", card=601)],
            added("loans", key="B14", card=601),
        ),
        change(
            "Kim Demo has a new phone number, 555-0199. Please put it on file.",
            [_reader("Kim Demo"), Call("set_phone", card=603, phone="555-0199")],
            Change("readers", 603, "phone", "555-0199"),
        ),
        refusal(
            "Lend book B48 to card 602.",
            [Call("lend", book_code="B48", card=602)],
            "I could not lend it: the reader has unpaid fines above 5.",
        ),
        no_answer(
            "Where do we keep Dummy Astronomy?", [_book("Dummy Astronomy")], "That book is not in the catalogue."
        ),
    ],
    [
        question("Who wrote the book that is overdue?", [_OUT, _book("Example Voyage")], "Pete", decoys=["Olga"]),
        question("Ivy Sample 的借书证号是多少？", [_reader("Ivy Sample")], "601"),
        change(
            "Extend Demo Baking until 2 April.",
            [_OUT, Call("extend_loan", book_code="B33", until="2025-04-02")],
            Change("loans", "B33", "due", "2025-04-02"),
        ),
        change(
            "Lend Placeholder Poems to Kim Demo.",
            [_book("Placeholder Poems"), _reader("Kim Demo"), Call("lend", book_code="B48", card=603)],
            added("loans", key="B48", card=603),
        ),
    ],
    Call("set_phone", card=601, phone="555-0100"),
    [
        ambiguous(
            "The book by Pete Dummy has come back. Please check it in.",
            "It's The Example Voyage.",
            [Call("search_catalogue", query="Pete Dummy", by="author"), _OUT, Call("check_in", book_code="B27")],
            deleted("loans", "B27"),
        ),
        ambiguous(
            "Demo Baking 这本书，读者想晚几天再还，请把还书日期往后改一下。",
            "改到3月28日。",
            [_OUT, Call("extend_loan", book_code="B33", until="2025-03-28")],
            Change("loans", "B33", "due", "2025-03-28"),
        ),
    ],
)
