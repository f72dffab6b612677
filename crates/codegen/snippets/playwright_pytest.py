"""The fixture and functions that a pytest-playwright export defines for itself."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

import pytest
from playwright.sync_api import Dialog, Error, Locator, Page, expect


# --- browser_type_launch_args: os, pytest
@pytest.fixture(scope="session")
def browser_type_launch_args(browser_type_launch_args: dict) -> dict:
    options = dict(browser_type_launch_args)
    if os.environ.get("CHROME"):
        options["executable_path"] = os.environ["CHROME"]
    if os.environ.get("HEADLESS"):
        options["headless"] = os.environ["HEADLESS"].lower() not in ("0", "false", "no")
    return options


# --- answering: contextmanager, Dialog, Iterator, Page
@contextmanager
def answering(page: Page, *answers: bool | str) -> Iterator[None]:
    """Answers the next dialogs: True accepts, False dismisses, and text goes into a prompt."""
    left = list(answers)

    def answer(dialog: Dialog) -> None:
        given = left.pop(0) if left else False
        if given is False:
            dialog.dismiss()
        else:
            dialog.accept(dialog.default_value if given is True else given)

    page.on("dialog", answer)
    yield
    while left:
        page.wait_for_event("dialog")
    page.remove_listener("dialog", answer)


# --- scroll_to_find: Callable, Error, expect, Locator, suppress
def scroll_to_find(sought: Locator, scroll: Callable[[], object]) -> None:
    """A list that loads as it scrolls gets only part of the way each time."""
    for _ in range(30):
        scroll()
        with suppress(Error):
            return sought.wait_for(state="attached", timeout=1000)
    expect(sought).to_be_attached()


# --- close_tab: Error, Page, suppress
def close_tab(page: Page) -> None:
    """A popup that has done its work closes itself, and must be given the time to."""
    if not page.is_closed():
        with suppress(Error):
            page.wait_for_event("close", timeout=2000)
        page.close()
