"""Firefox gives each local file a storage of its own, so rounds must meet through files."""

import shutil

import pytest

from tests.browser.steps import lines_of, long_document, simulated_votes

pytestmark = pytest.mark.browser

PREFERENCES = {
    "browser.download.folderList": 2,
    "browser.download.alwaysOpenPanel": False,
    "security.fileuri.strict_origin_policy": True,  # as users have it; the driver turns it off
    # No request leaves the machine.
    "network.dns.disabled": True,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
}


class Firefox:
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


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    webdriver = pytest.importorskip("selenium.webdriver")
    program, driver = (
        shutil.which("firefox-esr") or shutil.which("firefox"),
        shutil.which("geckodriver"),
    )
    if not (program and driver):
        pytest.skip("needs Firefox and geckodriver on PATH")
    downloads, options = tmp_path_factory.mktemp("downloads"), webdriver.FirefoxOptions()
    options.binary_location = program
    options.add_argument("-headless")
    for name, value in (PREFERENCES | {"browser.download.dir": str(downloads)}).items():
        options.set_preference(name, value)
    with webdriver.Firefox(options, webdriver.FirefoxService(driver)) as session:
        session.set_window_size(1280, 900)
        session.implicitly_wait(10)
        yield Firefox(session, downloads)


@pytest.fixture
def open_in_firefox(firefox, run, tmp_path):
    def open_at(name, section, *arguments):
        run("report", "--method", "mv", *arguments, "-o", tmp_path / name)
        firefox.driver.get(f"{(tmp_path / name).as_uri()}#{section}")
        firefox.find("main .card")

    return open_at


def test_every_section_is_drawn(firefox, open_in_firefox, samples):
    open_in_firefox("r.html", "", samples / "ann.conll", "--gold", samples / "gold.conll")
    landmarks = {
        "audit": ".plot",
        "agreement": ".heat",
        "annotators": ".opener",
        "phrases": ".action",
        "review": ".span",
    }
    for section, landmark in landmarks.items():
        firefox.find(f"nav a[href='#{section}']").click()
        assert firefox.find(landmark).is_displayed()


def test_two_rounds(firefox, open_in_firefox, write):
    votes = write("v.jsonl", simulated_votes(0))
    open_in_firefox("first.html", "review", votes)
    firefox.actions().send_keys("121u").perform()
    firefox.driver.refresh()
    assert firefox.find("#download").text == "Download 2 decisions"
    first = firefox.download()

    open_in_firefox("loaded.html", "review", votes)
    assert firefox.find("#download").text == "Download 0 decisions"
    firefox.find("#load").send_keys(str(first))
    firefox.wait(lambda: firefox.find("#download").text == "Download 2 decisions")
    open_in_firefox("second.html", "review", votes, first, "--trust", "reviewer")
    firefox.actions().send_keys("1").perform()
    assert len(lines_of(firefox.download())) == 3


def test_a_drag_and_an_edit_far_into_a_document(firefox, open_in_firefox, write):
    open_in_firefox("long.html", "review", write("v.jsonl", long_document()))
    script = firefox.driver.execute_script
    line = script("return document.querySelector('[data-at=\"1510\"]').parentNode")
    start, _, end = line.find_elements("css selector", ".word")[:3]

    def top():
        return script("return arguments[0].getBoundingClientRect().top", start)

    for _ in range(2):  # Lines take their true heights as they come into view.
        script("arguments[0].scrollIntoView({ block: 'end' }); scrollBy(0, -100)", start)
        firefox.actions().pause(0.3).perform()
    before = top()
    firefox.actions().drag_and_drop(start, end).send_keys("q").pause(0.3).perform()
    assert top() == pytest.approx(before, abs=2)
    (decision,) = lines_of(firefox.download())
    at = int(start.get_attribute("data-at"))
    assert decision["labels"][at : at + 4] == ["B-X", "I-X", "I-X", "O"]
