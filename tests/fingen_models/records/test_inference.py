"""Which columns are never copied, with privacy or without, even where their values repeat."""

import numpy as np
import pandas as pd
import pytest

from fingen_models.errors import InputError
from fingen_models.records.privacy.description import describe
from fingen_models.records.privacy.noise import Purse
from fingen_models.records.table import Roles, to_table

WHO = np.random.default_rng(0).integers(20, size=4000)


def each(form):
    return [form.format(n + 10) for n in WHO]


def pairs(form, firsts, lasts):
    return [form.format(firsts.split()[n % 4], lasts.split()[n % 5]) for n in WHO]


PEOPLE = ("Ann José Wei J.", "Roe O'Neil Núñez Li Al-Amin")
PERSONAL = {name: each("Ann {}") for name in ("payee", "Account Name", "custid", "address_line_1")}
PERSONAL |= dict.fromkeys(("account", "Account #", "ssn_last4", "loan_number"), 10000000 + WHO)
PERSONAL |= {
    "a": each("user{}@example.com"),
    "b": each("(415) 555-10{}"),
    "c": each("4532-XXXX-XXXX-10{}"),
    "d": each("10.0.0.{}"),
    "e": 4_532_000_000_000_000 + WHO,
    "handled_by": pairs("{} {}", *PEOPLE),
    "branch_manager": pairs("{1}, {0}", *PEOPLE),
    "memo": each("Rent for Ann {}"),
}
HARMLESS = {
    "product_name": each("Plan {}"),
    "occupation": pairs("{} {}", "Data Tax Risk Loan", "Clerk Analyst Officer Auditor Lead"),
    "rating": pairs("Grade {}{}", "A B C D", "a b c d e"),
    "product_id": WHO,
    "time_at_address": WHO,
    "timestamp": 1_700_000_000 + 1000 * WHO,
    "fee": WHO * 0.25,
}
TABLE = pd.DataFrame(PERSONAL | HARMLESS)


def test_without_privacy():
    assert to_table(TABLE, Roles.of()).schema.names == list(HARMLESS)


def test_with_privacy():
    schema = describe(TABLE, Roles.of(), Purse(0.2, 1e-6)).codec.schema
    assert schema.names == list(HARMLESS) and schema.column("fee").step == 0.01


def test_words_are_no_categories_of_numbers():
    with pytest.raises(InputError, match="fee holds numbers"):
        to_table(TABLE, Roles.of(columns={"fee": {"categories": ["no", "yes"]}}))
