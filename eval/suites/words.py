"""Vocabulary for the synthetic data. Every name in it is made up."""

from random import Random

from eval.cases import SEED


def listed(text: str) -> list[str]:
    return text.split()


FIRST_NAMES = listed(
    "Alice Bruno Chloe Dmitri Eva Farid Greta Hiro Imani Jonas Kavya Luis Mei Nadia Omar Priya "
    "Quinn Rosa Sven Tariq"
)
LAST_NAMES = listed(
    "Chen Costa Dubois Petrov Johansson Haddad Weber Sato Okafor Berg Rao Ortega Lin Novak Aziz "
    "Nair Doyle Marino Lund Malik"
)
CITIES = listed("Lisbon Osaka Denver Nairobi Oslo Quito Perth Lyon Pune Leeds Austin Turin")
PARTS = listed(
    "cache parser router billing search upload session gateway scheduler export login webhook "
    "indexer mailer archive metrics"
)
FAULTS = listed("crashes hangs leaks stalls restarts fails loops slows")
MOMENTS = listed("startup shutdown retry upgrade timeout logout reload import")


def seeded(*names: str, seed: int = SEED) -> Random:
    """A generator of its own for each case, so that choosing cases does not change their data."""
    return Random("/".join((str(seed), *names)))


def case_name(name: str, seed: int) -> str:
    return name if seed == SEED else f"{name}-{seed}"


def person(rng: Random) -> str:
    return f"{rng.choice(FIRST_NAMES)} {rng.choice(LAST_NAMES)}"


def people(rng: Random, count: int) -> list[str]:
    """Up to 400 names, all different."""
    return rng.sample([f"{first} {last}" for first in FIRST_NAMES for last in LAST_NAMES], count)


def title(rng: Random) -> str:
    return f"{rng.choice(PARTS).title()} {rng.choice(FAULTS)} on {rng.choice(MOMENTS)}"


def day(rng: Random) -> str:
    return f"2025-{rng.randint(1, 12):02}-{rng.randint(1, 28):02}"


def code(rng: Random, length: int) -> str:
    return "".join(rng.choices("bcdfghjkmnpqrstvwxz", k=length))


def price(rng: Random, most: int = 500) -> float:
    return rng.randint(100, most * 100) / 100
