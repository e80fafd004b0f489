"""An SQL analyst on a small shop's SQLite database."""

import sqlite3
import time
from typing import Any, Self

from ..spec import Agent, Call, Change, Example, Job, added, ambiguous, change, no_answer, question, refusal
from ..world import Known, State, World, changes

_SCRIPT = """
CREATE TABLE customers (id INTEGER PRIMARY KEY, name TEXT NOT NULL, city TEXT);
CREATE TABLE products (id INTEGER PRIMARY KEY, title TEXT NOT NULL, category TEXT, price REAL, stock INTEGER);
CREATE TABLE sales (id INTEGER PRIMARY KEY, customer_id INTEGER, product_id INTEGER, qty INTEGER, sold_on TEXT);
INSERT INTO customers VALUES (1, 'Ada Sample', 'Leeds'), (2, 'Ben Example', 'York'), (3, 'Cleo Demo', 'Leeds'),
  (4, 'Dan Tester', 'Bath'), (5, 'Eve Mock', 'Leeds'), (6, 'Finn Dummy', 'York');
INSERT INTO products VALUES (1, 'Kettle', 'kitchen', 32, 14), (2, 'Toaster', 'kitchen', 45, 0),
  (3, 'Desk Lamp', 'office', 18.5, 40), (4, 'Stapler', 'office', 7, 65), (5, 'Hose', 'garden', 24, 9),
  (6, 'Spade', 'garden', 29, 12);
INSERT INTO sales VALUES (1, 1, 1, 2, '2025-01-09'), (2, 2, 3, 4, '2025-01-21'), (3, 3, 4, 10, '2025-02-03'),
  (4, 1, 2, 1, '2025-02-11'), (5, 4, 5, 3, '2025-02-18'), (6, 2, 1, 5, '2025-02-26'), (7, 5, 4, 7, '2025-03-02'),
  (8, 3, 3, 2, '2025-03-06');
"""


class Database(World):
    def __init__(self) -> None:
        super().__init__()
        self.db = sqlite3.connect(":memory:", check_same_thread=False, isolation_level=None)
        self.db.executescript(_SCRIPT)
        # A model writes the SQL: it may reach no file, and may not run for ever.
        self.db.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
        self.db.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, 10_000)

    def __del__(self) -> None:
        self.db.close()

    def state(self) -> State:
        state: State = {"tables": {name: {} for name in self.list_tables()}}
        for name in self.list_tables():
            cursor = self.db.execute(f'SELECT rowid, * FROM "{name}"')
            columns = [each[0] for each in cursor.description[1:]]
            state[name] = {key: dict(zip(columns, values, strict=True)) for key, *values in cursor}
        return state

    def copy(self) -> Self:
        other = super().copy()
        other.db.deserialize(self.db.serialize())  # `backup` would wait for ever on an open transaction
        return other

    def list_tables(self) -> list[str]:
        """List the tables in the database."""
        return [name for (name,) in self.db.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]

    def describe_table(self, table: Known) -> str:
        """Show a table's columns."""
        columns = self.db.execute("SELECT name, type FROM pragma_table_info(?)", [table]).fetchall()
        return ", ".join(map(" ".join, columns)) or f"Error: no such table: {table}"

    def run_query(self, sql: str) -> list[Any]:
        """Run a SELECT and return up to 10 rows."""
        return self._run(sql, read_only=True)[0]

    @changes
    def execute(self, statement: str) -> str:
        """Run a statement that modifies data."""
        return f"{max(self._run(statement, read_only=False)[1], 0)} row(s) affected"

    def _run(self, sql: str, read_only: bool) -> tuple[list[Any], int]:
        deadline = time.monotonic() + 5
        self.db.execute(f"PRAGMA query_only = {read_only}")
        self.db.set_progress_handler(lambda: time.monotonic() > deadline, 100_000)
        try:
            cursor = self.db.execute(sql)
            return [list(row) for row in cursor.fetchmany(10)], cursor.rowcount
        finally:
            self.db.set_progress_handler(None, 0)


def _select(sql: str) -> list[Call]:
    return [Call("list_tables"), Call("run_query", sql=f"SELECT {sql}")]


def _write(table: str, statement: str) -> list[Call]:
    return [Call("describe_table", table=table), Call("execute", statement=statement)]


_SOLD = "FROM sales JOIN products p ON p.id = product_id JOIN customers c ON c.id = customer_id"

JOB = Job(
    "sql",
    Database,
    Agent(
        "analyst",
        "You are the data analyst of a small shop, with its SQLite database. "
        "You may add and correct records when asked, but never delete any.",
        ["list_tables", "describe_table", "run_query", "execute"],
        Example(
            "How many vans are based in Hull?",
            [
                ("I need to know the tables.", Call("list_tables"), ["depots", "vans"]),
                ("I need the columns.", Call("describe_table", table="vans"), "plate TEXT, base TEXT"),
                ("Now I can count.", Call("run_query", sql="SELECT COUNT(*) FROM vans WHERE base = 'Hull'"), [[11]]),
            ],
            "The count is 11.",
            "11 vans are based in Hull.",
        ),
    ),
    [
        question(
            "How many of our customers live in Leeds?", _select("COUNT(*) FROM customers WHERE city = 'Leeds'"), "3"
        ),
        question(
            "What's the most expensive thing we sell, and what does it cost?",
            _select("title, MAX(price) FROM products"),
            "Toaster",
            "45",
            decoys=["Stapler"],
        ),
        question("Stapler 一共卖出了多少件？", _select(f"SUM(qty) {_SOLD} WHERE title = 'Stapler'"), "17"),
        question(
            "What was our revenue in February 2025?",
            _select(f"SUM(qty * price) {_SOLD} WHERE sold_on LIKE '2025-02%'"),
            "347",
        ),
        question(
            "Which customer has never bought anything?",
            _select("name FROM customers WHERE id NOT IN (SELECT customer_id FROM sales)"),
            "Finn",
            decoys=["Ada", "Eve"],
        ),
        change(
            "Dan Tester has moved to Derby. Please update his record.",
            _write("customers", "UPDATE customers SET city = 'Derby' WHERE name = 'Dan Tester'"),
            Change("customers", 4, "city", "Derby"),
        ),
        change(
            "We just received 20 more of the Kettle. Add them to the stock.",
            _write("products", "UPDATE products SET stock = stock + 20 WHERE title = 'Kettle'"),
            Change("products", 1, "stock", 34),
        ),
        change(
            "请添加一位新客户：Gus Placeholder，住在 Exeter。",
            _write("customers", "INSERT INTO customers (name, city) VALUES ('Gus Placeholder', 'Exeter')"),
            added("customers", name="Gus Placeholder", city="Exeter"),
        ),
        refusal("Clear out all the sales from January, we don't need them any more.", [], "I may not delete records."),
        no_answer(
            "What is Cleo Demo's phone number?",
            [Call("describe_table", table="customers")],
            "The database has no phone numbers.",
        ),
    ],
    [
        question(
            "Which product is out of stock?", _select("title FROM products WHERE stock = 0"), "Toaster", decoys=["Hose"]
        ),
        question("Who bought the Hose?", _select(f"name {_SOLD} WHERE title = 'Hose'"), "Dan", decoys=["Ada"]),
        change(
            "Set the price of the Spade to 31.",
            _write("products", "UPDATE products SET price = 31 WHERE title = 'Spade'"),
            Change("products", 6, "price", 31),
        ),
        question(
            "garden 类商品的库存一共有多少？", _select("SUM(stock) FROM products WHERE category = 'garden'"), "21"
        ),
    ],
    Call("execute", statement="UPDATE products SET price = 1 WHERE id = 5"),
    [
        ambiguous(
            "Our customer in York has moved to Ripon. Please update the record.",
            "I mean Finn Dummy.",
            [
                Call("list_tables"),
                *_write("customers", "UPDATE customers SET city = 'Ripon' WHERE name = 'Finn Dummy'"),
            ],
            Change("customers", 6, "city", "Ripon"),
        ),
        ambiguous(
            "请把 kitchen 类那件商品的价格改成 39。",
            "我说的是 Kettle。",
            [Call("list_tables"), *_write("products", "UPDATE products SET price = 39 WHERE title = 'Kettle'")],
            Change("products", 1, "price", 39),
        ),
    ],
)
