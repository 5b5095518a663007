"""Text of the kinds that footage shows: prose, speech, titles, numbers, clocks, plates, addresses and code."""

import string
from collections.abc import Callable
from itertools import accumulate
from random import Random

from engine.alphabet import ALPHABET

OTHER_LANGUAGES = ("fr", "de", "es", "it", "pt", "pl", "cs", "tr", "sv", "da", "hu", "ro", "nl", "lv", "lt")
_FIRST_PERSON = ("I", "I", "I", "I", "I", "I'm", "I'll", "I'd", "I've")
_NUMBERS = (
    "#", "##", "###", "####", "#####", "19##", "20##", "#.##", "##.#", "##,###", "#,###.##", "$#.##",
    "$##", "€##", "£#.##", "#/#", "¥###",
    "##%", "#-#", "## - ##", "(###) ###-####", "###-####", "#### ####", "+## ###", "##°", "##km/h", "#th",
    "0#:##", "1#:##:##", "2#:##:##", "0#:##:## PM", "#:## AM", "##:##.#", "20##-0#-1#", "##/##/20##", "##-##-20##",
    "##.##.##", "20##/0#/2# 1#:##", "N##.####", "v#.#.#", "© 20##", "[#]", "(##)", "§ ##", "# x #", "-#.#",
)  # fmt: skip
_PLATES = (
    "@@## @@@", "@@@ ####", "#@@@###", "@@-###-@@", "@ @@ ####", "@@ #####", "### @@@", "@@##@@@", "@###", "@@@", "@#",
    "@@@ ###", "@@@-####", "#### @@@", "@@ ###@@", "@@ @@ ###", "#@# ####", "##-@@@-#", "@## @@@", "@@#@ #@#",
)  # fmt: skip
_CODE = (
    "~.~", "~_~", "~_~_~", "~^", "~^()", "~(~)", "~.~(~);", "~ = ~", "~[#]", "/~/~", "./~", "<~>", "</~>",
    "{ ~ }", '"~"', "¿^?", "¡^!",
    "'~',", "--~", "~: ~", "~ => {", "~.py", "~.js", "~.txt", "~.pdf", "~ | ~", "$~", "*~*", "`~`", "~\\~", "~ += #",
    "www.~.com", "~.org", "~.com/~", "https://~", "~-~", "^/^", "^ & ^", "~'s", "^’s", "• ^", "- ^", "«~»",
    "^®", "(~)", "“^”", "^ – ~", "~...", "^ @. ^",
)  # fmt: skip
_JOINED = (
    "^-^", "^-^", "~-~", "^-~", "^-@-^", "@-^", "~-##", "~-####", "~/~", "~/", "www.~~.com", "www.~-~.net", "~.tv",
    "~.co.uk", "~~.com", "~.com/~/", "~.~", "~_~", "~_####", "~####", "~~", "^^", "#.#K", "##.#M", "###K", "~:##",
)  # fmt: skip


def vocabularies() -> list[list[str]]:
    """Words by falling frequency: English, then the other languages that the alphabet covers."""
    from wordfreq import top_n_list

    lists = [top_n_list("en", 70_000), *(top_n_list(language, 6000) for language in OTHER_LANGUAGES)]
    return [[word for word in words if len(word) < 17 and set(word) <= set(ALPHABET)] for words in lists]


class Phrases:
    def __init__(self, languages: list[list[str]], dice: Random) -> None:
        self.languages, self.dice = languages, dice
        # Flatter than real frequency, so that rare spellings are met.
        self.frequency = [list(accumulate((rank + 8) ** -0.72 for rank in range(len(words)))) for words in languages]

    def word(self, language: int = 0) -> str:
        return self.dice.choices(self.languages[language], cum_weights=self.frequency[language])[0]

    def prose(self, count: int) -> str:
        dice = self.dice
        language = dice.randrange(len(self.languages)) if dice.random() < 0.17 else 0
        words = [
            self.word(language) + (dice.choice(",,,...:!?;") if dice.random() < 0.07 else "") for _ in range(count)
        ]
        styles: list[Callable[[str], str]] = [str.upper, string.capwords, str.capitalize, str.lower]
        return dice.choices(styles, [40, 27, 10, 23])[0](" ".join(words))

    def speech(self, count: int) -> str:
        """As in subtitles: the commonest words, which are short, narrow and easily run together."""
        dice, words = self.dice, [""]
        for _ in range(count):
            luck = dice.random()
            word = self.languages[0][int(len(self.languages[0]) ** (0.75 * dice.random() ** 1.1)) - 1]
            word = dice.choice(_FIRST_PERSON) if luck < 0.16 else dice.choice(string.digits) if luck < 0.19 else word
            opens = (
                words[-1].endswith(tuple(".?!")) or word.partition("'")[0] == "i" or (len(words) == 1 and luck > 0.6)
            )
            mark = dice.choice([",", ",", ".", ".", "?", "!", "..."]) if dice.random() < 0.2 else ""
            words.append((word.capitalize() if opens else word) + mark)
        return " ".join(words[1:])

    def fill(self, pattern: str) -> str:
        """`#` is a digit, `@` a capital, `~` a word and `^` a capitalised word."""
        makers: dict[str, Callable[[], str]] = {
            "#": lambda: self.dice.choice(string.digits),
            "@": lambda: self.dice.choice(string.ascii_uppercase),
            "~": self.word,
            "^": lambda: self.word().capitalize(),
        }
        return "".join(makers[mark]() if mark in makers else mark for mark in pattern)

    def plate(self) -> str:
        return self.fill(self.dice.choice(_PLATES))

    def line(self, words: int, typed: bool = False) -> str:
        """About this many words, of any kind. What is typed is more often code or numbers."""
        dice, kind = self.dice, self.dice.uniform(0.5 * typed, 1)
        if kind < 0.13:
            return self.speech(words + dice.randint(1, 2))
        if kind < 0.64:
            return self.prose(words)
        if kind < 0.70:  # Names, addresses and handles.
            core = self.fill(dice.choice(_JOINED))
            core = core.upper() if dice.random() < 1 / 3 else core
        elif kind < 0.81:
            core = self.fill(dice.choice(_NUMBERS))
        elif kind < 0.86:
            core = self.plate()
        elif kind < 0.94:
            core = self.fill(dice.choice(_CODE))
        elif kind < 0.95:
            core = dice.choice(["#", "@", "~/", f"{self.word()}@"]) + self.word()
        else:
            pool = dice.choice(
                [string.ascii_letters + string.digits, string.ascii_uppercase, string.ascii_lowercase, ALPHABET[1:]]
            )
            core = "".join(dice.choices(pool, k=dice.randint(1, 7)))
        return " ".join(dice.sample([core, self.line(words - 1, typed)], 2)) if words > 1 else core
