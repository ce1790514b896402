"""Rounds and downloads in Firefox and WebKit. WebKit needs a display, as `xvfb-run` gives."""

import os
import shutil
from pathlib import Path

import pytest

from tests.browser.steps import lines_of, long_document, simulated_votes

pytestmark = pytest.mark.browser

CATCH_DOWNLOAD = """
  window.saved = null;
  URL.createObjectURL = (file) => file.text().then((text) => (window.saved = text));
  HTMLAnchorElement.prototype.click = () => {};
"""
PREFERENCES = {
    "browser.download.folderList": 2,
    "browser.download.alwaysOpenPanel": False,
    "security.fileuri.strict_origin_policy": True,  # as users have it; the driver turns it off
    # No request leaves the machine.
    "network.dns.disabled": True,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
}


class Browser:
    def __init__(self, driver, downloads):
        self.driver, self.downloads = driver, downloads

    def find(self, selector):
        return self.driver.find_element("css selector", selector)

    def actions(self):
        from selenium.webdriver import ActionChains

        return ActionChains(self.driver)

    def wait(self, condition):
        from selenium.webdriver.support.wait import WebDriverWait

        return WebDriverWait(self.driver, 20, 0.05).until(lambda _: condition())

    def download(self):
        before = set(self.downloads.iterdir())
        self.find("#download").click()
        new = self.wait(
            lambda: [
                each for each in set(self.downloads.glob("*.jsonl")) - before if each.stat().st_size
            ]
        )
        return new[0]


class WebKit(Browser):
    def download(self):
        """Its test browser asks where to save each file, so the file is read from its link."""
        self.driver.execute_script(CATCH_DOWNLOAD)
        self.find("#download").click()
        path = self.downloads / f"{len([*self.downloads.iterdir()])}.jsonl"
        path.write_text(
            self.wait(lambda: self.driver.execute_script("return window.saved")), "utf-8"
        )
        return path


def start_firefox(webdriver, downloads):
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    if not (program and shutil.which("geckodriver")):
        pytest.skip("needs Firefox and geckodriver on PATH")
    options = webdriver.FirefoxOptions()
    options.binary_location = program
    options.add_argument("-headless")
    for name, value in (PREFERENCES | {"browser.download.dir": str(downloads)}).items():
        options.set_preference(name, value)
    service = webdriver.FirefoxService(shutil.which("geckodriver"))
    return Browser(webdriver.Firefox(options, service), downloads)


def start_webkit(webdriver, downloads):
    program = next(Path("/usr/lib").glob("*/webkit2gtk-*/MiniBrowser"), None)
    if not (program and shutil.which("WebKitWebDriver") and os.environ.get("DISPLAY")):
        pytest.skip("needs WebKitGTK's driver and a display")
    options = webdriver.WebKitGTKOptions()
    options.binary_location = str(program)
    options.add_argument("--automation")
    service = webdriver.WebKitGTKService(shutil.which("WebKitWebDriver"))
    return WebKit(webdriver.WebKitGTK(options, service), downloads)


@pytest.fixture(scope="module", params=[start_firefox, start_webkit], ids=["firefox", "webkit"])
def engine(request, tmp_path_factory):
    webdriver = pytest.importorskip("selenium.webdriver")
    started = request.param(webdriver, tmp_path_factory.mktemp("downloads"))
    with started.driver as session:
        session.set_window_size(1280, 900)
        session.implicitly_wait(10)
        yield started


@pytest.fixture
def open_page(engine, run, tmp_path):
    def open_at(name, section, *arguments):
        run("report", "--method", "mv", *arguments, "-o", tmp_path / name)
        engine.driver.get("about:blank")
        engine.driver.get(f"{(tmp_path / name).as_uri()}#{section}")
        engine.find("main .card")

    return open_at


def test_every_section_is_drawn(engine, open_page, samples):
    open_page("r.html", "", samples / "ann.conll", "--gold", samples / "gold.conll")
    landmarks = {
        "audit": ".plot",
        "agreement": ".heat",
        "annotators": ".opener",
        "phrases": ".action",
        "review": ".span",
    }
    for section, landmark in landmarks.items():
        engine.find(f"nav a[href='#{section}']").click()
        assert engine.find(landmark).is_displayed()


def test_two_rounds(engine, open_page, write):
    votes = write("v.jsonl", simulated_votes(0))
    open_page("first.html", "review", votes)
    engine.actions().send_keys("121u").perform()
    engine.driver.refresh()
    assert engine.find("#download").text == "Download 2 decisions"
    first = engine.download()

    open_page(
        "first.html",
        "review",
        write("more.jsonl", simulated_votes(0) + simulated_votes(1, 90)[180:]),
    )
    assert engine.find("#download").text == "Download 0 decisions"
    engine.find("#offers button").click()
    assert len(lines_of(engine.download())) == 2
    engine.driver.execute_script("localStorage.clear()")

    open_page("loaded.html", "review", votes)
    assert engine.find("#download").text == "Download 0 decisions"
    engine.find("#load").send_keys(str(first))
    engine.wait(lambda: engine.find("#download").text == "Download 2 decisions")
    open_page("second.html", "review", votes, first, "--trust", "reviewer")
    engine.actions().send_keys("1").perform()
    assert len(lines_of(engine.download())) == 3


def test_a_drag_and_an_edit_far_into_a_document(engine, open_page, write):
    open_page("long.html", "review", write("v.jsonl", long_document()))
    script = engine.driver.execute_script
    line = script("return document.querySelector('[data-at=\"1510\"]').parentNode")
    start, _, end = line.find_elements("css selector", ".word")[:3]

    def top():
        return script("return arguments[0].getBoundingClientRect().top", start)

    for _ in range(3):  # Lines take their true heights as they come into view.
        script("arguments[0].scrollIntoView({ block: 'end' }); scrollBy(0, -100)", start)
        engine.actions().pause(0.6).perform()
    before = top()
    engine.actions().drag_and_drop(start, end).send_keys("q").pause(0.3).perform()
    assert top() == pytest.approx(before, abs=2)
    (decision,) = lines_of(engine.download())
    at = int(start.get_attribute("data-at"))
    assert decision["labels"][at : at + 4] == ["B-X", "I-X", "I-X", "O"]
