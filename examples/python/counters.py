"""A suite in Python: it counts the SQL statements that an order report runs."""

import json
import platform
import sqlite3
import sys

Counters = dict[str, int]


def shop(customers: int) -> sqlite3.Connection:
    database = sqlite3.connect(":memory:")
    database.execute("create table orders (customer integer, cents integer)")
    orders = [(customer, cents) for customer in range(customers) for cents in (150, 250)]
    database.executemany("insert into orders values (?, ?)", orders)
    return database


def totals(database: sqlite3.Connection) -> dict[int, int]:
    return dict(database.execute("select customer, sum(cents) from orders group by customer"))


def report_scenario(customers: int) -> Counters:
    database = shop(customers)
    statements: list[str] = []
    database.set_trace_callback(statements.append)
    report = totals(database)
    assert report == {customer: 400 for customer in range(customers)}
    return {"sql.statements": len(statements), "report.rows": len(report)}


if __name__ == "__main__":
    measurement = {
        "version": 1,
        "environment": {"compiler": f"python {platform.python_version()}"},
        "scenarios": {f"report/{size}-customers": report_scenario(size) for size in (1, 500)},
    }
    json.dump(measurement, sys.stdout)
