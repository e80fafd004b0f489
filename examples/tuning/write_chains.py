"""Write `chains.json` for the stockroom clerk. The wordings are model-written, and the results come from its tools.

Each chain has a stockroom of its own, so that the model learns to read results, and not what one stockroom holds.
"""

import json
from pathlib import Path
from random import Random
from typing import Any

from stockroom import Item, clerk

Step = tuple[str, dict[str, Any], Any]  # an action, its arguments and its result

# The ways to say one thing are parted by "|".
ENGLISH = {
    "things": "lamp|towel|plate|chair|candle|basket|spoon|pillow|jug|clock|bowl|tray|stool|rug|vase|pan|fork|hook",
    "kinds": "green|small|large|wooden|white|paper|round|black|tall|plastic",
    "name": "{kind} {thing}",
    "count?": "How many {name}s do we have?|Do we have any {name}s left?|stock of {name}s?|Is the {name} in stock?",
    "count": "The count for the {name} is {count}. ",
    "shelf?": "Where is the {name}?|Which shelf are the {name}s on?|where do we keep {name}s",
    "shelf": "The {name} is on shelf {shelf}. ",
    "order?": "Order {count} {name}s.|Please get us {count} more {name}s|Can you reorder the {name}? {count} please.",
    "order": "I ordered {count} of the {name}.",
    "which?": "The {first} or the {second}?",
    "which": "{kind}|The {kind} one.|the {name}",
    "other?": "Hello!|What can you do?|Write me a poem.|What does the {name} cost?|Throw away the {name}s.",
    "other": "I can only look up stock and order more.",
    "none": "I found no {thing} in the stockroom.",
}
CHINESE = {
    "things": "台灯|毛巾|盘子|椅子|蜡烛|篮子|勺子|枕头|花瓶|雨伞|水壶",
    "kinds": "白色|大号|小号|木质|黑色",
    "name": "{kind}{thing}",
    "count?": "{name}还有多少？|查一下{name}的库存|还有{name}吗？",
    "count": "{name}有 {count} 个。",
    "shelf?": "{name}放在哪里？|{name}在哪个货架？",
    "shelf": "{name}在货架 {shelf}。",
    "order?": "订 {count} 个{name}。|帮我再进{count}个{name}|{name}补货 {count} 个",
    "order": "已订 {count} 个{name}。",
    "which?": "{first}还是{second}？",
    "which": "{kind}|{kind}的|{name}",
    "other?": "你好|你会做什么？|{name}多少钱？|把{name}扔掉|今天天气怎么样？",
    "other": "我只能查库存和订货。",
    "none": "库里没有{thing}。",
}


def chain(random: Random) -> tuple[str, list[Step]]:
    words = random.choices([ENGLISH, CHINESE], [3, 1])[0]

    def say(what: str, **values: Any) -> str:
        return random.choice(words[what].split("|")).format(**values)

    thing, kinds = say("things"), random.sample(words["kinds"].split("|"), random.choice([0, 1, 1, 2, 2, 2, 2, 2]))
    stock = [item(random, say("name", kind=kind, thing=thing)) for kind in kinds]
    find, order, *_ = clerk(stock).actions
    meant = stock if not stock or random.random() < 0.5 else [random.choice(stock)]
    want = random.choices(["count", "shelf", "order", "other"], [22, 12, 60, 6])[0]
    count = random.choice([random.randint(2, 30), random.randint(2, 20) * 10])
    task = say(f"{want}?", name=thing if meant is stock else meant[0]["name"], count=count)
    if want == "other":
        return task, [finish(say("other"))]
    steps: list[Step] = [("find", {"word": thing}, find(word=thing))]
    if not stock:
        return task, [*steps, finish(say("none", thing=thing))]
    if want != "order":
        return task, [*steps, finish("".join(say(want, **each) for each in meant).strip())]
    chosen = random.choice(meant)
    if len(meant) > 1:
        steps.append(think("The task names none of them."))
        question = say("which?", first=meant[0]["name"], second=meant[1]["name"])
        reply = say("which", kind=kinds[stock.index(chosen)], name=chosen["name"])
        steps.append(("AskUser", {"question": question}, reply))
    arguments = {"code": chosen["code"], "quantity": count}
    steps += [think(f"It is the {chosen['name']}, {chosen['code']}."), ("order", arguments, order(**arguments))]
    return task, [*steps, finish(say("order", count=count, name=chosen["name"]))]


def item(random: Random, name: str) -> Item:
    code, shelf = f"{random.choice('BDFGHLPRSW')}{random.randint(100, 999)}", random.choice("ABCDEF")
    return {"code": code, "name": name, "count": random.randint(0, 60), "shelf": f"{shelf}{random.randint(1, 9)}"}


def think(thought: str) -> Step:
    return "Think", {"response": thought}, ""


def finish(answer: str) -> Step:
    return "Finish", {"response": answer}, ""


def examples_file(count: int = 200) -> str:
    random, lines = Random(0), []
    for task, steps in (chain(random) for _ in range(count)):
        written = [{"action": name, "params": arguments, "observation": seen} for name, arguments, seen in steps]
        lines.append(json.dumps({"task": task, "steps": written}, ensure_ascii=False))
    return '{"format": "zteam-examples", "version": 1, "agents": {"clerk": [\n' + ",\n".join(lines) + "\n]}}\n"


if __name__ == "__main__":
    Path(__file__).with_name("chains.json").write_text(examples_file(), encoding="utf-8")
