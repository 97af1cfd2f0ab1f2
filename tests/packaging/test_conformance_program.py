"""The installed `heddle-conformance`, on our driver and on faulty ones."""

import shutil
from xml.etree import ElementTree

from harness import BUILD, Word
from installed import InstallationTest


class ConformanceProgram(InstallationTest):
    def setUp(self) -> None:
        super().setUp()
        self.prefix = self.install(self.folder / "prefix")
        self.program = self.prefix / "bin/heddle-conformance"
        self.ours = self.prefix / "lib/heddle/libcuda.so.1"
        self.faulty = self.home / "a <faulty> driver.so"
        shutil.copyfile(BUILD / "tests/packaging/libfaulty_driver.so", self.faulty)

    def report(self, *command: Word, status: int = 0, **settings: str) -> ElementTree.Element:
        self.as_user(*command, "--junit", "report.xml", status=status, **settings)
        (suite,) = ElementTree.parse(self.home / "report.xml").getroot()
        for count, tag in (("tests", "testcase"), ("failures", "failure"), ("skipped", "skipped")):
            self.assertEqual(suite.get(count), str(len(list(suite.iter(tag)))))
        return suite

    def outcomes(self, fault: str) -> list[ElementTree.Element]:
        # Even under the launcher, it is the named library that is tested.
        command = (self.prefix / "bin/heddle", "run", self.program, "--libcuda", self.faulty.name)
        choice = ("--filter", "Peers.AreToldApart:Process.NamesAndDescribesErrors")
        limit = ("--timeout", "1") if fault == "hang" else ()
        suite = self.report(*command, *choice, *limit, status=1, FAULT=fault)
        self.assertEqual([each.get("value") for each in suite.iter("property")], [str(self.faulty)])
        return sorted(suite.findall("testcase/*"), key=lambda outcome: outcome.tag)

    def test_holds_every_test_of_the_driver(self) -> None:
        expected = 0
        for program in (BUILD / "tests/conformance").glob("*_test"):
            expected += self.execute(program, "--gtest_list_tests").stdout.count("\n  ")
        self.assertGreater(expected, 200)
        self.assertEqual(
            len(self.as_user(self.program, "--libcuda", self.ours, "--list").stdout.split()), expected
        )

    def test_passes_on_our_driver(self) -> None:
        # These start further processes, each in its own way.
        choice = "FreshProcess.*:Sharing.*:Peers.AreToldApart"
        suite = self.report(self.program, "--libcuda", self.ours, "--filter", choice, HEDDLE_CPU_DEVICES="2")
        self.assertEqual(
            {each.get("classname") for each in suite.iter("testcase")}, {"FreshProcess", "Sharing", "Peers"}
        )
        self.assertEqual((suite.get("failures"), suite.get("skipped")), ("0", "0"))

    def test_says_what_a_driver_lacks(self) -> None:
        failure, skipped = self.outcomes("none")
        self.assertEqual((failure.tag, skipped.tag), ("failure", "skipped"))
        self.assertIn("this libcuda lacks cuGetErrorName", failure.text or "")
        self.assertIn("Needs two GPUs", skipped.text or "")

    def test_outlives_a_driver_that_does_not_return(self) -> None:
        for fault, message in (
            ("crash", "died of signal 11"),
            ("hang", "took more than 1 s"),
            ("exit", "exited before its end"),
        ):
            self.assertEqual([each.get("message") for each in self.outcomes(fault)], [message] * 2)

    def test_a_drivers_output_stays_text(self) -> None:
        self.assertIn(']]></failure> & "\\x01\\xff\n', self.outcomes("babble")[0].text or "")

    def test_mistakes_are_named(self) -> None:
        for words, message in (
            (("--libcuda", "absent.so"), "absent.so: cannot open"),
            (("--libcuda", self.prefix / "share/doc/heddle/LICENSE"), "invalid ELF header"),
            (("--libcuda", self.ours, "--filter", "Nothing.*"), "no test matches Nothing.*"),
            (("--libcuda", self.ours, "--junit", "absent/report.xml"), "cannot create absent/report.xml"),
        ):
            self.assertIn(message, self.as_user(self.program, *words, status=1).stderr)
        self.as_user(self.program, "--timeout", "0", status=2)
