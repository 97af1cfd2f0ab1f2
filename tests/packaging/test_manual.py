"""The man page, against what the command and its source say of themselves."""

import re
from collections.abc import Iterator

from harness import BUILD, CommandTest
from installed import SOURCE

PAGE = BUILD / "share/man/man1/heddle.1"


class Manual(CommandTest):
    def setUp(self) -> None:
        super().setUp()
        self.rendering = self.execute("groff", "-man", "-ww", "-Tutf8", "-P-cbou", "-rLL=300n", PAGE)
        self.text = self.rendering.stdout

    def subcommands(self, *command: str) -> list[str]:
        listing = self.heddle(*command, "--help").stdout.partition("Subcommands:")[2]
        return re.findall(r"^  (\w+)", listing, re.MULTILINE)

    def words_of(self, *command: str) -> Iterator[str]:
        """Patterns for a command's options and subcommands, and for theirs."""
        for spellings in re.findall(r"^  (-\S+)", self.heddle(*command, "--help").stdout, re.MULTILINE):
            if "--help" not in spellings:
                yield spellings.replace(",", "|")
        for name in self.subcommands(*command):
            yield name
            yield from self.words_of(*command, name)

    def test_is_clean_roff_with_no_markdown_left(self) -> None:
        self.assertEqual(self.rendering.stderr, "")
        self.assertNotRegex(self.text, r"`|\*\*|\]\(|\|---")
        self.assertIn(self.heddle("--version").stdout.strip().capitalize(), self.text)

    def test_has_every_subcommand_with_its_options(self) -> None:
        commands = self.subcommands()
        self.assertIn("run", commands)
        for command in commands:
            with self.subTest(command):
                (section,) = re.findall(
                    rf"^   heddle {command}\b.*\n(?:(?:    .*)?\n)+", self.text, re.MULTILINE
                )
                for word in self.words_of(command):
                    self.assertRegex(section, rf"(?<![\w-])({word})\b")

    def test_has_every_setting(self) -> None:
        settings = re.findall(r'"(HEDDLE_\w+)"', (SOURCE / "support/settings.cpp").read_text())
        self.assertIn("HEDDLE_DEVICE", settings)
        for setting in settings:
            self.assertRegex(self.text, rf"\n +{setting}\s")
