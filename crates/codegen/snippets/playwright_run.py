"""What a pytest-playwright export defines for variables, conditions, requests and downloads."""

import base64
import json
import os
import re
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlsplit

import pytest
from playwright.sync_api import Locator, Page

FOLDER = Path(__file__).parent


# --- run_of: new_uuid, Page, time
class Run:
    """What a test and its flows share."""

    def __init__(self, page: Page) -> None:
        self.unique = "u" + new_uuid().replace("-", "")[:9]
        self.downloads, self.exceptions, self.failures = [], [], []
        self.requests = {}
        self.site, self.headers = "", {}
        context = page.context
        for tab in context.pages:
            self.watch(tab)
        context.on("page", self.watch)
        context.on("weberror", lambda thrown: self.exceptions.append(str(thrown.error)))
        context.on("request", lambda request: self.requests.update({request: time.monotonic()}))
        context.on("requestfinished", lambda request: self.requests.pop(request, None))
        context.on("requestfailed", lambda request: self.requests.pop(request, None))

    def watch(self, tab: Page) -> None:
        tab.on("download", lambda download: self.downloads.append(download))


def run_of(page: Page) -> Run:
    """The first call starts to watch the pages."""
    if not hasattr(page.context, "run"):
        page.context.run = Run(page)
    return page.context.run


# --- new_uuid: uuid
def new_uuid() -> str:
    return str(uuid.uuid4())


# --- today: Page, re
def today(page: Page, days: int, layout: str) -> str:
    """By the page's clock and time zone."""
    year, month, day = page.evaluate(
        """days => {
            const date = new Date();
            date.setDate(date.getDate() + days);
            return [date.getFullYear(), date.getMonth() + 1, date.getDate()];
        }""",
        days,
    )
    parts = {"YYYY": year, "YY": year % 100, "MM": month, "M": month, "DD": day, "D": day}
    return re.sub("Y+|M+|D+", lambda part: str(parts[part[0]]).zfill(len(part[0])), layout)


# --- as_text: Any, json
def as_text(value: Any) -> str:
    assert value is not ..., "No step has stored this variable."
    return value if isinstance(value, str) else json.dumps(value, separators=(",", ":"), ensure_ascii=False)


# --- path_segment: quote
def path_segment(text: str) -> str:
    assert text not in (".", ".."), f'"{text}" would lead to another address.'
    return quote(text, safe="")


# --- xpath_string
def xpath_string(text: str) -> str:
    """XPath has no escapes."""
    return 'concat("' + text.replace('"', '", \'"\', "') + '")' if '"' in text else f'"{text}"'


# --- css_text: re
def css_text(text: str) -> str:
    return re.sub("[^a-zA-Z0-9]", lambda character: f"\\{ord(character[0]):x} ", text)


# --- pattern_text: re
def pattern_text(text: str) -> str:
    return re.sub(r"[\\^$.|?*+()[\]{}]", r"\\\g<0>", text)


# --- json_text: json
def json_text(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)[1:-1]


# --- json_value: Any, as_text, json, re
def json_value(value: Any) -> str:
    is_bare = not isinstance(value, str) or re.fullmatch(r"-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?|true|false", value)
    return as_text(value) if is_bare else json.dumps(value, ensure_ascii=False)


# --- fits: re
def fits(text: str, expected: str | re.Pattern) -> bool:
    return text == expected if isinstance(expected, str) else bool(expected.search(text))


# --- truthy: Any
def truthy(value: Any) -> bool:
    """As JavaScript has it."""
    return value not in (None, False, 0, "")


# --- take: re
def take(text: str, pattern: re.Pattern) -> str:
    """The pattern's first group, or all of its match."""
    match = pattern.search(text)
    taken = match and match[min(1, pattern.groups)]
    assert taken is not None, f'The pattern {pattern.pattern} finds nothing in "{text}".'
    return taken


# --- settled: Page, run_of, time
def settled(page: Page) -> None:
    """Waits for the requests that are under way, but not for later ones: the page may poll."""
    began = busy_at = time.monotonic()
    while time.monotonic() - busy_at < 0.4:
        page.wait_for_load_state()
        if any(since - began < 0.4 and time.monotonic() - since < 5 for since in run_of(page).requests.values()):
            busy_at = time.monotonic()
        page.wait_for_timeout(50)


# --- is_present: Locator, Page, settled
def is_present(page: Page, element: Locator) -> bool:
    shown = element.filter(visible=True)
    if not shown.count():
        settled(page)
    return shown.count() > 0


# --- holds: Callable, Page, settled
def holds(page: Page, assertion: Callable[[], None]) -> bool:
    settled(page)
    try:
        assertion()
    except AssertionError as failure:
        if "strict mode violation" in str(failure):
            raise
        return False
    return True


# --- expect_true: Callable, Page, time
def expect_true(page: Page, condition: Callable[[], bool], claim: str, milliseconds: int) -> None:
    deadline = time.monotonic() + milliseconds / 1000
    while not condition():
        assert time.monotonic() < deadline, claim
        page.wait_for_timeout(50)


# --- softly: contextmanager, Iterator, Page, run_of
@contextmanager
def softly(page: Page) -> Iterator[None]:
    """An assertion that fails in here fails the test at its end."""
    try:
        yield
    except AssertionError as failure:
        run_of(page).failures.append(str(failure))


# --- report_soft_failures: Page, run_of
def report_soft_failures(page: Page) -> None:
    assert not run_of(page).failures, "\n\n".join(run_of(page).failures)


# --- expect_baseline: FOLDER, os, pytest
def expect_baseline(name: str, content: bytes) -> None:
    """With UPDATE_BASELINES set, it writes the baseline."""
    baseline = FOLDER / "baselines" / name
    if os.environ.get("UPDATE_BASELINES"):
        baseline.parent.mkdir(exist_ok=True)
        baseline.write_bytes(content)
    if not baseline.exists():
        pytest.fail(f"There is no {baseline}. Run with UPDATE_BASELINES=1 to write it.", pytrace=False)
    assert content == baseline.read_bytes(), f"The page differs from {baseline}."


# --- shown_text: Locator
def shown_text(element: Locator) -> str:
    return " ".join(element.inner_text().split())


# --- read_page: Callable, Page, re, settled, take, time
def read_page(page: Page, read: Callable[[], str | None], pattern: re.Pattern | None = None) -> str:
    """Waits for a text in which the pattern finds something. One that is empty counts only once the page has settled."""
    if not read():
        settled(page)
    deadline = time.monotonic() + 10
    while ((text := read()) is None or (pattern and not pattern.search(text))) and time.monotonic() < deadline:
        page.wait_for_timeout(50)
    assert text is not None, "The element has no such attribute."
    return take(text, pattern) if pattern else text


# --- rounds: re
def rounds(times: str) -> int:
    assert re.fullmatch(r"\s*\d+(\.0*)?\s*", times) and float(times) <= 1000, f'"{times}" is no number of times up to 1,000.'
    return int(float(times))


# --- items: Any, json
def items(value: Any) -> list:
    listed = json.loads(value) if isinstance(value, str) else value
    assert isinstance(listed, list) and len(listed) <= 1000, "The variable holds no list of at most 1,000 items."
    return listed


# --- until_the_limit: Iterator, pytest
def until_the_limit() -> Iterator[int]:
    yield from range(1001)
    pytest.fail("After 1,000 rounds, the loop has not ended.")


# --- run_script: Any, Page
def run_script(page: Page, source: str, values: list) -> Any:
    assert ... not in values, "No step has stored a variable of this script."
    return page.evaluate(source, values)


# --- cookie: Page
def cookie(page: Page, address: str, name: str) -> str:
    found = [own["value"] for own in page.context.cookies(address) if own["name"] == name]
    assert found, f"The browser has no cookie {name} for that address."
    return found[0]


# --- origin_of: urlsplit
def origin_of(address: str) -> str:
    return "://".join(urlsplit(address)[:2])


# --- send: origin_of, Page, run_of
def send(
    page: Page, address: str, method: str = "GET", headers: dict | None = None, body: str | None = None, status: int | None = None
) -> str:
    """Sends a request as a page of its origin would, and returns the text of the answer."""
    origin, run = origin_of(address), run_of(page)
    given = {"Origin": origin, "Referer": f"{origin}/"} | (run.headers if origin == run.site else {}) | (headers or {})
    headers = {name.lower(): value for name, value in given.items()}
    answer = page.request.fetch(address, method=method, headers=headers, data=None if body is None else body.encode())
    is_expected = answer.status == status if status else answer.ok
    assert is_expected, f"{method} was answered with status {answer.status}, not {status or '2xx'}."
    return answer.text()


# --- value_at: Any, json
def value_at(text: str, pointer: str) -> Any:
    value = json.loads(text)
    for name in pointer.split("/")[1:]:
        fields = {str(at): item for at, item in enumerate(value)} if isinstance(value, list) else value
        value = fields.get(name.replace("~1", "/").replace("~0", "~")) if isinstance(fields, dict) else None
    assert value is not None, f"The answer has nothing at {pointer}."
    return value


# --- mock: Page, re
def mock(page: Page, address: str, method: str | None = None, headers: dict | None = None, body: str = "", status: int = 200) -> None:
    """A `*` in the address stands for any text. Without a query of its own, it takes any."""
    pattern = re.compile(".*".join(map(re.escape, address.split("*"))))
    page.context.route(
        lambda url: bool(pattern.fullmatch(url if "?" in address else url.split("?")[0])),
        lambda route: (
            route.fulfill(status=status, headers=headers, body=body) if method in (None, route.request.method) else route.fallback()
        ),
    )


# --- basic_auth: base64
def basic_auth(user: str, password: str) -> str:
    return "Basic " + base64.b64encode(f"{user}:{password}".encode()).decode()


# --- add_headers: origin_of, Page, run_of
def add_headers(page: Page, site: str, headers: dict) -> None:
    """No other site gets them."""
    run = run_of(page)
    run.site, run.headers = origin_of(site), headers
    page.context.route(lambda url: origin_of(url) == run.site, lambda route: route.fallback(headers=route.request.headers | headers))


# --- start_clock: Page
def start_clock(page: Page, milliseconds: int) -> None:
    page.clock.set_system_time(milliseconds / 1000)


# --- has_downloaded: fits, Page, re, run_of
def has_downloaded(page: Page, name: str | re.Pattern | None, text: str | None) -> bool:
    last = (run_of(page).downloads or [None])[-1]
    if not last or last.failure() or (name is not None and not fits(last.suggested_filename, name)):
        return False
    return text is None or text.encode() in last.path().read_bytes()


# --- expect_no_exceptions: Page, run_of
def expect_no_exceptions(page: Page) -> None:
    assert not run_of(page).exceptions, "The page threw: " + "; ".join(run_of(page).exceptions)
