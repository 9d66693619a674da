import random

from annotate.output.latex import to_latex
from annotate.output.tables import Table, to_csv, to_markdown
from schemas.estimates import Estimate
from tests.latex import faults_of

FIGURE = Estimate(-0.5, 0.1, (-0.7, -0.3))


def test_text_stays_text_in_each_format():
    table = Table("t", "T", ["@Who", "AC1"], [["=1+1 a_b|c <i> 5%", FIGURE]])
    assert to_csv(table).splitlines() == [
        "'@Who,AC1,AC1 low,AC1 high",
        "'=1+1 a_b|c <i> 5%,-0.5,-0.7,-0.3",
    ]
    assert to_csv(Table("t", "T", ["a", "b"], [["-1", "-1+A1"]])).split()[1] == "-1,'-1+A1"
    assert r"| =1+1 a\_b\|c \<i\> 5% | -0.50 [-0.70, -0.30] |" in to_markdown(table)
    assert r"a\_b$|$c $<$i$>$ 5\% & " in to_latex(table)


def test_control_characters_reach_no_format():
    name = "an\x00a\x1b[2J\u202e"
    table = Table("t", name, [name], [[name]], [name])
    for text in (to_csv(table), to_markdown(table), to_latex(table)):
        assert not {"\x00", "\x1b", "\u202e"} & set(text)


def test_any_table_compiles_and_fits_the_page(tmp_path):
    draw, files = random.Random(0), []
    words = ["≥3", "Zoë", "Łódź", "情感", "🙂", r"\input{x}", "$5 & 10%", "WWWWWWWW", "½", "[a]"]
    words += ["a.very.long.address.of.someone@department.example.org", "Logical Appeal", '^~`"#']

    def text(most):
        return " ".join(draw.choices(words, k=draw.randint(1, most)))

    for number, (wide, long) in enumerate([(1, 1), (2, 120), (4, 9), (8, 30), (9, 3)]):
        rows = [
            [text(3), *(draw.choice([FIGURE, 12_345, text(2)]) for _ in range(wide))]
            for _ in range(long)
        ]
        columns = [text(2) for _ in range(wide + 1)]
        table = Table(f"t{number}", text(4), columns, rows, [text(9) for _ in range(wide)])
        files.append(tmp_path / f"{number}.tex")
        files[-1].write_text(to_latex(table))
    assert faults_of(files, tmp_path) == []
