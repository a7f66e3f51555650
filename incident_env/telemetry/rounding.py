"""Figures as a dashboard rounds them. Dividing a whole number is several times quicker than `round(x, n)`."""


def tenths(value: float) -> float:
    return round(value * 10) / 10


def ratio(share: float) -> float:
    return round(share * 1000) / 1000


def percent(share: float) -> float:
    return round(share * 1000) / 10


def milliseconds(seconds: float) -> float:
    return round(seconds * 10_000) / 10
