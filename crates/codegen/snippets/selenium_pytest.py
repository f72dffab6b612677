"""The fixture and functions that a Selenium export defines for itself, since WebDriver waits for nothing."""

import os
import re
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import pytest
from selenium import webdriver
from selenium.common import exceptions
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.actions.wheel_input import ScrollOrigin
from selenium.webdriver.remote.webdriver import WebDriver
from selenium.webdriver.remote.webelement import WebElement
from selenium.webdriver.support import expected_conditions
from selenium.webdriver.support.ui import Select, WebDriverWait

TIMEOUT = 10


# --- start_browser: os, shutil, webdriver, WebDriver
def start_browser() -> WebDriver:
    """Chrome, or Firefox with SELENIUM_BROWSER=firefox."""
    is_headless = os.environ.get("HEADLESS", "").lower() not in ("0", "false", "no")
    if os.environ.get("SELENIUM_BROWSER", "").lower() == "firefox":
        firefox = webdriver.FirefoxOptions()
        firefox.binary_location = os.environ.get("FIREFOX", "")
        if is_headless:
            firefox.add_argument("-headless")
        gecko = webdriver.FirefoxService(os.environ.get("GECKODRIVER") or shutil.which("geckodriver"))
        return webdriver.Firefox(options=firefox, service=gecko)
    options = webdriver.ChromeOptions()
    options.binary_location = os.environ.get("CHROME", "")
    if is_headless:
        options.add_argument("--headless=new")
    # Chrome will not start as root, as in most containers, with its sandbox on.
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    service = webdriver.ChromeService(os.environ.get("CHROMEDRIVER") or shutil.which("chromedriver"))
    return webdriver.Chrome(options=options, service=service)


# --- driver: exceptions, Iterator, pytest, start_browser, suppress, WebDriver
@pytest.fixture
def driver() -> Iterator[WebDriver]:
    with start_browser() as driver:
        yield driver
        # Quitting would cut off a script of the page that has yet to finish, as after a dialog.
        with suppress(exceptions.WebDriverException):
            driver.execute_script("")


# --- command_key: Keys, sys
def command_key() -> str:
    return Keys.COMMAND if sys.platform == "darwin" else Keys.CONTROL


# --- Locator
# A list leads through frames and shadow roots, outermost first.
Locator = tuple[str, str] | list[tuple[str, str]]


# --- set_viewport: WebDriver
def set_viewport(driver: WebDriver, width: int, height: int) -> None:
    size = driver.get_window_size()
    inner_width, inner_height = driver.execute_script("return [innerWidth, innerHeight]")
    driver.set_window_size(width + size["width"] - inner_width, height + size["height"] - inner_height)


# --- eventually: Any, Callable, exceptions, suppress, TIMEOUT, WebDriver, WebDriverWait
def eventually(driver: WebDriver, attempt: Callable[[], Any]) -> Any:
    """Repeats an attempt while the page is not ready for it. The last one raises its own error."""
    not_ready = (
        AssertionError,
        exceptions.ElementClickInterceptedException,
        exceptions.ElementNotInteractableException,
        exceptions.NoSuchFrameException,
        exceptions.NoSuchShadowRootException,
        exceptions.StaleElementReferenceException,
    )
    with suppress(exceptions.TimeoutException):
        return WebDriverWait(driver, TIMEOUT, 0.1, not_ready).until(lambda _: [attempt()])[0]
    return attempt()


# --- find_all: Locator, WebDriver, WebElement
def find_all(driver: WebDriver, locator: Locator) -> list[WebElement]:
    *outer, last = locator if isinstance(locator, list) else [locator]
    driver.switch_to.default_content()
    root = driver
    for part in outer:
        element = root.find_element(*part)
        if element.tag_name in ("iframe", "frame"):
            driver.switch_to.frame(element)
            root = driver
        else:
            root = element.shadow_root
    return root.find_elements(*last)


# --- find: find_all, Locator, WebDriver, WebElement
def find(driver: WebDriver, locator: Locator) -> WebElement:
    found = find_all(driver, locator)
    assert len(found) == 1, f"{len(found)} elements match {locator}"
    return found[0]


# --- is_shown: WebDriver, WebElement
def is_shown(driver: WebDriver, element: WebElement) -> bool:
    """Unlike is_displayed, this counts a transparent control, such as a restyled checkbox."""
    return driver.execute_script("return arguments[0].checkVisibility({ visibilityProperty: true })", element)


# --- ready: find, is_shown, Locator, WebDriver, WebElement
def ready(driver: WebDriver, locator: Locator) -> WebElement:
    element = find(driver, locator)
    assert is_shown(driver, element) and element.is_enabled(), f"The element {locator} is hidden or disabled"
    return element


# --- wait_until_still: exceptions, suppress, WebDriver, WebElement
def wait_until_still(driver: WebDriver, element: WebElement) -> None:
    """WebDriver clicks where an element has just been. One that never rests is given two seconds."""
    script = """
        const [element, done] = arguments;
        const moves = ({ playState, effect }) =>
            playState === 'running' && effect.target?.contains(element) && effect.getComputedTiming().endTime < Infinity;
        const look = (before, tries) => {
            const place = JSON.stringify(element.getBoundingClientRect());
            if (!tries || (place === before && !document.getAnimations().some(moves))) done();
            else setTimeout(look, 25, place, tries - 1);
        };
        look(null, 80)"""
    # If the page has gone meanwhile, the next command finds that out.
    with suppress(exceptions.JavascriptException, exceptions.TimeoutException):
        driver.execute_async_script(script, element)


# --- aim: WebDriver, WebElement
def aim(driver: WebDriver, element: WebElement, offset: tuple[float, float] | None = None) -> list[int]:
    """Scrolls to a point of an element, and returns it as WebDriver measures: from the middle of what is in view."""
    script = """
        const [element, offset] = arguments;
        element.scrollIntoViewIfNeeded();
        const box = element.getBoundingClientRect();
        const middle = (from, to, limit) => (Math.max(from, 0) + Math.min(to, limit)) / 2;
        return !offset ? [0, 0] : [
            box.left + element.clientLeft + offset[0] - middle(box.left, box.right, innerWidth),
            box.top + element.clientTop + offset[1] - middle(box.top, box.bottom, innerHeight),
        ].map(Math.round)"""
    return driver.execute_script(script, element, offset)


# --- point_at: ActionChains, aim, eventually, find, is_shown, Locator, wait_until_still, WebDriver
def point_at(driver: WebDriver, locator: Locator, offset: tuple[float, float] | None = None) -> ActionChains:
    def attempt() -> ActionChains:
        element = find(driver, locator)
        assert is_shown(driver, element), f"The element {locator} is hidden"
        wait_until_still(driver, element)
        return ActionChains(driver, 50).move_to_element_with_offset(element, *aim(driver, element, offset))

    return eventually(driver, attempt)


# --- click: ActionChains, eventually, exceptions, Locator, ready, wait_until_still, WebDriver
def click(driver: WebDriver, locator: Locator) -> None:
    def attempt() -> None:
        element = ready(driver, locator)
        wait_until_still(driver, element)
        # WebDriver takes text that is slotted into a button for a cover, and will not click what is transparent.
        if driver.execute_script("return !!arguments[0].querySelector('slot')", element) or not element.is_displayed():
            return ActionChains(driver, 0).click(element).perform()
        try:
            element.click()
        except exceptions.ElementClickInterceptedException:
            # WebDriver scrolls only to the bottom edge, where a fixed footer may be.
            script = "arguments[0].scrollIntoView(); scrollBy(0, arguments[0].getBoundingClientRect().top - innerHeight / 4)"
            driver.execute_script(script, element)
            raise

    eventually(driver, attempt)


# --- focus: eventually, Locator, ready, WebDriver, WebElement
def focus(driver: WebDriver, locator: Locator) -> WebElement:
    def attempt() -> WebElement:
        element = ready(driver, locator)
        driver.execute_script("document.hasFocus() || window.focus(); arguments[0].focus()", element)
        return element

    return eventually(driver, attempt)


# --- type_text: ActionChains, Keys, re, WebDriver
def type_text(driver: WebDriver, text: str) -> None:
    # WebDriver takes a tab or a private-use character for a key.
    if re.search("[\t\ue000-\ue05d]", text):
        driver.execute_script("document.execCommand('insertText', false, arguments[0])", text)
        return
    first, *rest = re.split("\r\n?|\n", text)
    keys = ActionChains(driver).send_keys(first)
    for line in rest:
        # Enter alone may send a message.
        keys.key_down(Keys.SHIFT).send_keys(Keys.RETURN).key_up(Keys.SHIFT).send_keys(line)
    keys.perform()


# --- fill: ActionChains, focus, Keys, Locator, type_text, WebDriver
def fill(driver: WebDriver, locator: Locator, text: str) -> None:
    """Types over what the field holds. WebDriver's clear would leave the field, and a page may save it then."""
    script = "const [field] = arguments; field.select ? field.select() : getSelection().selectAllChildren(field)"
    driver.execute_script(script, focus(driver, locator))
    if text:
        type_text(driver, text)
    else:
        ActionChains(driver).send_keys(Keys.DELETE).perform()


# --- set_value: focus, Locator, WebDriver
def set_value(driver: WebDriver, locator: Locator, value: str) -> None:
    """For date, range and colour inputs, whose keys depend on the browser's language."""
    script = """
        const [field, value] = arguments;
        Object.getOwnPropertyDescriptor(HTMLInputElement.prototype, 'value').set.call(field, value);
        for (const type of ['input', 'change']) field.dispatchEvent(new Event(type, { bubbles: true }))"""
    driver.execute_script(script, focus(driver, locator), value)


# --- select: eventually, find, Locator, ready, Select, WebDriver
def select(driver: WebDriver, locator: Locator, *choices: str, by_value: bool = False) -> None:
    """Selects exactly these options, each by its label or else its value."""

    def attempt() -> None:
        field = Select(ready(driver, locator))
        script = "return [...arguments[0].options].map(option => [option.label.replace(/\\s+/g, ' ').trim(), option.value])"
        options = driver.execute_script(script, find(driver, locator))
        index = {value: at for at, (_, value) in enumerate(options)}
        if not by_value:
            index |= {label: at for at, (label, _) in enumerate(options)}
        assert all(choice in index for choice in choices), f"The element {locator} lacks an option of {choices}"
        if field.is_multiple:
            field.deselect_all()
        for choice in choices:
            field.select_by_index(index[choice])

    eventually(driver, attempt)


# --- is_checked: find, Locator, WebDriver
def is_checked(driver: WebDriver, locator: Locator) -> bool | None:
    """Takes a checkbox, a radio button, or the label of a hidden one. Anything else is neither."""
    script = """
        const [element] = arguments;
        const box = [element, element.closest('label')?.control].find(one => ['checkbox', 'radio'].includes(one?.type));
        return box ? box.checked : element.ariaChecked && element.ariaChecked === 'true'"""
    return driver.execute_script(script, find(driver, locator))


# --- is_enabled: find, Locator, WebDriver
def is_enabled(driver: WebDriver, locator: Locator) -> bool:
    """Unlike WebDriver's own, this heeds aria-disabled."""
    script = """
        const control = arguments[0].localName === 'label' && arguments[0].control || arguments[0];
        let outer = control;
        while (outer && !outer.matches('button:disabled, [aria-disabled]'))
            outer = outer.assignedSlot ?? outer.parentElement ?? outer.parentNode.host;
        return !control.matches(':disabled') && !outer?.matches('button:disabled, [aria-disabled=true i]')"""
    return driver.execute_script(script, find(driver, locator))


# --- set_checked: click, eventually, is_checked, Locator, WebDriver
def set_checked(driver: WebDriver, locator: Locator, wanted: bool) -> None:
    if bool(eventually(driver, lambda: is_checked(driver, locator))) != wanted:
        click(driver, locator)


# --- scroll: eventually, find, Locator, WebDriver
def scroll(driver: WebDriver, locator: Locator | None, x: int, y: int) -> None:
    """Goes on while the list grows, since one that loads as it scrolls gets only part of the way."""
    script = """
        const [given, x, y, done] = arguments, element = given ?? document.scrollingElement;
        (function again(last) {
            element.scrollTo(x, y);
            const at = [element.scrollLeft, element.scrollTop].join();
            at === last ? done() : setTimeout(again, 500, at);
        })()"""
    driver.switch_to.default_content()
    driver.execute_async_script(script, locator and eventually(driver, lambda: find(driver, locator)), x, y)


# --- wheel: ActionChains, aim, eventually, Locator, ready, ScrollOrigin, WebDriver
def wheel(driver: WebDriver, locator: Locator, x: int, y: int, offset: tuple[float, float] | None = None) -> None:
    element = eventually(driver, lambda: ready(driver, locator))
    origin = ScrollOrigin.from_element(element, *aim(driver, element, offset))
    ActionChains(driver).scroll_from_origin(origin, x, y).perform()


# --- drop_on: ActionChains, aim, eventually, find, Locator, WebDriver
def drop_on(driver: WebDriver, drag: ActionChains, locator: Locator, offset: tuple[float, float] | None = None) -> None:
    element = eventually(driver, lambda: find(driver, locator))
    drag.move_to_element_with_offset(element, *aim(driver, element, offset)).move_by_offset(0, 0).release().perform()


# --- upload: eventually, find, Locator, Path, WebDriver
def upload(driver: WebDriver, locator: Locator, *files: Path) -> None:
    eventually(driver, lambda: find(driver, locator)).send_keys("\n".join(map(str, files)))


# --- choose_files: click, eventually, find, Locator, Path, TIMEOUT, WebDriver, WebDriverWait
def choose_files(driver: WebDriver, locator: Locator, *files: Path) -> None:
    """Clicks what opens a file chooser, and gives the files to the chooser's input instead of showing it."""
    script = """
        const inputs = HTMLInputElement.prototype, { click, showPicker } = inputs;
        window.chooserInput = null;
        inputs.click = inputs.showPicker = function () {
            Object.assign(inputs, { click, showPicker });
            window.chooserInput = this;
            if (!this.isConnected) document.body.append(Object.assign(this, { hidden: true }));
        }"""
    eventually(driver, lambda: find(driver, locator))
    driver.execute_script(script)
    click(driver, locator)
    field = WebDriverWait(driver, TIMEOUT, 0.1).until(lambda _: driver.execute_script("return window.chooserInput"))
    field.send_keys("\n".join(map(str, files)))


# --- answer_dialog: expected_conditions, TIMEOUT, WebDriver, WebDriverWait
def answer_dialog(driver: WebDriver, answer: bool | str) -> None:
    """True accepts, False dismisses, and text goes into a prompt."""
    dialog = WebDriverWait(driver, TIMEOUT, 0.1).until(expected_conditions.alert_is_present(), "No dialog opened")
    if answer is False:
        return dialog.dismiss()
    if answer is not True:
        dialog.send_keys(answer)
    dialog.accept()


# --- loading: contextmanager, exceptions, Iterator, suppress, TIMEOUT, WebDriver, WebDriverWait
@contextmanager
def loading(driver: WebDriver) -> Iterator[None]:
    """Waits for the page that the block leads to."""

    def loaded_at() -> float:
        driver.switch_to.default_content()
        return driver.execute_script("return document.readyState === 'complete' ? performance.timeOrigin : 0")

    before = WebDriverWait(driver, TIMEOUT, 0.1).until(lambda _: loaded_at())
    yield
    # A popup may close itself instead, and a script that runs while the page unloads is cut off.
    tab = WebDriverWait(driver, TIMEOUT, 0.1, [exceptions.JavascriptException, exceptions.TimeoutException])
    with suppress(exceptions.NoSuchWindowException):
        tab.until(lambda _: abs(loaded_at() - before) > 1 and loaded_at(), "No page loaded")


# --- new_tab: TIMEOUT, WebDriver, WebDriverWait
def new_tab(driver: WebDriver, known: list[str]) -> str:
    opened = WebDriverWait(driver, TIMEOUT, 0.1).until(lambda _: set(driver.window_handles) - set(known), "No tab opened")
    return opened.pop()


# --- close_tab: exceptions, WebDriver, WebDriverWait
def close_tab(driver: WebDriver, tab: str) -> None:
    """A popup that has done its work closes itself, and must be given the time to."""
    try:
        WebDriverWait(driver, 2, 0.1).until(lambda _: tab not in driver.window_handles)
    except exceptions.TimeoutException:
        driver.switch_to.window(tab)
        driver.close()


# --- is_visible: find_all, is_shown, Locator, WebDriver
def is_visible(driver: WebDriver, locator: Locator) -> bool:
    return any(is_shown(driver, element) and min(element.size.values()) > 0 for element in find_all(driver, locator))


# --- plain: re
def plain(text: str) -> str:
    """Text as it is read: with single spaces, and without soft hyphens and zero-width spaces."""
    return " ".join(re.sub("[\u00ad\u200b]", "", text).split())


# --- text_of: find, Locator, plain, WebDriver
def text_of(driver: WebDriver, locator: Locator) -> str:
    return plain(driver.execute_script("return arguments[0].innerText ?? arguments[0].textContent", find(driver, locator)))


# --- expect: Callable, eventually, WebDriver
def expect(driver: WebDriver, read: Callable[[], object], expected: object) -> None:
    def attempt() -> None:
        found = read()
        assert found == expected, f"Expected {expected!r}, found {found!r}"

    eventually(driver, attempt)


# --- expect_text: eventually, Locator, plain, text_of, WebDriver
def expect_text(driver: WebDriver, locator: Locator, text: str, *, whole: bool) -> None:
    def attempt() -> None:
        found, expected = text_of(driver, locator), plain(text)
        assert found == expected if whole else expected in found, f"Expected {expected!r}, found {found!r}"

    eventually(driver, attempt)


# --- wait_for: eventually, is_visible, Locator, WebDriver
def wait_for(driver: WebDriver, locator: Locator) -> None:
    def attempt() -> None:
        assert is_visible(driver, locator), f"The element {locator} is not visible"

    eventually(driver, attempt)
