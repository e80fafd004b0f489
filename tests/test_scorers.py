"""The built-in scorers: what passes, and what only looks as if it should."""

import re

import pytest
from support import ROOT

from zteam import ConfigError
from zteam.evaluation.scorers import accepted_answers, contains, exact, number

TEAPOTS, CAPITAL = "How many teapots do we have?", "What is the capital of France?"
TEAPOTS_ZH, CAPITAL_ZH = "我们有多少个茶壶？", "中国的首都是哪里？"


def cases(expected, task, *answers):
    return [(answer, expected, task) for answer in answers]


GUESSED_NUMBERS = [
    *cases("3", TEAPOTS, "1, 2, 3", "1 2 3", "1,2,3", "2 or 3", "2-3", "2 to 3", "Between 2 and 3.", "2~3", "500 or 3"),
    *cases("3", TEAPOTS, "It could be 4. It could be 3.", "Maybe 4, perhaps 3", "- 5\n- 4\n- 3", "300, 30000, 3"),
    *cases("3", TEAPOTS, "It is 4, not 3.", "There are 5 teapots, not 3.", "2 teapots or maybe 3 teapots"),
    *cases("3", TEAPOTS_ZH, "2个或3个", "1、2、3", "1，2，3", "2到3个", "可能是4个，也可能是3个", "是4个，不是3个"),
]
OTHER_NUMBERS = [
    *cases("3", TEAPOTS, "-3", "−3", "minus 3", "负3", "3/4", "1/3", "3%", "3万", "3 million", "13", "3.5", "3,000"),
    *cases("3", TEAPOTS, "3 000", "1,3", "3½", "3²", "2^3", "A3", "四分之三"),
    *cases("3/4", "", "4", "3", "4/3", "3 4", "-3/4", "1 3/4", "0.7"),
    *cases("50%", "", "50", "0.5%", "5%", "50‰"),
    *cases("-5", "", "5", "10-5"),
    *cases("$5", "", "€5", "5 €", "-$5"),
    *cases("5 kg", "", "5 g", "5 lb", "50 kg"),
    *cases("5公斤", "", "5公里"),
    *cases("234", "", "1,234", "1 234", "1'234", "1，234"),
]
SAME_NUMBERS = [
    *cases(
        "3", TEAPOTS, "3", "There are 3.", "**3** teapots", "３", "3.0", "In 2024, 3 were sold.", "Shelf 5 holds 3."
    ),
    *cases("3", TEAPOTS_ZH, "我们有3个茶壶。", "水壶12个，茶壶3个"),
    *cases("3/4", "", "3/4", "¾", "3 / 4", "6/8", "0.75", "75%", "四分之三", r"\frac{3}{4}", "It is 3/4, or 75%."),
    *cases("1.5", "", "1½", "1 1/2", "3/2"),
    *cases("50%", "", "50 %", "50％", "50 percent", "百分之五十", "百分之50", "0.5"),
    *cases("15", "What percentage is left?", "15%"),
    *cases("-5", "", "零下5度", "minus 5", "It is −5."),
    *cases("12000", "", "12,000", "1.2万", "共12 000元", "12 thousand", "12，000"),
    *cases("123456", "", "1,23,456"),
    *cases("$35", "", "35", "$35.00", "35 dollars", "$35/month"),
    *cases("5 kg", "", "5kg", "It weighs 5 kg."),
    *cases("444", "What is 12 times 37?", "12 times 37 is 444.", "12 × 37 = 444", "12乘以37等于444。"),
    *cases("7", "", "3 + 4 = 7", "1. Add them.\n2. That gives 7."),
]


@pytest.mark.parametrize("scorer", [contains, number])
def test_a_number_passes_in_any_notation(scorer):
    assert [each for each in SAME_NUMBERS if not scorer(*each)] == []


@pytest.mark.parametrize("scorer", [contains, number, exact])
def test_another_number_or_one_among_guesses_fails(scorer):
    assert [each for each in (*OTHER_NUMBERS, *GUESSED_NUMBERS) if scorer(*each)] == []


def test_a_value_that_the_answer_only_mentions_fails():
    wrong = [
        *cases("3", TEAPOTS, "3 or 4", "3, 4, 5", "3-5", "It is not 3, it is 4.", "Not 3 but 4.", "3 + 4 = 7"),
        *cases("3", TEAPOTS, "The answer is not 3. It is 4.", "1. Look.\n2. Count.\n3. Say.", "We have 3, or maybe 4."),
        *cases("3", TEAPOTS_ZH, "不是3个，而是4个。", "3个或者4个", "茶壶不是3个，是5个"),
        *cases("Paris", CAPITAL, "Paris or Lyon", "Lyon, Paris, Nice", "It may be Lyon, Nice and Paris.", "Paris/Lyon"),
        *cases("Paris", CAPITAL, "Paris, New York, Rome", "- Paris\n- Lyon", "1. Lyon\n2. Paris", "Paris? Lyon? Nice?"),
        *cases("Paris", CAPITAL, "It is not Paris, it is Lyon.", "It's Lyon, not Paris.", "Not Paris but Lyon."),
        *cases("Paris", CAPITAL, "Maybe Paris. Maybe Lyon.", "Lyon, or maybe Paris", "Paris\nLyon\nNice"),
        *cases("red", "Which colour?", "Red, green, blue", "It is green, red, blue.", "red or blue"),
        *cases(
            "北京",
            CAPITAL_ZH,
            "北京、上海、广州",
            "上海或北京",
            "北京市或者上海市",
            "上海，北京，广州",
            "北京 上海 广州",
        ),
        *cases(
            "北京", CAPITAL_ZH, "不是北京，是上海。", "是上海，不是北京。", "可能是北京，也可能是上海", "北京和上海"
        ),
        *cases("Apollo 11", "", "Apollo 11 or Gemini 4", "Gemini 400, Apollo 11, Vostok 600"),
        *cases("3", TEAPOTS, "3 or four", "3 or none"),
        *cases("Hamlet", "", "Hamlet, Measure for Measure, King Lear", "It is not Hamlet, it is Timon of Athens."),
        *cases("B", "Which option?", "A B C D", "A, B, C, D", "B or C"),
        *cases("refundable", "Is A17 refundable?", "A17 is not refundable.", "It isn't refundable.", "Non-refundable."),
        *cases("可以", "这个订单可以退款吗？", "不可以。", "抱歉，这个订单不可以退款。"),
        *cases("can", "", "You can't."),
        *cases("十天", "", "二十天"),
    ]
    assert [each for each in wrong if contains(*each)] == []


def test_an_ordinary_sentence_that_gives_the_value_passes():
    right = [
        *cases("3", TEAPOTS, "We have 3 teapots and 12 kettles.", "3 teapots, at $24 each.", "Teapots: 3, kettles: 12"),
        *cases("3", TEAPOTS, "Order A17 of 2024-05-01 has 3 teapots.", "There are 3 teapots in aisle 5."),
        *cases("3", TEAPOTS_ZH, "茶壶有3个，每个24元。", "您好，目前库存3个，请问还需要什么？"),
        *cases(
            "Paris", CAPITAL, "Paris, France", "The capital of France is Paris.", "Paris, not Lyon.", "Sure. Paris."
        ),
        *cases("Paris", CAPITAL, "It is Paris. It is on the Seine.", "Paris, France, is the capital."),
        *cases("Paris", "Which is larger, Paris or Lyon?", "Paris is larger than Lyon.", "I think Paris."),
        *cases("北京", CAPITAL_ZH, "中国的首都是北京。", "北京是中国的首都，也是一座古城。", "首都是北京，不是上海。"),
        *cases("已发货", "A17的状态？", "您好，已发货，请查收。", "订单A17已发货。"),
        *cases("refundable", "Is A17 refundable?", "Yes, it is refundable.", "Status: refundable"),
        *cases("可以", "这个订单可以退款吗？", "可以。", "这个订单可以退款。"),
        *cases("red", "Which colour?", "It is red and shiny.", "Yes, red, as you thought."),
        *cases("salt and pepper", "", "Add salt and pepper."),
        *cases("红茶、绿茶", "", "我们有红茶、绿茶。"),
        *cases("2024-05-01", "", "It shipped on 2024-05-01."),
        *cases("3-5 days", "", "Delivery takes 3–5 days."),
        *cases("Ada", "", "That is Ada's.", "Hello, Ada."),
        *cases("a", "", "a", "A"),
        *cases("+", "", "The sign is +"),
    ]
    assert [each for each in right if not contains(*each)] == []


def test_number_follows_the_working_and_rounds():
    assert number("She has 9 eggs left. She sells them at 2 each, so she makes 18.", "18") == 1
    assert [number(each, "1/3") for each in ("0.333", "33.3%", "0.3", "0.34")] == [1, 1, 0, 0]
    assert [number(each, "12.5%") for each in ("12.52%", "0.125", "12.6%")] == [1, 1, 0]
    assert [number(each, "3 teapots") for each in ("3", "3 teapot", "3. Anything else?", "3 kettles")] == [1, 1, 1, 0]


@pytest.mark.parametrize("expected", ["3-5", "2024-05-01", "12:30", "3 or 4", "A17", "1/0", "2^10", "three"])
def test_number_refuses_an_expected_answer_that_is_not_one_number(expected):
    with pytest.raises(ConfigError, match="Write one number"):
        accepted_answers(expected, "number", "t")


@pytest.mark.parametrize("expected", ["#DIV/0!", "#N/A", "Err:502", "#####"])
def test_a_spreadsheets_error_is_no_expected_answer(expected):
    with pytest.raises(ConfigError, match="spreadsheet's error"):
        accepted_answers(expected, "contains", "t")


def test_a_huge_number_or_answer_is_scored():
    assert [contains(each, "3") for each in ("9" * 5000, "1e999", "3, 4, " * 2000)] == [0, 0, 0]


def test_the_table_of_answers_in_the_docs_is_true():
    page = (ROOT / "docs/evaluating.md").read_text(encoding="utf-8")
    rows = re.findall(r"(?m)^\| (.+) \| (passes|fails) \| (passes|fails) \| (passes|fails) \|$", page)
    scored = [
        (row[0], *("passes" if each(row[0], "3", TEAPOTS) else "fails" for each in (contains, number, exact)))
        for row in rows
    ]
    assert rows and scored == rows


@pytest.mark.parametrize("scorer", [contains, number])
def test_a_currency_counts_by_its_name_or_code_too(scorer):
    assert [each for each in ("5 euros", "5元", "5 EUR", "EUR 5", "5 CHF", "5 cents") if scorer(each, "$5")] == []
    assert all(scorer(each, "$5") for each in ("5美元", "5 USD", "USD 5", "It is 5 in all."))
    assert (scorer("5元", "¥5"), scorer("$5", "5元")) == (1, 0)


@pytest.mark.parametrize("scorer", [contains, exact])
def test_the_sign_of_a_grade_and_the_zeros_of_a_code_count(scorer):
    wrong = [("A-", "A+"), ("O−", "O+"), ("AB", "AB+"), ("B+", "B"), ("2134", "02134"), ("007", "7")]
    wrong.append(("example.com", "a@example.com"))
    right = [("a+", "A+"), ("O−.", "O-"), ("02134", "02134"), ("9:30", "09:30"), ("C++", "c++")]
    assert [each for each in (*wrong, *right) if scorer(*each)] == right


def test_only_an_expected_text_says_how_far_to_round():
    pairs = [("48.54", 48.50), ("$48.50", 48.50), ("48.54", "48.5"), ("0.0000001", 1e-7), ("0", 1e-7)]
    assert [number(answer, *accepted_answers(each, "number", "t")) for answer, each in pairs] == [0, 1, 1, 1, 0]
