"""What a card says that a field's column holds."""

import re

import pytest

from exports.card_values import holds
from exports.parquet import row_columns
from schemas.declaration import read_declaration

HEAD = 'name = "s"\nunit = "message"\nroles = ["a"]\n'


def described(**fields):
    tables = "".join(f"[fields.{name}]\n{keys}\n" for name, keys in fields.items())
    scheme = read_declaration(HEAD + tables, "scheme.toml")
    return scheme, {field.name: holds(scheme, field) for field in scheme.fields}


@pytest.mark.parametrize("ledgers", [["hopes"], ["hopes", "fears"]])
def test_every_column_that_is_named_exists(ledgers):
    scheme, said = described(
        mood='kind = "scale"\noptions = [1, 2]\noptional = true\ncarries = true',
        **dict.fromkeys(ledgers, 'kind = "beliefs"'),
    )
    named = set(re.findall(r"[Tt]he column (\w+)", " ".join(said.values())))
    assert len(named) == 2 + len(ledgers)
    assert named <= row_columns(scheme).keys()
    assert said["mood"].startswith("One of, in this order: 1; 2. Where the answer was none")


def test_links_are_said_to_quote_only_where_they_may():
    _, said = described(plain='kind = "link"', quoting='kind = "link"\nquote = true')
    assert "quote, start and end are null" in said["plain"]
    assert "It may have a quote" in said["quoting"]
