"""The page, in Firefox. scripts/check_clients runs this."""

import os
import shutil
import sys
import tempfile
import unittest
from pathlib import Path

from selenium import webdriver
from selenium.webdriver.support.wait import WebDriverWait
from serving.process import DEMO, Server

PROGRAM = Path(os.environ["WS_PROGRAMS"], "whisper_static")

DROP = """
const transfer = new DataTransfer();
transfer.items.add(new File([new Uint8Array(arguments[0])], arguments[1]));
document.body.dispatchEvent(new DragEvent("drop", {dataTransfer: transfer, bubbles: true, cancelable: true}));
"""

# Notes the text each time that it grows while there is nothing to download yet.
WATCH = """
window.seen = [];
new MutationObserver(() => downloads.hidden && seen.push(text.textContent)).observe(text, {childList: true});
"""


class Page(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.server = cls.enterClassContext(Server(PROGRAM, ["--model", "tiny", "--device", "cpu", "--api-key", "k"]))
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        options = webdriver.FirefoxOptions()
        options.binary_location = str(Path(sys.prefix, "bin/FirefoxApp/firefox"))
        options.add_argument("-headless")
        options.set_preference("browser.download.folderList", 2)
        options.set_preference("browser.download.dir", str(cls.folder))
        options.set_preference("media.navigator.streams.fake", True)  # a microphone that hears a steady tone
        options.set_preference("media.navigator.permission.disabled", True)
        service = webdriver.FirefoxService(shutil.which("geckodriver"))
        cls.browser = cls.enterClassContext(webdriver.Firefox(options, service))

    def setUp(self):
        self.browser.get(self.server.url)
        self.wait(self.element("key").is_displayed)
        self.element("key").clear()
        self.element("key").send_keys("k")

    def element(self, name):
        return self.browser.find_element("id", name)

    def wait(self, condition):
        WebDriverWait(self.browser, 120, 0.05).until(lambda _: condition())

    def wait_for_status(self, words):
        self.wait(lambda: words in self.element("status").text or "Failed" in self.element("status").text)
        self.assertIn(words, self.element("status").text)

    def test_a_chosen_file_arrives_in_pieces_and_gives_subtitles(self):
        talk = self.folder / "a talk.ogg"
        talk.write_bytes(b"".join(file.read_bytes() for file in DEMO))
        self.browser.execute_script(WATCH)
        self.element("file").send_keys(str(talk))
        self.wait_for_status("took")
        self.assertGreater(len(set(self.browser.execute_script("return seen"))), 3)
        for kind, start in ("srt", "1\n00:00:00,000 --> "), ("vtt", "WEBVTT\n"), ("txt", self.element("text").text):
            self.element(kind).click()
            saved = talk.with_suffix(f".{kind}")
            self.wait(lambda saved=saved: saved.exists() and saved.stat().st_size > 0)
            self.assertTrue(saved.read_text().startswith(start), kind)
            self.assertIn("leaves at dawn", saved.read_text())

    def test_a_dropped_file_survives_a_wrong_key(self):
        self.element("key").send_keys("x")
        self.browser.execute_script(DROP, list(DEMO[7].read_bytes()), "note.opus")
        self.wait_for_status("the API key is wrong")
        self.element("key").clear()
        self.element("key").send_keys("k")
        self.element("retry").click()
        self.wait_for_status("took")
        self.assertIn("Please remember", self.element("text").text)

    def test_a_files_name_stays_text(self):
        self.browser.execute_script(DROP, list(b"no sound here"), "<marquee>.mp3")
        self.wait_for_status("<marquee>.mp3: not audio")
        self.assertEqual(self.browser.find_elements("tag name", "marquee"), [])

    def test_a_recording_is_sent(self):
        self.element("record").click()
        self.wait_for_status("Recording")
        self.browser.execute_async_script("setTimeout(arguments[0], 1500)")
        self.element("record").click()
        self.wait(lambda: self.element("record").text == "Record" and not self.element("cancel").is_displayed())
        self.assertRegex(self.element("status").text, "No speech|took")
        self.assertRegex(self.server.log().splitlines()[-1], r" 200 .* [1-9][\d.]* s of audio")
