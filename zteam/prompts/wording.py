"""The default prompt's own words. Cassettes do not depend on them, but small models do: measure any change."""

import re
from dataclasses import dataclass


@dataclass(frozen=True)
class Wording:
    team: str
    member_task: str
    actions: str
    answer: str
    two_lines: str
    one_line: str
    thought: str
    any_action: str
    plan_first: str
    with_tools: str
    without_tools: str
    example: str
    example_end: str
    history: str
    reminder: str
    in_finish: str
    does_it_fit: str
    it_fits: str
    checked: str
    left_out: str
    none_left_out: str
    work_it_out: str
    stuck: str
    copied: str
    lead: str
    label: str
    arrived: str
    next_lead: str
    ready: str
    look_up: str
    handed_back: str
    use_calculator: str
    not_an_id: str
    spelling: str
    name_alone: str
    meant: str
    beside_the_point: str
    next_call: str
    first_lead: str
    astray: str
    nobody_asked: str
    not_searched: str
    already_done: str
    invented_code: str
    invented_figure: str
    member_tools: str
    your_turn: str
    own_part: str
    unasked: str
    all_asked: str


ENGLISH = Wording(
    team="Your team. A member sees only the Task that you write, and its answer is your Observation:",
    member_task="one simple question that this member can answer alone",
    actions="Your actions:",
    answer="your complete answer",
    two_lines="Reply with exactly two lines:",
    one_line="Reply with exactly one line:",
    thought="one short sentence on what you know and what is missing",
    any_action="one of the calls above",
    plan_first="Your first action is Plan.",
    with_tools=(
        "Take one step at a time and wait for its Observation. Use only values from the task or an Observation, "
        "never from memory, and look up whatever is missing. Once you can answer the task, use Finish. "
        "If no action can give the answer, say so in Finish."
    ),
    without_tools=(
        "Answer from what you know. Only the text inside Finish is passed on, so put your whole answer there."
    ),
    example="An example from another task. Follow its form, but never reuse its values or its answer:",
    example_end="End of the example.",
    history="The conversation so far:",
    reminder="The task: {task}\nFinish if you have its answer. If not, take the next step.",
    in_finish="In Finish, keep to this rule, and add nothing: {rule}",
    does_it_fit=(
        "First say whether {name} is of use for this task. If it is made for something else, Finish and say so."
    ),
    it_fits="{name} does suit this task. Call it now. If the task has several cases, start with the first.",
    checked="The check is done. Do not work it out again.",
    left_out="That was only for {done}. No call has been made for {others} yet.",
    none_left_out="Each of them has now had its call.",
    work_it_out=(
        "In your first Thought, solve the whole problem step by step, in one paragraph. Then check it with {name}."
    ),
    nobody_asked="You have not asked your team yet. If a member can help, ask that member now.",
    not_searched="You have not searched yet. If the task asks for facts, search for them now.",
    already_done="{call} is already done, so do not repeat it. If nothing else is left to do, Finish now.",
    copied="(The answer of an example.)",
    stuck="Stop trying. Finish now: say what you did find, and what is missing.",
    invented_code=(
        "Do not guess the {name} for {action}: use only one from the task or an Observation. "
        "If you lack it, first use the action that gives it. If none does, Finish and say that you need it."
    ),
    invented_figure=(
        "Do not guess a figure or an id: give only one from the task or an Observation. "
        "If you lack it, get it with an action. If none gives it, Finish and say that it is not available."
    ),
    spelling='Check the spelling. The task says "{word}".',
    name_alone="Try the name alone: {call}",
    meant="Of these, the task means {code}.",
    beside_the_point="{code} is the {thing}. Never give it as anything else.",
    next_call="The next step is {name}.",
    first_lead="You already have the id {code}, so you can start with: {calls}",
    astray="That was the wrong action for {code}. Use: {calls}",
    label="{code} is the {thing}.",
    arrived="{code} is the {thing} that the task names.",
    next_lead="The task asks for more than that. Go on with: {calls}",
    ready="You have every id that you need, so look up nothing more. Now do: {calls}",
    look_up="What is the {wanted} of the {thing} {code}?",
    handed_back="{code} is what {name} gave you, so do not give it back. If it answers the task, Finish with it.",
    use_calculator="Never work out a figure in your head: use {name}.",
    not_an_id="{name} must be an id, not a name. Get the id with: {finders}",
    lead="{codes} can be given to: {takers}.",
    member_tools=" It can only use: {tools}.",
    your_turn="It is your turn, {name}. Speak only for yourself.",
    own_part="Do only your own part of it: ",
    unasked="Before you finish, put the question “{task}” to: {names}",
    all_asked="Everyone has answered:\n{answers}\n\nNow Finish: briefly sum up what each of them said on “{task}”.",
)

# Under an English prompt a small model answers a Chinese task in English, whatever the rules say.
CHINESE = Wording(
    team="你的团队。成员只能看到你写的 Task，它的回答就是你的 Observation：",
    member_task="一个该成员能独立回答的简单问题",
    actions="你可以使用的动作：",
    answer="你的完整回答",
    two_lines="每次回复只写两行：",
    one_line="每次回复只写一行：",
    thought="用一句中文写出已经知道什么、还缺什么",
    any_action="上面的一个调用",
    plan_first="你的第一个动作是 Plan。",
    with_tools=(
        "每次只做一步，然后等待 Observation。只能使用任务或 Observation 里的值，不要凭记忆，缺什么就去查。"
        "能回答任务时就用 Finish。如果没有动作能给出答案，就在 Finish 里如实说明。除非任务另有要求，请用中文回答。"
    ),
    without_tools=(
        "根据你自己的知识回答。只有 Finish 里的文字会被转达，所以要把完整的回答写在里面。"
        "除非任务另有要求，请用中文回答。"
    ),
    example="下面是另一个任务的示例。只模仿格式，不要照搬其中的值或答案：",
    example_end="示例结束。",
    history="此前的对话：",
    reminder="任务：{task}\n已经有答案就用 Finish，否则做下一步。",
    in_finish="Finish 里的回答要遵守：{rule}",
    does_it_fit="先判断 {name} 对这个任务有没有用。如果它是做别的事的，就用 Finish 如实说明。",
    it_fits="{name} 适合这个任务，现在就调用它。任务有多种情况的话，先做第一种。",
    checked="验算已经完成，不要再算一遍。",
    left_out="这次只处理了 {done}，还没有处理 {others}。",
    none_left_out="现在每一个都处理过了。",
    work_it_out="在第一个 Thought 里用一段话一步一步解完整道题，再用 {name} 验算。",
    nobody_asked="你还没有问过团队。如果有成员能帮忙，现在就问。",
    not_searched="你还没有搜索过。如果任务问的是事实，现在就搜索。",
    already_done="{call} 已经做过了，不要重复。没有别的事要做就用 Finish。",
    copied="（示例里的答案。）",
    stuck="不要再试了。现在用 Finish，说明已经查到什么、还缺什么。",
    invented_code=(
        "不要猜 {action} 的 {name}，只能用任务或 Observation 里的值。"
        "还没有的话，先用能查到它的动作；没有这样的动作，就用 Finish 说明你需要它。"
    ),
    invented_figure=(
        "不要猜数字或编号，只能用任务或 Observation 里的。还没有就用动作去查；查不到就用 Finish 说明无法查到。"
    ),
    spelling="请检查拼写，任务里写的是“{word}”。",
    name_alone="只用名字再查一次：{call}",
    meant="任务说的是其中的 {code}。",
    beside_the_point="{code} 是{thing}，不能当作别的东西来回答。",
    next_call="下一步用 {name}。",
    first_lead="你已经有编号 {code}，可以直接用：{calls}",
    astray="{code} 不该交给这个动作。请用：{calls}",
    label="{code} 是{thing}。",
    arrived="任务里的{thing}已经查到，是 {code}。",
    next_lead="任务还没完成。继续用：{calls}",
    ready="需要的编号都有了，不用再查。现在执行：{calls}",
    look_up="{thing}{code}的{wanted}是什么？",
    handed_back="{code} 是 {name} 查出的结果，不要再交给它。如果这就是答案，就用 Finish。",
    use_calculator="不要心算，要用 {name}。",
    not_an_id="{name} 必须是编号，不是名字。先用 {finders} 查编号。",
    lead="{codes} 可以交给：{takers}。",
    member_tools=" 它只会使用：{tools}。",
    your_turn="{name}，轮到你了。只代表你自己发言。",
    own_part="只做你自己的部分：",
    unasked="结束之前，用中文把“{task}”这个问题提给：{names}",
    all_asked="所有人都已回答：\n{answers}\n\n现在用 Finish，用中文简短总结他们每个人对“{task}”的观点。",
)

# Such wide ranges are slow to compile, so that waits until they are needed.
_HAN = "[\u4e00-\u9fff]"
_JAPANESE_OR_KOREAN = "[\u3040-\u30ff\uac00-\ud7af]"
_LATIN_WORD = re.compile("[A-Za-z]+")


def is_chinese(task: str) -> bool:
    sample = task[:1000]
    if sample.isascii() or re.search(_JAPANESE_OR_KOREAN, sample):
        return False
    return len(re.findall(_HAN, sample)) > len(_LATIN_WORD.findall(sample))


def wording_for(task: str) -> Wording:
    return CHINESE if is_chinese(task) else ENGLISH
