"""Reads a test's variables, in both pytest exports."""

import os

import pytest

BASE_URL = "http://localhost:8000"


# --- required: os, pytest
def required(name: str) -> str:
    if name not in os.environ:
        pytest.fail(f"Set the environment variable {name}.", pytrace=False)
    return os.environ[name]


# --- Secret
class Secret(str):
    """Stays out of the arguments that pytest prints on a failure."""

    def __repr__(self) -> str:
        return "***"


# --- absolute: BASE_URL
def absolute(address: str) -> str:
    is_whole = address.lower().startswith(("http://", "https://"))
    return address if is_whole else f"{BASE_URL}/{address.removeprefix('/')}"


# --- yes_or_no: pytest
def yes_or_no(text: str) -> bool:
    word = text.strip().lower()
    if word not in ("true", "yes", "on", "1", "false", "no", "off", "0"):
        pytest.fail(f'The expected value "{text}" is neither yes nor no. Use true or false.', pytrace=False)
    return word in ("true", "yes", "on", "1")
