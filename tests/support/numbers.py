"""Check digits, worked out one digit at a time."""


def with_luhn(start):
    doubled = (int(digit) * (2 - place % 2) for place, digit in enumerate(reversed(start)))
    return f"{start}{-sum(sum(divmod(number, 10)) for number in doubled) % 10}"


def with_modulus_11(start):
    """None where the check would be ten, since no such number is issued."""
    check = -sum(int(digit) * (10 - place) for place, digit in enumerate(start)) % 11
    return None if check == 10 else f"{start}{check}"


def with_medicare_check(start):
    weights = zip(start, "13791379", strict=True)
    return f"{start}{sum(int(digit) * int(weight) for digit, weight in weights) % 10}"
